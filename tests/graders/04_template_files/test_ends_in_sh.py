from daglings.record import WORK_FOLDER


def test_runs_the_script_in_the_default_folder(submission):
    """With no conf, the task runs `vendor/sweep.sh` without rendering it."""
    run = submission.run(files={"vendor/sweep.sh": 'echo "Swept {{ ds }}"\n'})
    assert run["sweep"].output == ["Swept {{ ds }}"]


def test_runs_the_script_that_the_run_names(submission, draw):
    """The task runs the `sweep.sh` in the run's `tools` folder, with no arguments."""
    folder, pattern = draw.word(), "{{ " + draw.word() + " }}"
    script = f'echo "Swept {pattern} with $# arguments"\n'
    run = submission.run(
        conf={"tools": f"{WORK_FOLDER}/{folder}"}, data={f"{folder}/sweep.sh": script.encode()}
    )
    assert run["sweep"].output == [f"Swept {pattern} with 0 arguments"]
    assert run["sweep"].state == "success"
