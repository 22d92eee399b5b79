import gzip

from daglings.record import WORK_FOLDER


def count(submission, filename, rows):
    data = {}
    if rows is not None:
        content = b"site,level\n" + b"weir,1.5\n" * rows
        data[filename] = gzip.compress(content, mtime=0) if filename.endswith(".gz") else content
    return submission.run(conf={"filename": filename}, variables={"inbox": WORK_FOLDER}, data=data)["count"]


def test_is_a_bash_task(submission):
    """`count` is made with `@task.bash`."""
    assert submission.parse()["count"].operator == "@task.bash"


def test_counts_the_rows(submission, draw):
    """The result is the number of rows, as an `int`, for a plain file and for a compressed one."""
    rows = draw.number(20, 90)
    assert count(submission, draw.filename(draw.pick([".csv", ".csv.gz"])), rows).result == rows


def test_the_name_stays_text(submission):
    """Neither Bash nor Jinja acts on what is in a name."""
    assert count(submission, "l'été $(echo ran) {{ 6 * 7 }}.csv", 3).result == 3


def test_a_missing_file_fails(submission):
    """The task fails if the file is missing."""
    assert count(submission, "absent.csv.gz", None).state == "failed"
