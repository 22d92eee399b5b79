"""How soon each widget answers, from a keystroke or a click in the kernel to its finished HTML.

The browser's part is left out. Run it on an idle machine: .venv/bin/python benchmarks/widgets.py
"""

import argparse
import contextlib
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

from timing import PAUSE

from daglings import questions
from daglings.course import Course
from daglings.course.copies import hand_out
from daglings.course.workspace import Workspace
from daglings.engine import standby
from daglings.notebook.exercises import Panel
from daglings.notebook.prediction import Prediction
from daglings.notebook.template_widgets import Explorer, Playground, Timeline
from daglings.notebook.trigger_form import TinkerForm
from daglings.notebook.widgets import LiveForm
from daglings.record import COURSE_DATE, Request

PLAYGROUND_TARGET_MS = 50

TEMPLATE = "cat {{ params.name | upper }}_{{ params.n }}_{{ ds }}"
EXERCISE = "announce_file"


class Action(NamedTuple):
    name: str
    do: Callable[[int], str]
    """Acts with a number that it has not had before, and returns what the widget then shows."""
    expected: Callable[[int], str]
    before: Callable[[int], object] = lambda _: None
    """Not timed."""
    runs_a_dag: bool = False


def day(number: int) -> str:
    return f"{COURSE_DATE + timedelta(number):%Y-%m-%d}"


def typing(form: LiveForm, field: Any, text: Callable[[int], str]) -> Callable[[int], str]:
    def type_in(number: int) -> str:
        field.value = text(number)
        form.wait()
        return str(form.result.value)

    return type_in


def playground_actions() -> Iterator[Action]:
    def change(
        name: str,
        field: str,
        text: Callable[[int], str],
        expected: Callable[[int], str],
        template: str = TEMPLATE,
    ) -> Action:
        given = {"params": {"name": "a", "n": 0}, "conf": None, "variables": None, "connections": None}
        native, shell = name == "native", name == "shell words"
        form = Playground(template, given, day(0), native, shell, placeholders=True)
        widget = form.given[field] if field in given else getattr(form, field)
        return Action(f"playground: {name}", typing(form, widget, text), expected)

    yield change("template", "template", lambda n: f"{TEMPLATE} #{n}", lambda n: f"A_0_{day(0)} #{n}")
    yield change("params", "params", lambda n: f'{{"name": "a", "n": {n}}}', lambda n: f"A_{n}_")
    yield change("conf", "conf", lambda n: f'{{"n": {n}}}', lambda n: f"A_{n}_")
    yield change("date", "date", day, lambda n: f"A_0_{day(n)}")
    yield change(
        "variables", "variables", lambda n: f'{{"n": {n}}}', lambda n: f"n={n}", "n={{ var.value.n }}"
    )
    yield change("native", "template", lambda n: f"{{{{ [{n}] }}}}", lambda n: f"[{n}]")
    yield change("shell words", "template", lambda n: f"cat a{n}", lambda n: f"<code>a{n}</code>")
    yield change("a mistake", "template", lambda n: f"{{{{ ds_nodash{n} }}}}", lambda _: "Did you mean")


def explorer_actions() -> Iterator[Action]:
    form = Explorer("")
    # Spaces make each search a change. An empty one lists every name, and so is the slowest.
    yield Action("explorer: search", typing(form, form.search, lambda n: "ds" + " " * n), lambda _: "ds_add")
    yield Action("explorer: every name", typing(form, form.search, lambda n: " " * n), lambda _: "tojson")
    yield Action("explorer: date", typing(form, form.date, day), lambda n: day(n).replace("-", ""))


def timeline_actions() -> Iterator[Action]:
    form = Timeline("0 6 * * *", "Europe/London", day(0), "{{ ds }}", intervals=True)
    yield Action("timeline: start date", typing(form, form.start, day), lambda n: day(n + 6))


def tinker_actions(course: Course) -> Iterator[Action]:
    exercise = course.exercise(EXERCISE)
    form = TinkerForm(Request(dag_file=exercise.main_file, files=exercise.solution()), {"filename": ""})

    def run(number: int) -> str:
        form.fields["filename"].value = f"{number}.csv"
        form.run().join()
        return str(form.result.value)

    yield Action("tinker: run", run, lambda n: f"Reading {n}.csv", runs_a_dag=True)


def prediction_actions(course: Course) -> Iterator[Action]:
    def display(_: int) -> str:
        workspace = Workspace.find()
        [asked] = questions.find_questions(workspace.course, "conf_or_task_param")
        return str(Prediction(workspace, asked).parts[0].value)

    def answer(name: str) -> Action:
        [asked] = questions.find_questions(course, name)
        question, unanswered = asked.question, list[Prediction]()

        def choose(_: int) -> str:
            prediction = unanswered.pop()
            prediction.choose(question.options[0]).join()
            return str(prediction.result.value)

        return Action(
            f"prediction: answer, {'DAG' if question.dag else 'template'}",
            choose,
            lambda _: "What Airflow did",
            before=lambda _: unanswered.append(Prediction(Workspace.find(), asked)),
            runs_a_dag=bool(question.dag),
        )

    yield Action("prediction: display", display, lambda _: "Predict.")
    yield answer("conf_or_task_param")
    yield answer("native_version_number")


def panel_actions(workspace: Workspace) -> Iterator[Action]:
    exercise = workspace.course.exercise(EXERCISE)
    panel = Panel(workspace, exercise)

    def display(_: int) -> str:
        found = Workspace.find()
        new = Panel(found, found.course.exercise(EXERCISE))
        new.show_status()
        return str(new.result.value)

    def forget_hints(_: int) -> None:
        (workspace.root / ".daglings" / "progress.json").unlink(missing_ok=True)

    def hint(_: int) -> str:
        panel.take_hint()
        return str(panel.help.value)

    def save(number: int) -> None:
        solution = exercise.solution()[exercise.main_file]
        (workspace.folder(exercise) / exercise.main_file).write_text(f"{solution}# {number}\n")

    def check(_: int) -> str:
        panel.check().join()
        return str(panel.result.value)

    yield Action("panel: display, not started", display, lambda _: "not started")
    yield Action("panel: hint", hint, lambda _: "Hint 1 of", forget_hints)
    yield Action("panel: check", check, lambda _: "3 of 3", save, runs_a_dag=True)
    yield Action("panel: display, started", display, lambda _: "3 of 3", save, runs_a_dag=True)


def milliseconds(action: Action, number: int) -> float:
    action.before(number)
    time.sleep(PAUSE * action.runs_a_dag)
    start = time.perf_counter()
    shown = action.do(number)
    elapsed = 1000 * (time.perf_counter() - start)
    if (expected := action.expected(number)) not in shown.rpartition("</style>")[2]:
        sys.exit(f"{action.name}: expected {expected!r}, and got {shown.rpartition('</style>')[2]}")
    return elapsed


def measure(workspace: Workspace, renders: int, runs: int) -> list[str]:
    """Print the times, and return the playground's changes that miss its target."""
    first = next(playground_actions())
    milliseconds(first, 1)
    standby.end_idle_runs()
    print(f"First render, which starts a run on a warm engine: {milliseconds(first, 2):.0f} ms\n")
    print(f"{'ms':<30} {'median':>8} {'95%':>8} {'worst':>8} {'times':>6}")
    course, slow = workspace.course, []
    forms = [*playground_actions(), *explorer_actions(), *timeline_actions()]
    for action in [*forms, *tinker_actions(course), *prediction_actions(course), *panel_actions(workspace)]:
        count = runs if action.runs_a_dag else renders
        # The first compiles the page's template, or starts a process that then stays warm.
        _, *times = [milliseconds(action, number) for number in range(1, count + 2)]
        most = statistics.quantiles(times, n=20, method="inclusive")[-1]
        print(f"{action.name:<30} {statistics.median(times):8.1f} {most:8.1f} {max(times):8.1f} {count:6}")
        if action.name.startswith("playground") and most > PLAYGROUND_TARGET_MS:
            slow.append(action.name)
    return slow


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--renders", type=int, default=100, help="times for each quick action, at least 2")
    parser.add_argument("--runs", type=int, default=10, help="times for each that runs a DAG, at least 2")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        hand_out(Course.bundled(), root := Path(folder, "workspace"))
        with contextlib.chdir(root):
            slow = measure(Workspace(root), max(2, options.renders), max(2, options.runs))
    verdict = f"missed for {', '.join(slow)}" if slow else "met"
    print(f"\n95% of the playground's renders within {PLAYGROUND_TARGET_MS} ms: {verdict}")
    return 1 if slow else 0


if __name__ == "__main__":
    sys.exit(main())
