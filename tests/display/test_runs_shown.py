"""How a run reads, in its plain and its rich form."""

import re
from datetime import datetime

import pytest

from daglings.display import html
from daglings.display.graph import layout
from daglings.display.rows import task_rows
from daglings.display.text import finding_text, result_text, run_text
from daglings.record import Error, Finding, Run, TaskRun
from daglings.results import Check, Result

TASKFLOW = """
    from airflow.sdk import literal, task

    @task(multiple_outputs=True)
    def judge():
        return {"verdict": "fine"}

    @task
    def numbers():
        return [1, 2]

    @task
    def take(value):
        return 1

    judged, listed = judge(), numbers()
    given = {
        "keyed": judged["verdict"],
        "whole": listed,
        "pasted": f"{listed}",
        "gathered": take.override(task_id="each").expand(value=listed),
        "reshaped": listed.map(str),
        "kept": literal("{{ ds }}"),
    }
    task.bash(task_id="built")(lambda: "echo built.sh ")()
    for name, value in given.items():
        take.override(task_id=name)(value)
"""


def task(task_id="t", **fields):
    return TaskRun(task_id=task_id, operator="BashOperator", state="success", **fields)


def page(*tasks, **fields):
    return html.render("run.html", run=Run(state="success", dag_id="d", tasks=list(tasks), **fields))


def test_another_tasks_result_is_named_in_words(run_body):
    run = run_body(TASKFLOW)
    shown = {one.name: [row.text for row in task_rows(one) if row.kind != "xcom"] for one in run.tasks}
    assert shown["whole"] == ["[«result of numbers»]", "[[1, 2]]"]
    assert shown["keyed"] == ["[«XCom 'verdict' of judge»]", "['fine']"]
    assert shown["gathered"] == ["[«result of each»]", "[«lazy sequence»]"]
    assert shown["reshaped"] == ["[«result of numbers».map(str)]", "[«lazy sequence»]"]
    assert shown["kept"] == ["[literal('{{ ds }}')]", "['{{ ds }}']"]
    assert shown["built"][:2] == ["«what the function returns»", "echo built.sh␣"]
    assert "task_instance.xcom_pull" in shown["pasted"][0]


def test_a_long_dict_has_a_key_to_a_line_and_its_text_in_one_piece():
    words = "word " * 30
    (row,) = task_rows(task(xcom={"k": {"z": words, "a": 1}}))
    assert row.text == f"k = {{'z': {words!r},\n     'a': 1}}"


def test_only_what_jinja_fills_in_is_marked():
    templates = {"a": "{{ ds }} {% raw %}{{.Names}}{% endraw %}", "b": ["LiteralValue(value='{{ ts }}')"]}
    marked = re.findall("<mark>(.*?)</mark>", page(task(templates=templates)))
    assert marked == ["{{ ds }}", "{% raw %}", "{% endraw %}"]


def test_a_finding_wraps_outside_its_code():
    message = "word " * 17 + "`{{ params.file name }}`, and so on."
    finding = Finding(kind="k", file="a.py", line=2, message=message, fix="Mend it.", lesson=3)
    assert finding_text(finding).split("\n") == [
        "➤ a.py:2 · lesson 3",
        " " + " word" * 17,
        "  `{{ params.file name }}`, and so on.",
        "  Fix: Mend it.",
    ]


def test_a_repeated_message_is_given_once_and_then_referred_to():
    checks = [Check(name=name, title=name, passed=False, message="No such module") for name in "ab"]
    result = Result(id="e", status="failed", checks=checks)
    for shown in (result_text(result), html.render("result.html", result=result, debrief="")):
        assert (shown.count("No such module"), shown.count("(as above)")) == (1, 1)


def test_only_a_task_with_something_to_show_folds():
    assert "<details" not in page(task())
    assert "<details" in page(task(output=["hello"]))


@pytest.mark.parametrize(
    ("date", "shown"),
    [("2025-03-14T00:00Z", "2025-03-14"), ("2025-03-14T08:30:15.5+02:00", "2025-03-14 06:30 UTC")],
)
def test_the_logical_date_is_short(date, shown):
    assert run_text(Run(state="success", date=datetime.fromisoformat(date))).endswith(f"date {shown}")


def test_tasks_with_no_arrows_fill_rows_without_overlapping():
    drawing = layout(Run(state="success", tasks=[task(f"task_{number}") for number in range(12)]))
    width, height = drawing.size
    assert width > height
    assert len({box.centre[1] for box in drawing.boxes}) == 2
    for left, right in zip(drawing.boxes, drawing.boxes[1:], strict=False):
        assert right.centre[1] > left.centre[1] or right.centre[0] - left.centre[0] > left.width


def test_siblings_are_drawn_in_the_order_in_which_they_ran():
    tasks = [task("start"), *(task(name, upstream=["start"]) for name in "bca"), task("apart")]
    boxes = sorted(layout(Run(state="success", tasks=tasks)).boxes[1:], key=lambda box: box.centre[1])
    assert [box.task_id for box in boxes] == ["b", "c", "a", "apart"]


def test_files_that_cannot_be_shown_are_still_named():
    shown = page(files={"chart.png": b"\0PNG"}, files_left_out=["huge.csv"])
    assert re.findall("<code>(.*?)</code>", shown) == ["chart.png", "huge.csv"]
    assert "PNG" not in shown


def test_whatever_the_learner_wrote_stays_text():
    tag = "<img src=x>"
    text = f"{tag} `{tag}` {{{{ {tag} }}}}"
    error = Error(type=tag, message=text, file=tag, line=1, traceback=text)
    finding = Finding(kind="k", file=tag, line=1, message=text, fix=text, lesson=1)
    fields = {"templates": {tag: text}, "rendered": {tag: [tag]}, "xcom": {tag: text}, "error": error}
    busy = task(tag, output=[text], notes=[text], **fields)
    check = Check(name="c", title=text, passed=False, message=f"got   {text}")
    result = Result(id=tag, status="failed", checks=[check], findings=[finding], message=text)
    for shown in (
        page(busy, task(f"{tag}2"), files={tag: text.encode()}, findings=[finding], sources={tag: text}),
        html.render("result.html", result=result, debrief=""),
        html.render("note.html", text=text, tone="bad"),
    ):
        assert "<img" not in shown
        assert "&lt;img" in shown


def test_a_dags_argument_and_a_mapped_groups_argument_are_named(run_body):
    run = run_body("""
        from airflow.sdk import task_group
        from airflow.sdk.definitions._internal.contextmanager import DagContext

        @task_group
        def each(site):
            task(lambda *given: 1, task_id="t")(site, DagContext.get_current().param("day", "Monday"))

        each.expand(site=["weir"])
    """)
    assert "[«site of this group», «param day»]" in run_text(run)


def test_many_tasks_are_folded_but_for_the_first_few_and_the_first_errors():
    error = Error(type="ValueError", message="bad")
    tasks = [task(f"t{number}", output=["<i>" + "x" * 90_000]) for number in range(300)]
    for number in range(100, 300, 20):
        tasks[number] = TaskRun(task_id=f"t{number}", operator="", state="failed", error=error)
    listed, folded = page(*tasks).split("292 more tasks")
    assert re.findall(r"<b>t(\d+)</b>", listed) == ["0", "1", "2", "3", "4", "100", "120", "140"]
    assert "✓ success ×285, ✗ failed ×7" in folded
    assert len(re.findall(r"<b>t(\d+)</b>", folded)) == 292
    assert len(folded) < 600_000
    assert "<i>" not in listed + folded
    assert "more tasks" not in page(*tasks[100:130])


def test_many_xcoms_are_counted():
    rows = task_rows(task(xcom={f"k{number}": number for number in range(100)}))
    assert [row.text for row in rows[-2:]] == ["k29 = 29", "… and 70 more"]


def test_a_graph_with_too_many_arrows_is_not_drawn():
    def all_joined(size):
        tasks = [task(str(last), upstream=list(map(str, range(last)))) for last in range(size)]
        return layout(Run(state="success", tasks=tasks))

    assert len(all_joined(8).arrows) == 28
    assert all_joined(18) is None
