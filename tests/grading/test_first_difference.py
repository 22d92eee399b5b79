import pytest
from msgspec.structs import replace

from daglings.grading.first_difference import first_difference
from daglings.grading.quoting import Quoter
from daglings.grading.report import CheckCase, GradedRun
from daglings.record import Error, Inputs, Run, TaskRun


def task(task_id="load", **fields):
    return TaskRun(task_id=task_id, **{"operator": "Loader", "state": "success", "tries": 1} | fields)


def run(*tasks, **fields):
    return Run(state="success", tasks=list(tasks), **fields)


def said(mine, *right, asserted='run["load"].output', source="", public=""):
    case = CheckCase(runs=[GradedRun(inputs=Inputs(), run=mine)], asserted=asserted, watched=["output"])
    found = first_difference(case, list(right), Quoter(source, public))
    return found and found.message


def shell(command, output):
    return run(task(rendered={"bash_command": command}, output=[output]))


def asking(*paths, token="Bearer a", status=200, output="wrong"):
    sent = {"method": "GET", "query": {}, "status": status, "authorization": token}
    return run(
        task(output=[output]), services={"fund": {"requests": [sent | {"path": one} for one in paths]}}
    )


IN_ORDER = run(task("fetch"), task(upstream=["fetch"]))


def test_a_missing_arrow_is_named_only_where_it_can_matter():
    assert "`load` does not wait for `fetch`" in said(
        run(task(), task("fetch")), IN_ORDER, asserted="run.state"
    )
    by_luck = run(task("fetch"), task())
    assert said(by_luck, IN_ORDER) is None
    assert "does not wait" in said(by_luck, IN_ORDER, asserted='run.waits_for("load")')


def test_a_reversed_arrow():
    mine = run(task(), task("fetch", upstream=["load"]))
    assert said(mine, IN_ORDER) == "`fetch` waits for `load`. The arrow must point the other way."


def test_what_right_answers_disagree_on_is_never_named():
    mine = run(task(), task("fetch"))
    assert said(mine, IN_ORDER, mine, asserted='run.waits_for("load")') is None


def test_a_setting_needs_an_effect_or_a_check_that_reads_it():
    mine = run(task(settings={"retries": 0, "trigger_rule": "all_success"}, state="skipped", tries=0))
    right = run(task(settings={"retries": 3, "trigger_rule": "none_failed"}))
    assert "`trigger_rule` set to `all_success`" in said(mine, right)
    assert "`retries` set to `0`" in said(mine, right, asserted='settings["retries"]')
    assert said(run(replace(mine["load"], state="success", tries=1)), right) is None


def test_a_setting_for_execution_is_not_blamed_for_a_template_that_fails():
    written = {"templates": {"env": {"A": "{{ a }}"}}}
    error = Error(type="UndefinedError", message="'a' is undefined")
    mine = run(task(settings={"append_env": True}, state="failed", error=error, **written))
    right = run(task(settings={"append_env": False}, rendered={"env": {"A": "1"}}, **written))
    assert said(mine, right) is None


def test_a_value_from_the_inputs_is_shown():
    words = said(
        shell("echo 'Day 2025-03-15'", "a"), shell('echo "Day 2025-03-14"', "b"), source='echo "Day {{ ds }}"'
    )
    assert "`2025-03-15" in words
    assert "2025-03-14" in words


@pytest.mark.parametrize(("public", "is_shown"), [("", False), ("Use pipefail.", True)])
def test_a_solutions_own_words_are_shown_only_if_the_task_has_them(public, is_shown):
    command = "set -o pipefail; cut a | sort"
    words = said(
        shell(command.replace("pipefail", "nounset"), "a"), shell(command, "b"), source=command, public=public
    )
    assert "`nounset`" in words
    assert ("pipefail" in words) == is_shown


def test_a_command_that_is_written_in_another_way_is_not_picked_apart():
    assert (
        said(
            shell("awk -F, 'NR > 1 {print $2}' in.csv | uniq", "a"),
            shell("tail -n +2 in.csv | cut -d, -f1 | sort -u", "b"),
        )
        is None
    )


@pytest.mark.parametrize(
    ("mine", "words"),
    [
        (asking("/a", "/c"), "The request was `GET /c`. A right run sends `GET /b`."),
        (asking("/a"), "stopped after request 1"),
        (asking("/a", "/b", "/b"), "also sent `GET /b`"),
        (asking("/a", token="a", status=401), "header was `a`"),
    ],
)
def test_requests(mine, words):
    assert words in said(mine, asking("/a", "/b", output="right"))


@pytest.mark.parametrize(("result", "words"), [(None, "returned nothing"), ("48", "is text"), (47, None)])
def test_a_result_is_named_only_if_that_adds_to_the_evidence(result, words):
    found = said(run(task(xcom={"return_value": result})), run(task(xcom={"return_value": 48})))
    assert words in found if words else found is None


def test_a_function_need_not_return_the_last_line_of_a_right_command():
    command = task(lineage=["BashOperator"], output=["right"], xcom={"return_value": "right"})
    assert said(run(task(output=["wrong"])), run(command)) is None


def test_a_difference_in_a_further_run_is_named():
    def with_report(*tasks):
        return run(task("measure"), dag_id="prices", other_runs=[run(*tasks, dag_id="report")])

    right = with_report(*IN_ORDER.tasks)
    assert "must point the other way" in said(with_report(task(), task("fetch", upstream=["load"])), right)
    assert said(right, right) is None
