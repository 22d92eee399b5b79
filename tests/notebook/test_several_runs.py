"""The options and the questions that ask for more than one run."""

import pytest
from IPython.core.error import UsageError

from daglings import questions
from daglings.errors import DaglingsError
from daglings.notebook import magics
from daglings.questions import Option, PredictionQuestion
from daglings.record import Inputs

SOURCE = """
from datetime import datetime
from airflow.sdk import DAG, Asset, task
with DAG("daily", schedule="@daily", start_date=datetime(2025, 1, 1)):
    task(lambda: 1, task_id="load", pool="site", outlets=[Asset("rows")], on_success_callback=lambda context: 0)()
with DAG("report", schedule=[Asset("rows")]):
    task(lambda: print("told"), task_id="tell")()
"""


@pytest.fixture
def shown(monkeypatch):
    texts = []
    monkeypatch.setattr(magics, "_state", type(magics._state)())
    monkeypatch.setattr(magics, "show", lambda text, page: texts.append(text))
    return texts


def test_a_cell_runs_a_backfill(shown):
    options = """--backfill 2025-03-10 2025-03-12 --run-backwards --max-active-runs 2 --pools '{"site": 1}'"""
    magics.dag(f"""{options} --runs '{{"date": "2025-03-11", "state": "success"}}'""", SOURCE)
    assert [run.date.day for run in magics.last_run().runs_of("daily")] == [12, 10]
    assert magics.last_run().most_tasks_at_once("load") == 1
    assert "started by  rows, from daily.load" in shown[0]


def test_a_backfills_option_needs_a_backfill(shown):
    with pytest.raises((DaglingsError, UsageError), match="Add --backfill FROM TO"):
        magics.dag("--max-active-runs 2", SOURCE)


def test_a_question_can_observe_further_runs(monkeypatch):
    inputs = Inputs(other_dags=True, pools={"site": 1})
    observed = {
        "runs:states": "daily success, report success",
        "runs:dates": "2025-03-14 success, None success",
        "runs:count": "2",
        "load:at_once": "1",
        "load:callbacks": "on_success_callback",
        "report/tell:output": "told",
        "nobody/tell:output": "no run",
    }
    for observe, seen in observed.items():
        option = Option(text="", why="", when=seen)
        result = questions.answer(
            PredictionQuestion("", [option], dag=SOURCE, observe=observe, inputs=inputs)
        )
        assert result.right == option
        monkeypatch.setattr(questions.engine, "run", lambda request, run=result.run: run)
    for observe in ("runs:total", "lode:state", "load:rendered.sql"):
        with pytest.raises(DaglingsError, match=f"has no `{observe}`"):
            questions.answer(PredictionQuestion("", [], dag=SOURCE, observe=observe))
