def test_airflow_loads_the_file(submission):
    """Airflow loads `scripts/report.sh` as the task's template."""
    loaded = submission.parse()["report"].template_files.get("bash_command", "no file")
    assert loaded == "scripts/report.sh"


def test_lists_the_files(submission, draw):
    """The heading has the run's date, and each file has a line."""
    files, date = [draw.filename() for _ in range(draw.number(1, 4))], draw.date()
    run = submission.run(conf={"files": files}, date=date)
    assert run["report"].output == [f"Report for {date:%Y-%m-%d}", *(f"- {name}" for name in files)]


def test_says_when_nothing_arrived(submission):
    """With an empty list, the report says `Nothing arrived`."""
    run = submission.run(conf={"files": []})
    assert run["report"].output == ["Report for 2025-03-14", "Nothing arrived"]
