from daglings.grading.warehouses import read_tables

TOO_HIGH = "weir,1.5\nford,10.01\nbridge,0.4\n"
MISSING = "weir,1.5\nford,\nbridge,0.4\n"


def delivered(submission, rows):
    return submission.run(data={"delivery.csv": f"site,level_m\n{rows}".encode()})


def assert_refused(run):
    assert run["stage"].state == "success"
    assert run["publish"].tries == 0, "This is the number of times that `publish` started."
    assert run.state == "failed", "This is the state of the run."
    for check in (task.task_id for task in run.tasks if task.state == "failed"):
        assert "stage" in run.waits_for(check), f"`{check}` must wait for `stage`, which loads the table."


def test_a_good_delivery(submission):
    """A good delivery is published."""
    run = delivered(submission, "weir,10\nford,0\n")
    assert run.state == "success", "This is the state of the run."
    assert read_tables(run).get("readings") == [("ford", 0), ("weir", 10)], (
        "These are the rows of `readings`."
    )


def test_only_the_three_rules_apply(submission):
    """A delivery with only one row, whose level is below zero, is good too."""
    run = delivered(submission, "ford,-0.25\n")
    assert read_tables(run).get("readings") == [("ford", -0.25)], "These are the rows of `readings`."


def test_a_level_that_is_too_high(submission):
    """A delivery with a level above 10 is not published, and the run fails."""
    assert_refused(delivered(submission, TOO_HIGH))


def test_a_missing_level(submission):
    """A delivery with a missing level is not published, and the run fails."""
    assert_refused(delivered(submission, MISSING))


def test_an_empty_delivery(submission):
    """A delivery with no rows is not published, and the run fails."""
    assert_refused(delivered(submission, ""))


def test_bad_data_is_not_retried(submission):
    """A check that finds bad data has one try. `stage` and `publish` keep their retries."""
    runs = [delivered(submission, rows) for rows in (MISSING, "", TOO_HIGH)]
    tries = {task.tries for run in runs for task in run.tasks if task.state == "failed"}
    assert tries == {1}, "These are the numbers of tries of the tasks that failed."
    for task_id in ("stage", "publish"):
        assert runs[0][task_id].settings["retries"] == 2, f"These are the retries of `{task_id}`."
