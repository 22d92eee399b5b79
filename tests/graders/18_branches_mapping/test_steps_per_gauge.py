import pytest

GAUGES = """
from airflow.sdk import get_current_context

LEVELS = {levels!r}


def sites():
    try:
        get_current_context()
    except RuntimeError:
        raise RuntimeError("gauges.sites() was called while the file was parsed. Call it in a task.") from None
    return list(LEVELS)


def fetch(site):
    if LEVELS[site] is None:
        raise ConnectionError(f"The gauge at {{site}} does not answer")
    return LEVELS[site]


def save(site, level):
    if level != LEVELS[site]:
        raise ValueError(f"save got the level {{level!r}} for {{site}}, but its level is {{LEVELS[site]}}.")
    return f"levels/{{site}}.json"
"""
ONE_BROKEN = {"ford": None, "weir": 1.4}


def run_with(submission, levels):
    return submission.run(files={"gauges.py": GAUGES.format(levels=levels)})


@pytest.fixture
def levels(draw):
    """The sites are never in alphabetical order."""
    sites = sorted(draw.words(draw.number(2, 3)), reverse=True)
    return {site: index + draw.number(1, 9) / 10 for index, site in enumerate(sites)}


def paths(levels):
    return [f"levels/{site}.json" for site in levels]


def test_each_site_is_fetched_and_saved(submission, levels):
    """Each site that `list_sites` returns has its own `gauge.fetch` and its own `gauge.save`."""
    run = run_with(submission, levels)
    assert run["list_sites"].result == list(levels)
    assert [task.result for task in run.instances("gauge.fetch")] == list(levels.values())
    assert [task.result for task in run.instances("gauge.save")] == paths(levels)


def test_index_lists_the_paths(submission, levels):
    """`index` returns the list of all the paths."""
    assert run_with(submission, levels)["index"].result == paths(levels)


def test_a_broken_gauge_stops_only_itself(submission):
    """When the first of two gauges is broken, the second is still saved."""
    run = run_with(submission, ONE_BROKEN)
    assert [task.state for task in run.instances("gauge.fetch")] == ["failed", "success"]
    saved = [task.result for task in run.instances("gauge.save") if task.tries]
    assert saved == paths(["weir"]), "These are the results of the instances of `gauge.save` that ran."


def test_no_index_after_a_failure(submission):
    """When a gauge is broken, `index` does not run."""
    assert run_with(submission, ONE_BROKEN)["index"].tries == 0, "This is how many times `index` ran."
