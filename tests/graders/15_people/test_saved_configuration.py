import pytest

from daglings.record import WORK_FOLDER

LEVELS = [1, 2, 3, 4, 5, 6]


def table(levels):
    return "".join(f"{line}\n" for line in ["level", *levels])


def run_job(submission, configuration, filename, folder, **settings):
    usual = {"column": "level", "minimum": 0, "maximum": 10}
    return submission.run(
        conf={"configuration": configuration, "filename": filename},
        connections={"review_storage": {"conn_type": "fs", "extra": {"path": f"{WORK_FOLDER}/{folder}"}}},
        services={"review": {"configurations": {"gauges": usual, configuration: usual | settings}}},
        data={f"{folder}/{filename}": table(LEVELS).encode()},
    )


@pytest.mark.points(2)
def test_cleans_the_file(submission, draw):
    """The service writes the clean file with the saved settings, and the task returns the rows kept."""
    filename, folder, most = draw.filename(), draw.word(), draw.number(1, 4)
    run = run_job(submission, draw.word(), filename, folder, maximum=most)
    assert run["clean"].result == most
    assert run.text(f"{folder}/clean_{filename}") == table(LEVELS[:most])
    assert "success" in [job["status"] for job in run.services["review"]["jobs"]]


def test_keeping_no_rows_is_a_success(submission):
    """A job that keeps nothing has still succeeded."""
    run = run_job(submission, "flood", "gauges.csv", "store", minimum=9)
    assert run["clean"].result == 0
    assert run.text("store/clean_gauges.csv") == table([])


def test_a_failed_job_fails_the_task(submission, draw):
    """When the job fails, so does the task, with the service's explanation."""
    column = draw.word()
    run = run_job(submission, "faulty", "gauges.csv", "store", column=column)
    assert run["clean"].state == "failed"
    assert f"no column {column}" in str(run["clean"].error)
