import pytest

from daglings.course.hidden_checks import without_hidden_checks
from daglings.errors import DaglingsError

VISIBLE = """\
import pytest

SHARED = 1


def test_shown(submission):
    assert SHARED
"""


@pytest.fixture
def stripped(tmp_path):
    def strip(source):
        (tmp_path / "test_a.py").write_text(source)
        return without_hidden_checks(tmp_path / "test_a.py")

    return strip


def test_a_hidden_check_goes_with_all_that_only_it_uses(stripped):
    hidden = """
SECRET: int = 29


@pytest.fixture
def leap_day():
    return SECRET + SHARED


# Most forget February.
@pytest.mark.points(2)
@pytest.mark.hidden()
def test_leap_year(submission, leap_day):
    assert leap_day
    # It must be 29.


@pytest.mark.hidden
class TestMore:
    def test_one(self): ...

    # More to come.
"""
    assert stripped(VISIBLE + hidden) == stripped(VISIBLE) == VISIBLE


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        (f"{VISIBLE}secret = pytest.mark.hidden\n@secret\ndef test_b(): ...\n", "above a check's function"),
        (f"{VISIBLE}pytestmark = pytest.mark.hidden\n", "above a check's function"),
        (f"{VISIBLE}class TestB:\n    @pytest.mark.hidden\n    def test_b(self): ...\n", "outside any class"),
        (VISIBLE.replace("def ", "@pytest.mark.hidden\ndef "), "at least one"),
        ("def test_a(:", "not valid Python"),
    ],
)
def test_what_cannot_be_left_out_is_refused(stripped, source, advice):
    with pytest.raises(DaglingsError, match=advice):
        stripped(source)
