"""Questions that ask the learner to predict a result. If one has code, a real run decides the right option."""

from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from daglings import engine
from daglings.course import Course, read_tables
from daglings.course.practice import with_services
from daglings.engine.templates import Rendered, Template, render
from daglings.errors import DaglingsError, did_you_mean
from daglings.record import Inputs, Request, Run


class Option(Struct, frozen=True, forbid_unknown_fields=True):
    text: str
    why: str
    when: str | None = None
    """This option is right if the observed value is this text."""
    right: bool = False
    """Only for a question that has nothing to run."""


class PredictionQuestion(Struct, frozen=True, forbid_unknown_fields=True):
    ask: str
    options: list[Option]
    dag: str | None = None
    observe: str = "run:state"
    """`run:state`, `run:tasks`, or a task's id and one of `:output :result :state :tries :rendered.FIELD`.

    A task also has `:callbacks` and `:at_once`, and `DAG_ID/TASK` is a task in that DAG's last run. With several
    runs, there are `runs:states`, `runs:dates`, `runs:count` and `runs:at_once`.
    """
    template: str | None = None
    params: dict[str, Any] = {}
    native: bool = False
    files: dict[str, str] = {}
    inputs: Inputs = Inputs()
    no_date: bool = False

    def markdown(self, heading: str = "Predict") -> str:
        """The question and its code. A DAG's imports are left out."""
        lines = (self.dag or self.template or "").split("\n")
        shown = "\n".join(line for line in lines if not line.startswith(("from ", "import "))).strip()
        blocks = [f"`{name}`\n```\n{text.strip()}\n```" for name, text in self.files.items()]
        blocks += [f"```{'python' if self.dag else 'jinja'}\n{shown}\n```"] if shown else []
        return "\n\n".join([f"**{heading}.** {self.ask.strip()}", *blocks])


class PredictionResult(Struct, frozen=True):
    right: Option
    run: Run | None
    rendered: Rendered | None


class CourseQuestion(NamedTuple):
    name: str
    lesson: str
    """The lesson's folder name."""
    question: PredictionQuestion


def all_questions(course: Course) -> dict[str, CourseQuestion]:
    """By name, in the order of the lessons."""
    found: dict[str, CourseQuestion] = {}
    for path in sorted(course.root.glob("solutions/*/questions.toml")):
        for name, question in read_tables(path, PredictionQuestion).items():
            if name in found:
                raise DaglingsError(f"Two lessons have a question called {name}. Rename the one in {path}.")
            found[name] = CourseQuestion(name, path.parent.name, question)
    return found


def find_questions(course: Course, *names: str) -> list[CourseQuestion]:
    questions = all_questions(course)
    for name in names:
        if name not in questions:
            raise DaglingsError(f"There is no question called {name}.{did_you_mean(str(name), questions)}")
    return [questions[name] for name in names]


def answer(question: PredictionQuestion) -> PredictionResult:
    inputs = with_services(replace(question.inputs, date=None) if question.no_date else question.inputs)
    run = rendered = seen = None
    if question.dag:
        files = question.files | {"question.py": question.dag}
        run = engine.run(Request(dag_file="question.py", files=files, inputs=inputs))
        try:
            seen = _observe(run, question.observe)
        except LookupError as error:
            raise DaglingsError(
                f"This question is faulty: its run has no `{question.observe}` ({error}). Correct its `observe`."
            ) from None
    elif question.template:
        template = Template(text=question.template, params=question.params, native=question.native)
        rendered = render(replace(template, inputs=inputs, files=question.files))
        value = repr(rendered.value) if question.native else str(rendered.value)
        seen = f"error: {rendered.error.type}" if rendered.error else value
    right = [option for option in question.options if (option.right if seen is None else option.when == seen)]
    if len(right) != 1:
        raise DaglingsError(
            f"This question is faulty: Airflow gave {seen!r}, which fits {len(right)} options."
        )
    return PredictionResult(right[0], run, rendered)


def _observe(run: Run, what: str) -> str:
    subject, _, aspect = what.partition(":")
    if run.error:
        return f"error: {run.error.type}"
    if subject == "run":
        return run.state if aspect == "state" else ", ".join(task.name for task in run.tasks)
    if subject == "runs":
        return _observe_runs(run, aspect)
    if aspect == "at_once":
        return str(run.most_tasks_at_once(subject))
    dag_id, _, task_id = subject.rpartition("/")
    if dag_id and not run.runs_of(dag_id):
        return "no run"
    task = (run.runs_of(dag_id)[-1] if dag_id else run)[task_id]
    if aspect == "callbacks":
        return ", ".join(callback.argument for callback in task.callbacks)
    if aspect in ("state", "tries"):
        return str(getattr(task, aspect))
    if task.error:
        return f"error: {task.error.type}"
    if aspect == "output":
        return "\n".join(task.output)
    return repr(task.result) if aspect == "result" else str(task.rendered[aspect.removeprefix("rendered.")])


def _observe_runs(run: Run, aspect: str) -> str:
    runs = run.all_runs
    return {
        "states": ", ".join(f"{one.dag_id} {one.state}" for one in runs),
        "dates": ", ".join(f"{one.date and one.date.date()} {one.state}" for one in runs),
        "count": str(len(runs)),
        "at_once": str(run.most_runs_at_once()),
    }[aspect]
