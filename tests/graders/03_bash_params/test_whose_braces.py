def test_default_file(submission):
    """With no conf, the task reads `gauges.csv` from the inbox."""
    run = submission.run(files={"settings.py": "INBOX = '/srv/inbox'"})
    assert run["read"].output == ["Reading /srv/inbox/gauges.csv"]


def test_reads_the_file_from_the_inbox(submission, draw):
    """The folder comes from `settings.py`, and the name from the run."""
    inbox, filename = f"/srv/{draw.word()}", draw.filename()
    run = submission.run(conf={"filename": filename}, files={"settings.py": f"INBOX = {inbox!r}"})
    assert run["read"].output == [f"Reading {inbox}/{filename}"], f"settings.py had INBOX = {inbox!r}."
