import pytest


@pytest.fixture
def levels(draw):
    return {site: index + draw.number(1, 9) / 10 for index, site in enumerate(draw.words(2))}


@pytest.fixture
def run(submission, levels):
    gauges = f"SITES = {list(levels)!r}\n\n\ndef read_level(site):\n    return {levels!r}[site]\n"
    return submission.run(files={"gauges.py": gauges})


def test_each_report_waits_for_its_own_site(run, levels):
    """Each site has a group, in which `report` waits for `measure`."""
    for site in levels:
        assert run.waits_for(f"{site}.report") == {f"{site}.measure"}


def test_each_report_has_its_own_level(run, levels):
    """Each report prints its own site's level."""
    for site, level in levels.items():
        assert run[f"{site}.report"].output == [f"Level: {level} m"], f"That is {site}.report."
