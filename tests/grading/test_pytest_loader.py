import subprocess
import sys

import pytest

from daglings.cli import main

UNRELATED = """
import sys
import pytest

def test_nothing_of_daglings_is_here(request, pytestconfig):
    modules = [getattr(plugin, "__name__", "") for plugin in pytestconfig.pluginmanager.get_plugins()]
    assert [name for name in modules if "daglings" in name] == []
    assert {name for name in sys.modules if "daglings" in name} == {"daglings", "daglings.pytest_loader"}
    assert pytestconfig.getoption("--grading-seed", None) is None
    for name in ("submission", "draw"):
        with pytest.raises(pytest.FixtureLookupError):
            request.getfixturevalue(name)
"""


def run_pytest(*arguments, cwd):
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False).stdout


@pytest.fixture
def course(tmp_path):
    """An instructor's own course, which has no conftest.py and no pytest settings."""
    assert main(["new", "first", "--course", str(tmp_path / "own")]) == 0
    return tmp_path / "own"


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.system)


@pytest.mark.parametrize(("folder", "arguments"), [slow("project", []), ("own", ["../project"])])
def test_an_unrelated_session_gets_no_fixture_option_or_hook(course, tmp_path, folder, arguments):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/test_mine.py").write_text(UNRELATED)
    assert "1 passed" in run_pytest(*arguments, cwd=tmp_path / folder)


@pytest.mark.system
def test_an_unrelated_session_may_have_an_option_with_the_same_name(tmp_path):
    (tmp_path / "conftest.py").write_text('def pytest_addoption(parser): parser.addoption("--submission")')
    (tmp_path / "test_mine.py").write_text(UNRELATED)
    assert "1 passed" in run_pytest("--submission=mine", cwd=tmp_path)


@pytest.mark.parametrize(
    ("folder", "arguments", "summary"),
    [
        slow("own", [], "3 passed"),
        slow("own", ["tests/graders", "-n1", "--grading-seed", "7"], "3 passed"),
        (".", ["own/tests/graders", "--submission", "own"], "2 failed, 1 passed"),
        slow("own", ["--submission", "../answers", "--grading-seed=7"], "3 failed"),
    ],
)
def test_an_own_courses_graders_run_under_plain_pytest(course, tmp_path, folder, arguments, summary):
    (tmp_path / "answers").mkdir()
    (tmp_path / "answers/first.py").write_text("")
    assert summary in run_pytest(*arguments, cwd=tmp_path / folder)
