import re

import pytest


@pytest.fixture
def names(draw):
    return draw.words(2)


@pytest.fixture
def parse(submission, names):
    datasets = "WEATHER = {!r}\nRIVERS = {!r}\n".format(*names)
    return lambda dag_id: submission.parse(dag_id=dag_id, files={"datasets.py": datasets})


def assets_in(setting):
    """A record holds an asset as Python writes it."""
    return set(re.findall(r"\bname='(\w+)'", str(setting)))


def test_each_feed_updates_its_asset(parse, names):
    """Each feed keeps its schedule, and its `save` task has its own asset as an outlet."""
    for dag_id, schedule, name in (
        ("weather_feed", "0 6 * * *", names[0]),
        ("river_feed", "30 6 * * *", names[1]),
    ):
        feed = parse(dag_id)
        assert assets_in(feed["save"].settings["outlets"]) == {name}, f"These are the outlets in {dag_id}."
        assert feed.settings["schedule"] == schedule


def test_the_report_needs_both(parse, names):
    """`flood_report` is scheduled on both assets together, and on no time of day."""
    settings = parse("flood_report").settings
    assert assets_in(settings["schedule"]) == set(names), "These are the assets in its schedule."
    assert settings["timetable"] == "AssetTriggeredTimetable"
    either = "AssetAny" in str(settings["schedule"])
    assert not either, "It would run when just one of them was updated."
