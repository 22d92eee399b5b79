"""A kind of finding is a function. Its name is the kind's, and its docstring is the cause, for the docs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from daglings.findings.case import Case
from daglings.findings.evidence import Turn
from daglings.record import Place

# Each is the place of a mistake, what was done, and how to mend it. One with no place is dropped.
# A fourth item is the lesson that teaches the fix, where that is not the kind's own.
Hits = Iterator[tuple[Place | None, str, str] | tuple[Place | None, str, str, int]]
Scope = Literal["failure", "task", "run"]


@dataclass(frozen=True)
class Kind:
    function: Callable[[Case, Turn], Hits]
    scope: Scope
    lesson: int
    symptom: str
    blames_inputs: bool

    @property
    def name(self) -> str:
        return self.function.__name__.replace("_", "-")

    def search(self, case: Case) -> Hits:
        turns = {"failure": case.failed_turns, "task": case.turns, "run": [case.evidence.parsing]}
        for turn in turns[self.scope]:
            yield from self.function(case, turn)


def finding(
    scope: Scope, lesson: int, symptom: str, *, blames_inputs: bool = False
) -> Callable[[Callable[[Case, Turn], Hits]], Kind]:
    """Call the function for each failure (the parse's too), for each task that ran, or once for the run.

    Set `blames_inputs` if right code shows the symptom on hostile inputs: graded runs then leave the kind out.
    """
    return lambda function: Kind(function, scope, lesson, symptom, blames_inputs)
