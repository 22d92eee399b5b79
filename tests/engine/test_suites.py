import os

from daglings.engine.suites import Order, run_suite
from daglings.record import Place

MIXED = """\
import os

import pytest
from sums import double


def test_passes():
    assert double(2) == 4


def test_fails():
    print("about to fail")
    assert double(2) == 5


def test_crashes_in_the_plugin():
    double(None)


def test_wants_an_unknown_fixture(tmp_pth):
    pass


@pytest.mark.skip
def test_skipped():
    pass


def test_is_not_in_the_callers_process():
    assert os.getpid() != CALLER
"""
SUMS = {"plugins/sums.py": "def double(number):\n    return number * 2\n"}


def outcomes(text, swapped=None):
    found = run_suite(SUMS | {"test_it.py": text}, Order("test_it.py", swapped or {}))
    return {outcome.name: outcome for outcome in found}


def test_each_test_has_its_outcome_and_its_line():
    found = outcomes(MIXED.replace("CALLER", str(os.getpid())))
    assert [outcome.state for outcome in found.values()] == [
        *("passed", "failed", "failed", "failed", "skipped", "passed")
    ]
    assert found["test_fails"].error.message.startswith("assert 4 == 5")
    assert found["test_fails"].error.place == Place("test_it.py", 13)
    assert found["test_fails"].printed == "about to fail\n"
    assert found["test_crashes_in_the_plugin"].error.place == Place("plugins/sums.py", 2)
    assert "no fixture called tmp_pth" in found["test_wants_an_unknown_fixture"].error.message


def test_a_swapped_file_takes_the_place_of_the_real_one():
    test = "from sums import double\ndef test_it():\n    assert double(2) == 4\n"
    assert outcomes(test, {"plugins/sums.py": "double = abs"})["test_it"].state == "failed"


def test_a_file_that_cannot_be_imported_fails_at_its_line():
    missing = outcomes("\nimport absent\n")["test_it.py"].error
    assert (missing.type, missing.line) == ("ModuleNotFoundError", 2)
    malformed = outcomes("\n\ndef test_it(:\n")["test_it.py"].error
    assert (malformed.type, malformed.place) == ("SyntaxError", Place("test_it.py", 3))


def test_a_file_with_no_tests_has_no_outcomes():
    assert outcomes("") == {}


def test_tests_that_end_early_are_not_taken_for_a_pass():
    for ending in ("import pytest; pytest.exit('enough')", "import os; os._exit(0)"):
        found = outcomes(f"def test_first():\n    pass\ndef test_second():\n    {ending}\n")
        assert found["pytest"].state == "failed"
