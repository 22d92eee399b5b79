import pytest


def show(submission, **delivery):
    return submission.run(conf={"delivery": delivery})["show"]


def test_a_full_delivery(submission, draw):
    """The line has the file, the rows and the note."""
    file, rows, note = draw.filename(), draw.number(1, 500), draw.word()
    assert show(submission, file=file, rows=rows, note=note).output == [f"{file}: {rows} rows ({note})"]


def test_no_note_no_brackets(submission):
    """With no note, the line ends at `rows`."""
    assert show(submission, file="tides.csv", rows=48).output == ["tides.csv: 48 rows"]


@pytest.mark.parametrize(("given", "shown"), [({}, "unknown"), ({"rows": 0}, "0")])
def test_rows_may_be_missing_or_zero(submission, given, shown):
    """Missing rows are `unknown`, and 0 is 0."""
    assert show(submission, file="tides.csv", note="late", **given).output == [
        f"tides.csv: {shown} rows (late)"
    ]


def test_no_file_is_a_failure(submission):
    """With no file, the task fails."""
    assert show(submission, rows=48, note="late").state == "failed"
