from datetime import UTC, datetime

DATE = datetime(2025, 6, 9, tzinfo=UTC)
PRICES = """
def is_holiday(day):
    return str(day) in {holidays!r}


def has_file(day):
    return str(day) in {files!r}


def from_file(day):
    price = {files!r}[str(day)]
    if price is None:
        raise ValueError("The price file is corrupt")
    return price


def from_page(day):
    if {page_is_down!r}:
        raise ConnectionError("The page does not answer")
    return 57.25
"""


def run_with(submission, files, holidays=(), page_is_down=False):
    module = PRICES.format(files=files, holidays=holidays, page_is_down=page_is_down)
    return submission.run(date=DATE, files={"prices.py": module})


def only(*ran):
    others = ("read_file", "read_page", "tell_supplier", "publish")
    return {"choose": "success"} | {name: "success" if name in ran else "skipped" for name in others}


def test_file_is_used(submission):
    """On a day with a file, only `read_file` and `publish` run, and the file's price is published."""
    run = run_with(submission, {"2025-06-09": 38.5})
    assert run.states == only("read_file", "publish")
    assert run["publish"].result == 38.5


def test_a_price_of_zero(submission):
    """A price of 0 is published like any other price."""
    assert run_with(submission, {"2025-06-09": 0.0})["publish"].result == 0


def test_page_is_used_without_a_file(submission):
    """On a day with no file, the page's price is published and the supplier is told."""
    run = run_with(submission, {})
    assert run.states == only("read_page", "tell_supplier", "publish")
    assert run["publish"].result == 57.25


def test_nothing_runs_on_a_holiday(submission):
    """On a holiday, every task after `choose` is skipped, with or without a file."""
    for files in ({"2025-06-09": 38.5}, {}):
        assert run_with(submission, files, holidays=["2025-06-09"]).states == only()


def test_a_failed_read_is_not_published(submission):
    """When `read_file` fails, `publish` does not run."""
    run = run_with(submission, {"2025-06-09": None})
    assert run["read_file"].state == "failed"
    assert run["publish"].tries == 0, "This is how many times `publish` ran."


def test_a_failed_page_is_not_published(submission):
    """When `read_page` fails, `publish` does not run."""
    run = run_with(submission, {}, page_is_down=True)
    assert run["read_page"].state == "failed"
    assert run["publish"].tries == 0, "This is how many times `publish` ran."
