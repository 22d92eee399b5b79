"""The promises to users of each earlier release: what they stored opens whole, and what its docs taught still works.

The files are made by that release's own code.
"""

import contextlib
import csv
import inspect
import json
import re
import shlex
import shutil
import subprocess
import sys
import urllib.request
import zipfile
from functools import cache, partial
from pathlib import Path

import nbformat
import pytest

from daglings.authoring.notebooks import execute
from daglings.course import Course

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("upgrading")]

COURSE = Course.bundled()
RELEASES = {"0.1.0": "994eb37", "0.2.0": "dfee16f"}
UV = [sys.executable, "-m", "uv"]
PASSED, BEGUN = "announce_file", "tidy_label"
NOTE = "My own note."
BLOCK = re.compile(r"(?:`(?P<path>[^`\n]+)`:\n\n)?```(?P<language>\w+)\n(?P<text>.*?)```", re.DOTALL)

OWN_FILES = {
    "two_dags.py": """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG
from neighbour import SCRIPT

with DAG("greet", params={"name": "nobody"}):
    BashOperator(task_id="say", bash_command=SCRIPT)
with DAG("other"):
    BashOperator(task_id="wait", bash_command="true")
""",
    "neighbour.py": 'SCRIPT = "say.sh"\n',
    "say.sh": "echo $GREETING {{ params.name }} {{ var.value.region }} {{ conn.depot.host }} {{ ds }}\n",
    "conf.json": '{"name": "Ada"}',
    "variables.yaml": "region: north\n",
    "connections.env": "depot=postgres://loader@db.example/tides\n",
}
OWN_RUN = (
    "run ../own/two_dags.py --dag-id greet --env GREETING=Hello --timeout 30 --traceback"
    " --variables ../own/variables.yaml --connections ../own/connections.env"
)
FAILING_RUN = f"""{OWN_RUN} --no-date --conf '{{"name": "Bo"}}'"""
# Both releases run these in the same workspace. Each has its exit code.
JSON_COMMANDS = {
    "list": 0,
    f"check {PASSED} {BEGUN}": 1,
    f"{OWN_RUN} --date 2025-12-31 --conf @../own/conf.json": 0,
    FAILING_RUN: 1,
}
# A script may act on these values. Those of the other keys are wording, or belong to one moment.
STABLE_KEYS = {
    *("id", "status", "stale", "path", "max_score", "name", "passed", "points", "kind", "line", "lesson"),
    *("state", "task_id", "bash_command", "output", "return_value", "type", "date"),
}

NOTEBOOK_CALLS = [
    """\
from daglings.notebook import context_explorer, exercise, last_run, playground, predict, rerun, timeline, tinker
from daglings.notebook.dag_files import run_file
names = {"name": "Ada"}""",
    *(
        f"%%dagfile {name}\n{OWN_FILES[name]}"
        for name in ("neighbour.py", "variables.yaml", "connections.env")
    ),
    f"%%dagfile say.sh\n{OWN_FILES['say.sh']}",
    """%%dag --dag-id greet --date 2025-12-31 --run-after 2026-01-01 --timeout 30 --conf names"""
    """ --env '{"GREETING": "Hello"}' --variables-file variables.yaml --connections-file connections.env"""
    f""" --data '{{"a.txt": "kept"}}' --services '{{"fund": false}}' --answers '{{}}'\n{OWN_FILES["two_dags.py"]}""",
    'assert last_run()["say"].output == ["Hello Ada north db.example 2025-12-31"]',
    'assert last_run().text("a.txt") == "kept"',
    'rerun(conf={"name": "Bo"}, date="2025-01-02")',
    'assert last_run()["say"].output == ["Hello Bo north db.example 2025-01-02"]',
    'tinker(name="Cy")',
    f"%%dag --dag-id other --no-date --parse-only\n{OWN_FILES['two_dags.py']}",
    'assert (last_run().state, last_run().task_ids) == ("parsed", ["wait"])',
    """%%template --native --params '{"n": 6}' --variables '{"m": "7"}' --connections '{"c": "http://h:100"}'\n"""
    "{{ params.n * var.json.m + conn.c.port }}",
    'run_file("dags/fund_prices.py", conf={"fund": "grain"})',
    'assert last_run()["transform"].result["fund"] == "grain"',
    'playground("{{ params.a }}-{{ var.value.b }}", {"a": 1}, {"a": 2}, {"b": "x"}, None, native=False, shell=True)',
    'context_explorer("interval")',
    'timeline("0 6 * * *", timezone="Europe/London", start="2025-03-27", template="on {{ ds }}", intervals=True)',
    f'exercise("{PASSED}")',
    f"%%dag --live --dag-id other\n{OWN_FILES['two_dags.py']}",
]


def call(*command, cwd, codes=(0,)):
    finished = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, check=False)
    assert finished.returncode in codes, finished.stdout + finished.stderr
    return finished.stdout


daglings = partial(call, sys.executable, "-m", "daglings")


def main_file(root, name):
    return root / COURSE.exercise(name).path / f"{name}.py"


def statuses(workspace):
    return {row["id"]: row["status"] for row in json.loads(daglings("list", "--json", cwd=workspace))}


def scores(results):
    return {row["student"]: row["score"] for row in json.loads((results / "results.json").read_bytes())}


def public_names():
    """Every command, option, notebook call, grader's tool and field of a record. This runs in each release."""
    import contextlib
    import inspect
    import io
    import re

    from daglings import cli, notebook, record, results
    from daglings.grading.draw import Draw
    from daglings.grading.submission import Submission
    from daglings.notebook import dag_files, testing

    for command in cli.COMMANDS:
        with contextlib.redirect_stdout(io.StringIO()) as usage, contextlib.suppress(SystemExit):
            cli.main([command, "--help"])
        yield from (f"{command} {option}" for option in ["", *re.findall(r"\[(--[\w-]+)", usage.getvalue())])
    classes = [record.Inputs, record.Run, record.TaskRun, record.Error, record.Finding, record.Place]
    classes += [results.Result, results.Check, Draw, Submission]
    members = {f"{one.__name__} {name}": getattr(one, name) for one in classes for name in dir(one)}
    members |= {name: getattr(notebook, name) for name in notebook.__all__}
    members |= {"run_file": dag_files.run_file, "plant": testing.plant, "lint": testing.lint}
    for name, member in members.items():
        if " _" not in name:
            parameters = inspect.signature(member).parameters.values() if inspect.isfunction(member) else []
            yield name
            yield from (f"{name} {one.name}" for one in parameters if one.kind != one.VAR_KEYWORD)


def names_in(python, course):
    """Those public names, and the kinds of finding and the environment variables in the course's docs."""
    script = inspect.getsource(public_names) + "print(*public_names(), sep='\\n')"
    docs = "\n".join(path.read_text() for path in course.glob("docs/**/*.md"))
    kinds = re.findall(r"\| `([\w-]+)`[^|]*\| \d+", (course / "docs/findings.md").read_text())
    in_code = call(python, "-c", script, cwd=course.parent).splitlines()
    return {name.strip() for name in [*in_code, *kinds, *re.findall(r"DAGLINGS_[A-Z_]+", docs)]}


def follow_the_guide(page, python, folder):
    """A block under a path is saved there, and the `sh` blocks are run, all in one shell."""
    script = [f"set -e; PATH={shlex.quote(str(Path(python).parent))}:$PATH"]
    for block in BLOCK.finditer(page.read_text()):
        if block["path"]:
            script.append(f"cat > {block['path']} <<'END'\n{block['text']}END")
        elif block["language"] == "sh":
            script.append(block["text"])
    folder.mkdir()
    call("bash", "-c", "\n".join(script), cwd=folder)


def json_outputs(program, workspace):
    return {
        command: json.loads(program(*shlex.split(command), "--json", cwd=workspace, codes=[code]))
        for command, code in JSON_COMMANDS.items()
    }


def learn(old, release, workspace):
    old("init", workspace, cwd=workspace.parent)
    solution = Path("solutions", *COURSE.exercise(PASSED).path.parts[1:], f"{PASSED}.py")
    shutil.copy(release / solution, main_file(workspace, PASSED))
    with main_file(workspace, BEGUN).open("a") as begun:
        begun.write(f"# {NOTE}\n")
    old("check", PASSED, BEGUN, cwd=workspace, codes=[1])
    old("hint", BEGUN, cwd=workspace)
    edited = nbformat.read(workspace / "notebooks/03_bash_params.ipynb", as_version=4)
    edited.cells.append(nbformat.v4.new_markdown_cell(NOTE))
    nbformat.write(edited, workspace / "notebooks/03_bash_params.ipynb")


@pytest.fixture(scope="module")
def made_with(tmp_path_factory):
    """Gives a folder with all that a learner and an instructor made with a release, and that release's course."""
    # The releases share their libraries, since compiling those takes longer than all the rest.
    venv = tmp_path_factory.mktemp("venv")
    call(*UV, "venv", "--python", sys.executable, venv, cwd=venv)
    python, old = venv / "bin/python", partial(call, venv / "bin/daglings")

    @cache
    def make(version):
        release, folder = tmp_path_factory.mktemp("release"), tmp_path_factory.mktemp("stored")
        archive = subprocess.run(
            ["git", "archive", RELEASES[version]], cwd=COURSE.root, capture_output=True, check=False
        )
        if archive.returncode:
            pytest.skip("The earlier releases come from git's history, and this copy has none.")
        subprocess.run(["tar", "x"], input=archive.stdout, cwd=release, check=True)
        call(*UV, "pip", "install", "--python", python, "-c", "pins.txt", "--editable", ".", cwd=release)
        workspace = folder / "workspace"
        (folder / "own").mkdir()
        for name, text in OWN_FILES.items():
            (folder / "own" / name).write_text(text)
        try:
            learn(old, release, workspace)
            call(venv / "bin/jupyter", "execute", "--inplace", "notebooks/01_first_dag.ipynb", cwd=workspace)
            (folder / "outputs.json").write_text(json.dumps(json_outputs(old, workspace)))
            old("submit", "--out", folder / "handed_in/ada.zip", cwd=workspace)
            old("grade", "handed_in", "--out", "results", "--exercise", PASSED, cwd=folder)
            follow_the_guide(release / "docs/own-exercises.md", python, folder / "instructor")
            old("handout", folder / "whole_course.zip", cwd=release)
        finally:
            old("stop", cwd=folder)
        (folder / "names.json").write_text(json.dumps(list(names_in(python, release))))
        for part in ("docs", "notebooks", "exercises", "solutions", "dags", "tests/graders"):
            shutil.copytree(release / part, folder / "course" / part)
        # Nothing may still depend on the old installation.
        shutil.rmtree(release)
        return folder

    return make


@pytest.fixture(params=RELEASES)
def version(request):
    return request.param


@pytest.fixture
def stored(made_with, version):
    return made_with(version)


@pytest.fixture
def newest(made_with):
    """For the slow tests of documented calls. The newest release's docs have all the calls of the older ones."""
    return made_with([*RELEASES][-1])


def shown_by(notebook, workspace):
    outputs = [output for cell in execute(notebook, workspace).cells for output in cell.get("outputs", [])]
    assert [output for output in outputs if output.get("name") == "stderr"] == []
    return "\n".join(output.get("data", {}).get("text/plain", "") for output in outputs)


def test_a_workspace_keeps_its_edits_and_progress_and_gets_the_new_lessons(stored, tmp_path):
    workspace = shutil.copytree(stored / "workspace", tmp_path / "workspace")
    edited = [
        main_file(workspace, PASSED),
        main_file(workspace, BEGUN),
        workspace / "notebooks/03_bash_params.ipynb",
    ]
    before = [path.read_bytes() for path in edited]
    assert statuses(workspace)[PASSED] == "passed"
    daglings("update", cwd=workspace)
    assert [path.read_bytes() for path in edited] == before
    expected = dict.fromkeys(COURSE.exercises, "not_started") | {PASSED: "passed", BEGUN: "failed"}
    assert statuses(workspace) == expected
    assert "Hint 2 of" in daglings("hint", BEGUN, cwd=workspace)
    assert [path.name for path in (workspace / "updates/notebooks").iterdir()] == ["03_bash_params.ipynb"]
    daglings("check", PASSED, cwd=workspace)


def test_a_submission_and_its_results_folder_give_the_same_marks(stored, tmp_path):
    results = shutil.copytree(stored / "results", tmp_path / "results")
    before = scores(results)
    daglings("grade", stored / "handed_in", "--out", results, "--exercise", PASSED, cwd=tmp_path)
    assert scores(results) == before
    assert before["ada"] > 0
    with (results / "grades.csv").open(encoding="utf-8-sig") as grades:
        assert len(list(csv.DictReader(grades))) == 1


def test_an_instructors_course_its_hand_out_and_its_marks_still_work(stored, tmp_path):
    folder = shutil.copytree(stored / "instructor", tmp_path / "instructor")
    course, week = folder / "my_course", tmp_path / "week1"
    daglings("verify", "--seeds", "1", cwd=course)
    # As the old guide unpacked it, and from the zip.
    assert statuses(folder / "week1") == {"month_folder": "passed"}
    daglings("check", "month_folder", cwd=folder / "week1")
    daglings("init", week, "--course", folder / "week1.zip", cwd=tmp_path)
    daglings("check", "month_folder", cwd=week, codes=[1])
    [solution], [answer] = course.glob("solutions/*/*/*.py"), week.glob("exercises/*/*/*.py")
    shutil.copy(solution, answer)
    daglings("submit", "--out", folder / "handed_in/bo.zip", cwd=week)
    daglings("grade", "handed_in", "--out", "results", "--course", course, cwd=folder)
    assert scores(folder / "results") == {"trial": 3, "bo": 3}


def test_every_public_name_is_kept_or_is_in_the_changelog(stored, version):
    changes = (COURSE.root / "CHANGELOG.md").read_text().partition(f"\n## {version}")[0]
    before = set(json.loads((stored / "names.json").read_text()))
    examples = {
        "lab --port",
        "Draw word",
        "playground shell",
        "Run files",
        "nested-braces",
        "DAGLINGS_PYTHON",
    }
    assert before > examples
    gone = before - names_in(sys.executable, COURSE.root)
    assert {name for name in gone if f"`{name.split()[-1]}`" not in changes} == set()


def differences(before, after, path=()):
    """Where JSON has lost a key or an item, or has another stable value."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key, value in before.items():
            yield from differences(value, after[key], (*path, key)) if key in after else [(*path, key)]
    elif path[-1] in STABLE_KEYS or (isinstance(before, list) and len(before) > len(after)):
        if before != after:
            yield (*path, before, after)
    elif isinstance(before, list):
        for one, other in zip(before, after, strict=False):
            yield from differences(one, other, path)
    elif type(before) is not type(after):
        yield (*path, before, after)


def test_json_keeps_its_keys_and_values_and_a_command_its_exit_code(stored, tmp_path):
    shutil.copytree(stored / "own", tmp_path / "own")
    workspace = shutil.copytree(stored / "workspace", tmp_path / "workspace")
    before, after = json.loads((stored / "outputs.json").read_text()), json_outputs(daglings, workspace)
    listed = {row["id"]: row for row in after["list"]}
    after["list"] = [listed[row["id"]] for row in before["list"]]
    # The changelog has a step for each of these.
    changed = {(FAILING_RUN, "tasks", "log"), (FAILING_RUN, "findings", "lesson")}
    assert {found[1:4] for found in differences(before, after, ("outputs",))} <= changed


def test_every_question_and_exercise_of_an_old_notebook_still_exists(stored):
    asked = {
        name
        for path in stored.glob("course/notebooks/*.ipynb")
        for cell in nbformat.read(path, as_version=4).cells
        for name in re.findall(r'^(?:predict|exercise)\("(\w+)"\)', cell.source, re.MULTILINE)
    }
    questions = "".join(path.read_text() for path in COURSE.root.glob("solutions/*/questions.toml"))
    assert asked > {PASSED}
    assert {name for name in asked if f"[{name}]" not in questions} - set(COURSE.exercises) == set()


@pytest.mark.parametrize("name", ["03_bash_params", "09_first_operator", "16_test_and_port"])
def test_an_old_notebook_still_runs_in_an_updated_workspace(newest, tmp_path, name):
    workspace = shutil.copytree(newest / "workspace", tmp_path / "workspace")
    daglings("update", cwd=workspace)
    assert "success" in shown_by(newest / "course/notebooks" / f"{name}.ipynb", workspace)


def test_the_documented_notebook_calls_still_work(newest, tmp_path):
    workspace = shutil.copytree(newest / "workspace", tmp_path / "workspace")
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, NOTEBOOK_CALLS)))
    nbformat.write(notebook, tmp_path / "calls.ipynb")
    shown = shown_by(tmp_path / "calls.ipynb", workspace)
    assert [text for text in ("142", "2-x", "data_interval_end", "on 2025-03-30") if text not in shown] == []


def test_the_documented_runs_of_the_old_pipelines_still_succeed(newest, tmp_path):
    workspace = shutil.copytree(newest / "workspace", tmp_path / "workspace")
    pages = "\n".join(path.read_text() for path in newest.glob("course/docs/pipelines/*.md"))
    # A line with a comment waits for a person.
    commands = re.findall(r"^(?:\./)?daglings (run [^#\n]+)$", pages, re.MULTILINE)
    assert len(commands) == 6
    for command in commands:
        daglings(*shlex.split(command), cwd=workspace)


def test_the_learners_other_commands_still_work(newest, tmp_path):
    workspace = shutil.copytree(newest / "workspace", tmp_path / "workspace")
    begun = main_file(workspace, BEGUN)
    daglings("check", cwd=main_file(workspace, PASSED).parent)
    assert "BashOperator" in daglings("solution", PASSED, cwd=workspace)
    assert (main_file(workspace, PASSED).parent / "solution" / f"{PASSED}.py").exists()
    daglings("submit", BEGUN, cwd=workspace)
    assert any(name.endswith(begun.name) for name in zipfile.ZipFile(workspace / "submission.zip").namelist())
    daglings("reset", BEGUN, cwd=workspace)
    [backup] = workspace.glob(f"backups/**/{begun.name}")
    assert (NOTE in backup.read_text(), NOTE in begun.read_text()) == (True, False)
    daglings("update", cwd=workspace)
    daglings("doctor", cwd=workspace)


@contextlib.contextmanager
def output_of(*arguments, cwd):
    command = [sys.executable, "-m", "daglings", *arguments]
    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=cwd, **merged) as process:
        try:
            yield process.stdout
        finally:
            process.terminate()


@pytest.mark.parametrize(("folder", "name"), [("workspace", PASSED), ("instructor/week1", "month_folder")])
def test_lab_and_watch_work_in_an_old_workspace_and_an_old_hand_out(newest, tmp_path, folder, name):
    workspace = shutil.copytree(newest / folder, tmp_path / "workspace")
    with output_of("lab", "--no-browser", "--port", "18990", cwd=workspace) as lines:
        address = next(line.strip() for line in lines if "http://127.0.0.1" in line)
        with urllib.request.urlopen(address.replace("/lab/tree/", "/api/contents/")) as reply:
            assert (workspace / json.load(reply)["path"]).is_file()
    with output_of("watch", cwd=workspace) as lines:
        next(line for line in lines if "Watching" in line)
        [answer] = workspace.glob(f"exercises/*/{name}/{name}.py")
        answer.write_text(f"{answer.read_text()}# {NOTE}\n")
        assert next(line for line in lines if "·" in line).startswith(f"✓ {name}")


def test_an_old_courses_notebook_can_be_refreshed(newest, tmp_path):
    course = shutil.copytree(newest / "course", tmp_path / "course")
    notebook = nbformat.read(path := course / "notebooks/playground.ipynb", as_version=4)
    code = [cell for cell in notebook.cells if cell.get("outputs")]
    for cell in code:
        cell.outputs = []
    nbformat.write(notebook, path)
    daglings("refresh", "playground", cwd=course)
    outputs = [one for cell in nbformat.read(path, as_version=4).cells for one in cell.get("outputs", [])]
    assert [one.output_type for one in outputs] == ["display_data"] * len(code)


def test_the_old_guide_to_own_exercises_and_the_authors_commands_still_work(newest, tmp_path):
    folder = tmp_path / "instructor"
    follow_the_guide(newest / "course/docs/own-exercises.md", sys.executable, folder)
    rows = [
        json.loads((one / "results/results.json").read_bytes()) for one in (newest / "instructor", folder)
    ]
    assert list(differences(*rows, ("results",))) == []
    old_course = shutil.copytree(newest / "instructor/my_course", tmp_path / "old_course")
    daglings("mutate", "month_folder", cwd=old_course)
    daglings("new", "late_report", "--lesson", "02_dates", cwd=old_course)
    daglings("handout", "../week2.zip", "late_report", "--no-hints", cwd=old_course)
    daglings("init", "week2", "--course", "week2.zip", cwd=tmp_path)
    assert statuses(tmp_path / "week2") == {"late_report": "not_started"}
    daglings("gradescope", "autograder.zip", "--course", old_course, cwd=tmp_path)
    assert "run_autograder" in zipfile.ZipFile(tmp_path / "autograder.zip").namelist()


def test_old_graders_still_import_and_run_under_plain_pytest(stored, tmp_path):
    run_pytest = partial(
        call, sys.executable, "-m", "pytest", "--import-mode=importlib", cwd=stored / "course"
    )
    run_pytest("tests/graders", "--collect-only")
    options = ["tests/graders", "--submission", stored / "workspace", "--grading-seed", "7", "-k"]
    assert " passed" in run_pytest(*options, PASSED)
    assert " failed" in run_pytest(*options, BEGUN, codes=[1])


def test_old_graders_in_a_hand_out_still_pass_their_solutions(newest, tmp_path):
    """An instructor's graders use the same tools as these. One from each lesson is run."""
    zipfile.ZipFile(newest / "whole_course.zip").extractall(tmp_path)
    workspace, course = tmp_path / "whole_course", Course(newest / "course")
    names = [lesson.exercises[0] for lesson in course.lessons]
    for exercise in map(course.exercise, names):
        for name, text in exercise.solution().items():
            (workspace / exercise.path / name).write_text(text)
    results = json.loads(daglings("check", *names, "--json", cwd=workspace, codes=[0, 1]))
    assert [result["id"] for result in results] == names
    assert [result for result in results if result["status"] != "passed"] == []
