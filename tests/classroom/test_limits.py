"""Each limit on a download, from both sides. The largest are scaled down."""

import pytest

from daglings.classroom import answers, uploads
from daglings.course.archives import zipped

pytestmark = pytest.mark.usefixtures("stand_in")

MB = 1024 * 1024
ANSWER = {"greet.py": b"good"}


def nested(depth):
    return {"inner.zip": zipped(nested(depth - 1))} if depth else ANSWER


def with_files(total):
    """Folders and the system's files do not count. The zip does."""
    ignored = {f"{folder}/{n}": b"" for folder in (".git", "venv") for n in range(50)} | {"images/": b""}
    return {"work.zip": zipped(ANSWER | ignored | {f"images/{n}.png": b"" for n in range(total - 2)})}


def with_zip_of(size):
    """A zip may start with other bytes."""
    return {"work.zip": zipped(ANSWER).rjust(size)}


def with_text_of(size):
    return {
        "greet/greet.py": b"good",
        "greet/a.txt": b"a" * (2 * MB),
        "greet/b.txt": b"b" * (size - 2 * MB - 4),
    }


LIMITS = {
    "a file": (lambda size: {"greet.py": b"good".ljust(size)}, 2 * MB, "greet.py is over the limit of 2 MB"),
    "zips in zips": (nested, 3, "inside 3 others"),
    "copies": (lambda n: {f"{at}/greet.py": b"good" for at in range(n)}, 20, "Over 20 files"),
    "an answer's files": (
        lambda n: {"greet/greet.py": b"good"} | {f"greet/{at}.sql": b"" for at in range(n - 1)},
        100,
        "Over 100 files",
    ),
    "a student's files": (with_files, 120, "over 120 files"),
    "a student's zips": (with_zip_of, 3 * MB, "limit of 3 MB"),
    "a student's text": (with_text_of, 3 * MB, "over 3 MB of text"),
}


@pytest.mark.parametrize(("work", "limit", "reason"), LIMITS.values(), ids=list(LIMITS))
def test_work_at_a_limit_is_graded_and_work_past_it_waits(grade, make_zip, monkeypatch, work, limit, reason):
    monkeypatch.setattr(uploads, "MAX_STUDENT_FILES", 120)
    for module in (uploads, answers):
        monkeypatch.setattr(module, "MAX_STUDENT_ZIP_MB", 3)
    sizes = {"at": limit, "past": limit + 1}
    outputs = grade(
        make_zip({f"{who}/{name}": data for who, size in sizes.items() for name, data in work(size).items()})
    )
    assert outputs.scores == {"at": 1, "past": None}
    assert reason in outputs.rows["past"]["results"][0]["message"]


def test_a_download_with_too_many_files_is_refused(grade, make_zip, monkeypatch, capsys):
    monkeypatch.setattr(uploads, "MAX_CLASS_FILES", 3)
    statuses = [grade(make_zip({f"s{n}/greet.py": "good" for n in range(size)})).status for size in (3, 4)]
    assert statuses == [0, 2]
    assert "over 3 files and folders" in capsys.readouterr().err
