"""The pytest plugin behind every grader: its fixtures, its options and its failure messages."""

from collections.abc import Generator, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from daglings.course import Course, Exercise, nearest_root, read_answer
from daglings.errors import DaglingsError
from daglings.grading import LEARNER_SEED, evidence, feedback
from daglings.grading.differences import Comparison
from daglings.grading.draw import CASES, Draw
from daglings.grading.report import CheckCase
from daglings.grading.submission import RunCache, Submission

# Set by the grading worker, which is handed an answer rather than a folder.
GIVEN_FILES = pytest.StashKey[dict[str, str]]()
RUN_CACHE = pytest.StashKey[RunCache]()
SUBMISSION = pytest.StashKey[Submission]()
# Set on a failed item when the answer is to blame, and not the grader or the engine.
FAILED_CASE = pytest.StashKey[CheckCase]()
_COMPARISON = pytest.StashKey[Comparison | None]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("daglings")
    group.addoption("--submission", metavar="DIR", help="grade the answers in DIR, not the solutions")
    group.addoption("--grading-seed", default=LEARNER_SEED, help="the seed of the graders' inputs")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "points(n): what a check is worth; 1 by default")
    config.addinivalue_line("markers", "hidden: a check that is left out of hand-outs")
    config.stash[RUN_CACHE] = RunCache()
    config.add_cleanup(config.stash[RUN_CACHE].close)
    folder = config.getoption("--submission")
    if folder and not Path(folder).is_dir():
        raise pytest.UsageError(f"--submission needs a folder of answers, and {folder} is not one.")


def pytest_collectstart(collector: pytest.Collector) -> None:
    # A notebook stores the plain-text form of each display, and nbval is to compare that.
    if hasattr(collector, "skip_compare") and nearest_root(collector.path):
        collector.skip_compare += ("text/html",)


@cache
def exercise_of(grader: Path) -> Exercise:
    return Course(nearest_root(grader) or grader.parent).exercise(grader.stem.removeprefix("test_"))


def title_of(item: pytest.Item) -> str:
    return " ".join((getattr(item, "function", item).__doc__ or item.name).split())


def _answer(config: pytest.Config, grader: Path) -> dict[str, str]:
    if GIVEN_FILES in config.stash:
        return config.stash[GIVEN_FILES]
    exercise = exercise_of(grader)
    if not (given := config.getoption("--submission")):
        return exercise.solution()
    layouts = (exercise.path, Path(exercise.lesson, exercise.id), Path(exercise.id), Path())
    folders = (config.invocation_params.dir / given / layout for layout in layouts)
    return next((read_answer(folder) for folder in folders if (folder / exercise.main_file).is_file()), {})


@pytest.fixture
def submission(request: pytest.FixtureRequest) -> Submission:
    """The answer to the exercise that this grader's file is named after."""
    main_file = request.path.name.removeprefix("test_")
    try:
        files = _answer(request.config, request.path)
    except DaglingsError as error:
        pytest.fail(str(error), pytrace=False)
    if main_file not in files:
        pytest.fail(f"The submission has no {main_file}.", pytrace=False)
    request.node.stash[SUBMISSION] = Submission(main_file, files, request.config.stash[RUN_CACHE])
    return request.node.stash[SUBMISSION]  # type: ignore[no-any-return]


@pytest.fixture(params=range(CASES))
def draw(request: pytest.FixtureRequest) -> Draw:
    """Seeded inputs. A check that uses this runs once for each of two cases."""
    return Draw(f"{request.config.getoption('--grading-seed')}/{request.path.stem}", request.param)


def pytest_assertrepr_compare(config: pytest.Config, op: str, left: Any, right: Any) -> None:
    config.stash[_COMPARISON] = Comparison(op, left, right)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Iterator[None]:
    item.config.stash[_COMPARISON] = None
    yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and call.excinfo and SUBMISSION in item.stash:
        failure, runs = call.excinfo.value, item.stash[SUBMISSION].graded_runs()
        if feedback.is_about_the_answer(failure, bool(runs)):
            comparison = item.config.stash.get(_COMPARISON, None) if call.when == "call" else None
            case = item.stash[FAILED_CASE] = feedback.failed_case(
                item.path, item.name, failure, comparison, runs
            )
            if not item.config.getoption("--full-trace"):
                report.longrepr = f"{title_of(item)}\n{evidence.describe(case)}"
    return report
