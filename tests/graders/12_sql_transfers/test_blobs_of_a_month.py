from datetime import timedelta

import pytest

from daglings.record import WORK_FOLDER


@pytest.fixture
def date(draw):
    return draw.date().replace(day=9, month=draw.number(1, 8))


@pytest.fixture
def find(submission, draw, date):
    store = draw.word()
    others = [
        f"gauges/weir/{date:%Y/%m}/notes.txt",
        f"gauges/weir/{date:%Y/%m}/a.csv.tmp",
        f"gauges/weir/{date.year - 1}/{date:%m}/a.csv",
        f"gauges/weir/{date.year}/12/a.csv",
        f"tides/weir/{date:%Y/%m}/a.csv",
    ]
    return lambda names: submission.run(
        date=date,
        # As in a backfill, the run starts in a later month than the one that it is for.
        run_after=date + timedelta(days=40),
        variables={"blob_store": f"file://{WORK_FOLDER}/{store}"},
        data={f"{store}/{name}": b"site\n" for name in names + others},
    )["find"]


def test_lists_the_month(find, draw, date):
    """`find` returns every site's CSV files for the run's month, sorted."""
    names = [f"gauges/{site}/{date:%Y/%m}/{name}" for site in draw.words(2) for name in ("b.csv", "A.CSV")]
    assert find(names).result == sorted(names)


def test_an_empty_month_fails(find):
    """`find` fails when the month has no CSV file."""
    assert find([]).state == "failed"
