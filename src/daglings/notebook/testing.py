"""What lesson 16 imports, and the `%%pytest` cell magic, whose tests run in the engine."""

import textwrap
from collections import Counter

from IPython.core.getipython import get_ipython
from IPython.core.magic import no_var_expand

from daglings.display import html, text
from daglings.display.labels import clip, count, state_label
from daglings.engine.suites import Order, PytestOutcome, run_suite
from daglings.errors import DaglingsError, did_you_mean
from daglings.grading.lint import leftovers
from daglings.notebook import cells, magics
from daglings.notebook.widgets import plain_errors, show

__all__ = ["lint", "plant"]

TEST_FILE = "test_cell.py"

_last_tests: dict[str, str] = {}


@plain_errors()
def pytest(line: str, cell: str) -> None:
    """Run this cell as a file of pytest tests, beside the `%%dagfile` cells so far."""
    if line.strip():
        raise DaglingsError("`%%pytest` takes no options.")
    _last_tests.update(_test_file(cell))
    files = magics.dag_files() | _last_tests
    outcomes = run_suite(files, Order(TEST_FILE))
    tally = Counter(outcome.state for outcome in outcomes)
    summary = ", ".join(f"{number} {state}" for state, number in sorted(tally.items()))
    state = "failed" if tally["failed"] else "passed" if tally["passed"] else "skipped"
    _show(state, summary or "No tests. A test is a function whose name starts with test.", outcomes, files)


@plain_errors()
def plant(file: str, old: str, new: str) -> None:
    """Run the `%%pytest` cell above against a copy of a `%%dagfile`, with `old` changed to `new`."""
    files, above = magics.dag_files(), cells.above("pytest")
    if not (tests := _test_file(above[-1].magic_arguments()[1]) if above else _last_tests):
        raise DaglingsError("No `%%pytest` cell was found above this one. Write one there, and run it.")
    if file not in files:
        raise DaglingsError(f"No `%%dagfile` cell has made {file}.{did_you_mean(file, files)}")
    if (found := files[file].count(old)) != 1:
        raise DaglingsError(f"{old!r} must occur once in {file}, and it occurs {count(found, 'time')}.")
    if _failures(run_suite(files | tests, Order(TEST_FILE))):
        raise DaglingsError("The tests fail with no bug planted, so they can prove nothing. Fix them first.")
    swapped = {file: files[file].replace(old, new)}
    outcomes = run_suite(files | tests, Order(TEST_FILE, swapped))
    if failures := _failures(outcomes):
        _show("passed", f"Caught, by {count(len(failures), 'test')}", failures, files | tests | swapped)
    else:
        _show("failed", "The bug was not found: no test failed", [], {})


@plain_errors()
def lint() -> None:
    """Show what ruff's AIR3 rules find in the `%%dag` cell above."""
    request = magics.last_request()
    found = leftovers(request.files[request.dag_file])
    _display("failed" if found else "passed", f"ruff found {count(len(found), 'problem')}", [], found)


def _test_file(cell: str) -> dict[str, str]:
    # The blank line replaces the magic's line, so that line numbers match the cell's.
    return {TEST_FILE: f"\n{cell}"}


def _failures(outcomes: list[PytestOutcome]) -> list[PytestOutcome]:
    return [outcome for outcome in outcomes if outcome.state == "failed"]


def _details(outcome: PytestOutcome, files: dict[str, str]) -> str:
    if not (error := outcome.error):
        return ""
    lines = [line for line in clip(str(error)).split("\n") if line.strip()]
    if error.place:
        source = files.get(error.place.file, "").split("\n")[error.place.line - 1 : error.place.line]
        lines.append(f"{error.place}  {''.join(source).strip()}")
    if outcome.printed:
        lines.append(f"It printed: {clip(outcome.printed.rstrip())}")
    return "\n".join(lines)


def _show(state: str, summary: str, outcomes: list[PytestOutcome], files: dict[str, str]) -> None:
    _display(state, summary, [(one.state, one.name, _details(one, files)) for one in outcomes], [])


def _display(state: str, summary: str, tests: list[tuple[str, str, str]], notes: list[str]) -> None:
    rows = [
        f"{state_label(ended).sign} {name}\n{textwrap.indent(details, '    ')}".rstrip()
        for ended, name, details in tests
    ]
    plain = "\n".join(
        [f"{state_label(state).sign} {summary}", *(textwrap.indent(row, "  ") for row in rows + notes)]
    )
    rich = html.styled("suite.html", state=state, summary=summary, tests=tests, notes=notes)
    show(text.printable(plain), rich)


def register() -> None:
    if shell := get_ipython():
        shell.register_magic_function(no_var_expand(pytest), "cell")
