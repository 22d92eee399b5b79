from datetime import UTC, datetime

import pytest

COLUMNS = "site VARCHAR, level_m DOUBLE"


@pytest.fixture
def word(draw):
    return draw.word()


@pytest.fixture
def peak(draw):
    return draw.number(20, 90) / 10


@pytest.fixture
def ask(submission, draw, warehouse, word, peak):
    year = draw.number(2026, 2033)
    rows = [(f"{word}'s ford", peak), (f"{word}'s ford", 0.5), ("weir", 12)]
    data = warehouse(**{f"readings_{year}": (COLUMNS, rows), "readings_2025": (COLUMNS, rows[1:])})
    # The year's last run starts in the next year.
    dates = {"date": datetime(year, 12, 31, tzinfo=UTC), "run_after": datetime(year + 1, 1, 1, tzinfo=UTC)}
    return lambda site: submission.run(conf={"site": site}, data=data, **dates)


def test_finds_the_peak(ask, word, peak):
    """`peak` gives the site's highest level in the run's year."""
    assert ask(f"{word}'s ford")["peak"].result == [[peak]]


def test_the_site_is_not_in_the_sql(ask, word):
    """The site's name does not appear in the rendered SQL."""
    assert f"{word}'" not in str(ask(f"{word}'s ford")["peak"].rendered["sql"])


def test_sql_in_the_name_is_only_text(ask, word):
    """A name that looks like SQL is just an unknown site."""
    assert ask(f"{word}' OR 'a' = 'a")["peak"].result == [[None]]
