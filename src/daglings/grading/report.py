"""What goes to the grading worker, and what comes back."""

import re

from msgspec import Struct

from daglings.record import RUN_FOLDER, Error, Finding, Inputs, Place, Run
from daglings.results import Result

LEARNER_SEED = "0"

Rows = list[tuple[str, str]]

_FRAME = re.compile(rf'File "(?:{RUN_FOLDER}/dags/)?([^"]+)", line (\d+).*\n\s*(raise\b)?')


class GraderRequest(Struct, frozen=True, kw_only=True):
    """What the grading worker is asked to do."""

    grader: str
    files: dict[str, str]
    seed: str = LEARNER_SEED
    only: str | None = None
    """The name of one check, or of one case of a check."""
    stop_early: bool = False
    skip_decided: bool = False
    """Once a case of a check has failed, its other cases are not run. It saves runs, and takes more rounds."""
    seeded_only: bool = False
    """Leave out the checks that do not use `draw`."""
    hidden: bool = True
    is_baseline: bool = False
    """The files are nobody's answer, so a check that raises an exception has only failed."""


class GradedRun(Struct, frozen=True, kw_only=True):
    inputs: Inputs
    run: Run
    """Without its sources and the contents of its files."""
    is_graders_dag: bool = False
    own_files: list[str] = []
    """The answer's files, without those that the grader replaced."""

    def place_of(self, error: Error) -> Place | None:
        """The last of the answer's own lines on the way to the error."""
        if error.file in self.own_files:
            return error.place
        frames = [Place(file, int(line)) for file, line, _ in _FRAME.findall(error.traceback)]
        return next((frame for frame in reversed(frames) if frame.file in self.own_files), None)

    def is_deliberate(self, error: Error) -> bool:
        """The answer raised it itself, so its type and its words are its author's choice."""
        return any(
            file in self.own_files and raises for file, _, raises in _FRAME.findall(error.traceback)[-1:]
        )


class CheckCase(Struct, frozen=True, kw_only=True):
    """One check on one set of inputs."""

    name: str = ""
    """As pytest has it, such as test_a[0]."""
    runs: list[GradedRun] = []
    verdict: Rows = []
    """What was expected and what came. This and the rest are empty if the case passed."""
    asserted: str = ""
    """The grader's statement that failed. Learners never see it."""
    watched: list[str] = []
    """The names and texts in the check and its helpers, which tell what parts of a run it reads."""
    is_about_the_graph: bool = False
    is_distinctive: bool = False
    """The answer gave a wrong value, which says more than no value or a task's state does."""
    cause: Finding | None = None
    """Set if the grader named it."""

    @property
    def check(self) -> str:
        return self.name.partition("[")[0]


class GraderReport(Struct, frozen=True):
    result: Result
    cases: list[CheckCase] = []
    """The cases that failed, or the one case that was asked for."""
    seeded: list[str] = []
    """The checks whose inputs depend on the seed."""
    general_kinds: list[str] = []
    """The kinds of the findings that only say why a line failed, which may be the effect of another mistake."""

    @property
    def first_cases(self) -> list[CheckCase]:
        """One for each check. It is the one that the check's message is about."""
        first: dict[str, CheckCase] = {}
        for case in self.cases:
            first.setdefault(case.check, case)
        return list(first.values())
