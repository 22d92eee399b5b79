"""Writes docs/findings.md: `python -m daglings.authoring.findings_page > docs/findings.md`."""

from daglings.course.finding_lessons import KIND_LESSONS
from daglings.findings.rules import RULES

_SECTIONS = {
    "failure": "Airflow shows an error",
    "task": "A task does the wrong thing",
    "run": "The file or the whole run is wrong",
    "lint": "Only `daglings lint` warns of these",
}
_OPENING = """\
# Findings

A finding names a mistake in a run: its file and line, what happened, and the fix. In a course workspace it also names
the lesson that teaches the fix. Findings appear under `%%dag` cells, `check` and `daglings run FILE`. `daglings lint`
gives those that it can prove without executing a task. Findings never change a grade. Where the evidence does not show
a cause, you see only Airflow's own error.

Look for your symptom below. Kinds marked † are left out of `check`, where a grader may make right code fail on purpose.
"""
_CLOSING = """\
## Adding a rule

A rule finds one kind of mistake. `src/daglings/findings/` knows nothing of the course, and has three parts.

| Part | Holds |
|---|---|
| `evidence.py` | What the worker saw during the run, beyond the record |
| `analysis/` | What all rules share, each worked out on first use; see the next table |
| `rules/` | A module for each subject, such as `xcom.py`. `__init__.py` gives their order |

| Ask `analysis` for | To get |
|---|---|
| `diagnosis(turn)` | A failure: its phase, the expression and the calls involved, their values and signatures |
| `diagnosis(turn).operation` | The value that was wrongly indexed, called or added. `origin_of` says where it came from |
| `code`, `scopes` | The Python syntax trees, and where each name is bound or imported from |
| `expressions_of(turn)` | A task's code. A template's expressions come as Python's nodes, so one rule serves both |
| `turn.script` | The syntax tree of the shell command |
| `unexecuted_function(turn)` | The function of a task that was only rendered. See also `analysis/unexecuted.py` |

A rule decides from these, and never from a word in the source: renaming, comments and line breaks must change nothing.
Where ruff has the rule, call `linting.lint`, but only for a file whose syntax tree shows that it is likely.

1. Write a function with `@rule` on it, in a module of `rules/`. Its name is the kind, and its docstring is the cause.
   It yields a place, a message and a fix. If its fixes are about different things, it adds each one's topic.
2. Add the kind to the lesson that teaches it, in `src/daglings/course/finding_lessons.toml`. A topic's lesson is used
   in place of the kind's.
3. Add at least two mistakes, each with its fix, to `tests/findings/KIND/examples.toml`. `test_examples.py` has the format.
4. Run `python -m daglings.authoring.findings_page > docs/findings.md`, which writes this page.

A line gets one finding, from the first rule that claims it. A rule marked `is_general` speaks only if no other has
explained the failure, and never about a check that passed. What stops the file from loading is listed first, and warnings
last. An error that needs only a fixed sentence goes in `rules/common_errors.toml`.

A rule for a failure can be marked `is_predictable`. Then `lint` applies it too, and it must be sure from the source. Add the
mistake, and right code that looks like it, to `tests/findings/test_lint.py`.

Pass any value through `analysis.show`, which masks secrets.
An exception in a rule is kept in the record's `finding_faults` and changes no mark, but `daglings verify` fails on it.
"""


def page() -> str:
    blocks = [_OPENING]
    for scope, title in _SECTIONS.items():
        rows = [
            f"| {rule.symptom} | {rule.function.__doc__} | `{rule.name}`{' †' * rule.blames_inputs} "
            f"| {KIND_LESSONS[rule.name]} |\n"
            for rule in sorted(RULES, key=lambda rule: KIND_LESSONS[rule.name])
            if rule.scope == scope
        ]
        blocks.append(
            f"## {title}\n\n| You see | Cause | Kind | Lesson |\n|---|---|---|---|\n{''.join(rows)}"
        )
    return "\n".join([*blocks, _CLOSING])


if __name__ == "__main__":
    print(page(), end="")
