def check_report(submission, names):
    run = submission.run(files={"inbox.py": f"def waiting():\n    return {names!r}\n"})
    assert run["count_files"].result == len(names)
    assert run["report"].output == [f"{len(names)} files waiting"]


def test_report_waits_for_the_count(submission):
    """`report` runs after `count_files`."""
    assert "count_files" in submission.parse().waits_for("report")


def test_reports_the_count(submission, draw):
    """`report` prints the number that `count_files` returned."""
    check_report(submission, [draw.filename() for _ in range(draw.number(4, 12))])


def test_reports_an_empty_inbox(submission):
    """With an empty inbox, `report` prints `0 files waiting`."""
    check_report(submission, [])
