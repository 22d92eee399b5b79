"""A rule is a function that finds one kind of mistake. Its name is the kind, and its docstring is the cause."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from daglings.findings.analysis.run import Analysis
from daglings.findings.evidence import Turn
from daglings.record import Place, Severity

# A rule yields the place of a mistake, a message and a fix. A hit with no place is dropped.
# A rule whose fixes are about different things adds the topic of each fix, such as `xcom`.
Hits = Iterator[tuple[Place | None, str, str] | tuple[Place | None, str, str, str | None]]
Scope = Literal["failure", "task", "run", "lint"]


@dataclass(frozen=True)
class Rule:
    """A function that `@rule` has marked, with its scope and the symptom that the docs list it under."""

    function: Callable[[Analysis, Turn], Hits]
    scope: Scope
    symptom: str
    blames_inputs: bool
    severity: Severity
    is_general: bool
    is_predictable: bool

    @property
    def name(self) -> str:
        return self.function.__name__.replace("_", "-")

    def turns(self, analysis: Analysis) -> list[Turn]:
        if self.scope == "run":
            return [analysis.evidence.parsing]
        if self.scope == "lint":
            return analysis.turns if analysis.evidence.is_lint else []
        if self.scope == "task":
            return analysis.turns
        unexecuted = [turn for turn in analysis.turns if turn.is_only_rendered and not turn.failure.type]
        return [*analysis.failed_turns, *(unexecuted if self.is_predictable else ())]


def rule(
    scope: Scope,
    symptom: str,
    *,
    blames_inputs: bool = False,
    severity: Severity = "error",
    is_general: bool = False,
    is_predictable: bool = False,
) -> Callable[[Callable[[Analysis, Turn], Hits]], Rule]:
    """Make a function a rule. `scope` has it called for each failure, for each task that ran, or once.

    The scope `lint` is for each task too, but only in `daglings lint`.
    Set `blames_inputs` if a grader's inputs can make right code show the symptom. Graded runs skip such a rule.
    The severity is "warning" if code with this mistake can still give the right result.
    Set `is_general` if the rule explains a common error in general terms. It then gives way to any other rule that
    has found an error in the same task.
    Set `is_predictable` if the source can prove the failure. The rule then also gets each task that was only rendered.
    """
    return lambda function: Rule(
        function, scope, symptom, blames_inputs, severity, is_general, is_predictable
    )
