"""The widgets' behaviour, which nbval does not see."""

import re
import threading

import pytest
from IPython.core.error import UsageError

from daglings.notebook import cells, magics, widgets
from daglings.notebook.exercises import Panel
from daglings.notebook.trigger_form import TinkerForm

SAY = 'BashOperator(task_id="say", bash_command="echo {{ params.word }} {{ ds }}")'


@pytest.fixture(autouse=True)
def shown(monkeypatch):
    pages = []
    monkeypatch.setattr(magics, "_state", type(magics._state)())
    monkeypatch.setattr(cells, "_state", type(cells._state)())
    monkeypatch.setattr(magics, "show", lambda text, rich: pages.append((text, rich)))
    return pages


def test_a_cell_takes_a_date_a_conf_and_sibling_files(dag_file):
    magics.dagfile("scripts/say.sh", "echo {{ params.word }} {{ ds }}\n")
    cell = dag_file('BashOperator(task_id="say", bash_command="scripts/say.sh")')
    magics.dag("""--date 2024-02-29 --conf '{"word": "leap"}'""", cell)
    assert magics.last_run()["say"].output == ["leap 2024-02-29"]
    magics.rerun(date="2024-03-01")
    assert magics.last_run()["say"].output == ["leap 2024-03-01"]


def test_an_error_has_the_cells_own_line_number(shown):
    magics.dag("", "x = 1\nnope\n")
    assert "cell.py:3  nope" in shown[0][0]


def test_a_templates_error_has_the_cells_own_line_number(shown):
    magics.template("", "fine\n{{ nope }}\n")
    assert "line 3: {{ nope }}" in shown[0][0]


@pytest.mark.parametrize(
    "line", ["--conf {a}", "--conf nothing", "--dat 2025", "--conf '{", "--date tomorrow", "--timeout nan"]
)
def test_bad_options_are_one_plain_message(line):
    with pytest.raises(UsageError):
        magics.dag(line, "x = 1")


def test_the_learners_text_stays_text(shown, dag_file):
    magics.dag(
        "",
        dag_file(r"""BashOperator(task_id="t", bash_command="printf '<script>\\033[2J{{ 1 }}'; exit 1")"""),
    )
    text, rich = shown[0]
    assert "<script>" not in rich
    assert "&lt;script&gt;" in rich
    assert "\x1b" not in text


def test_the_form_reruns_with_what_was_typed(dag_file):
    magics.dag("""--conf '{"word": "one"}'""", dag_file(SAY))
    form = TinkerForm(magics.last_request(), {"word": "two"})
    form.fields["word"].value, form.date.value = "three", "2024-02-29"
    form.run().join()
    assert "three 2024-02-29" in form.result.value
    form.date.value = "never"
    form.run().join()
    assert "year first" in form.result.value


def test_a_slow_outcome_does_not_cover_a_newer_one():
    outcome, release = widgets.ResultView(), threading.Event()
    slow = outcome.fill(lambda: release.wait() and "older")
    assert "dl-busy" in outcome._dom_classes
    outcome.fill(lambda: "newer").join()
    release.set()
    slow.join()
    assert (outcome.value, list(outcome._dom_classes)) == ("newer", [])


def test_a_fault_of_ours_is_shown_and_ends_the_wait():
    outcome = widgets.ResultView()
    outcome.fill(lambda: 1 / 0).join()
    assert "ZeroDivisionError" in outcome.value
    assert "dl-busy" not in outcome._dom_classes


def test_the_file_to_edit_comes_first(workspace):
    panel = Panel(workspace, workspace.course.exercise("switch_to_parquet"))
    task = panel.task.outputs[0]["data"]["text/html"]
    assert re.findall(r'class="dl-open( dl-main)?".*>Open (.*)<', task) == [
        (" dl-main", "variables.yaml"),
        ("", "switch_to_parquet.py"),
    ]


def test_the_panel(workspace):
    exercise = workspace.course.exercise("announce_file")
    panel = Panel(workspace, exercise)
    assert panel.show_status().status == "not_started"
    for _ in range(3):
        panel.hint_button.click()
    assert (panel.help.value.count("<b>Hint"), panel.hint_button.disabled) == (3, True)
    panel.solution_button.click()
    assert "Solution: announce_file.py" in panel.help.value
    assert workspace.answer(exercise) == exercise.starter()

    (workspace.folder(exercise) / exercise.main_file).write_text(exercise.solution()[exercise.main_file])
    panel.check().join()
    assert "What to take from this" in panel.result.value


def test_reset_keeps_the_answer_and_says_where(workspace):
    exercise = workspace.course.exercise("announce_file")
    (workspace.folder(exercise) / exercise.main_file).write_text("mine")
    panel = Panel(workspace, exercise)
    for _ in range(2):
        panel.reset().join()
        assert "backups/announce_file" in panel.reset_note.value
        assert "not started" in panel.result.value
    assert workspace.answer(exercise) == exercise.starter()
    assert (workspace.root / "backups/announce_file" / exercise.main_file).read_text() == "mine"
