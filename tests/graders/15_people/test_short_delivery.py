import pytest

BRANCHES = {"load", "chase", "discard"}
# The rules that let a task follow one success and two skips, but not a failure and two skips.
JOINS = ("none_failed", "none_failed_min_one_success", "one_success")


def after_taking(branch):
    return dict.fromkeys(BRANCHES, "skipped") | dict.fromkeys(["decide", branch, "close"], "success")


def answer(submission, choice, minutes):
    return submission.run(answers={"decide": {"choose": choice, "after": 60 * minutes}})


@pytest.mark.points(2)
def test_each_choice_runs_its_task(submission):
    """Each option, picked within 2 hours, runs its own task and then `close`."""
    assert answer(submission, "Load it anyway", 115).states == after_taking("load")
    assert answer(submission, "Throw it away", 5).states == after_taking("discard")
    chased = answer(submission, "Ask the supplier", 5)
    assert chased.states == after_taking("chase")
    assert chased["decide"].notes == [], "Airflow did not accept this option."


def test_only_one_can_be_picked(submission):
    """An answer with two options is refused, which leaves the question unanswered."""
    assert answer(submission, ["Load it anyway", "Throw it away"], 5).states == after_taking("chase")


def test_silence_asks_the_supplier(submission):
    """After 2 hours the supplier is asked, whatever is picked later."""
    assert answer(submission, "Throw it away", 125).states == after_taking("chase")


def test_close_needs_the_picked_task(submission):
    """`close` comes after all three tasks, and does not run if the picked one fails."""
    close = submission.parse()["close"]
    assert set(close.upstream) == BRANCHES
    assert close.settings["trigger_rule"] in JOINS, (
        "It must run after a success and two skips, and only then."
    )
