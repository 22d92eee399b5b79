import pytest


def check_states(submission, code, validate, load):
    run = submission.run(files={"validate.sh": f"exit {code}\n"})
    assert run.states == {"validate": validate, "load": load}, f"The script exited with {code}."


def test_a_good_delivery_is_loaded(submission):
    """Code 0 lets `load` run."""
    check_states(submission, 0, "success", "success")


@pytest.mark.parametrize("code", [3, 4])
def test_a_quiet_day_is_skipped(submission, code):
    """Codes 3 and 4 skip both tasks."""
    check_states(submission, code, "skipped", "skipped")


def test_a_corrupt_delivery_fails(submission):
    """Code 99 fails `validate`."""
    check_states(submission, 99, "failed", "upstream_failed")


def test_other_codes_fail(submission):
    """Any other code fails `validate`."""
    check_states(submission, 1, "failed", "upstream_failed")
