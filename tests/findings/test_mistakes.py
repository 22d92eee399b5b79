"""The model-written, model-labelled cases in mistakes/."""

import json
from pathlib import Path

import pytest

from daglings.record import COURSE_DATE, Inputs, TextFile

FOLDER = Path(__file__).with_name("mistakes")
each_case = pytest.mark.parametrize(
    "case", json.loads((FOLDER / "cases.json").read_text()), ids=lambda case: case["slug"]
)


@pytest.fixture
def run_case(explain, case):
    folder = FOLDER / case["slug"]
    files = {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.*")}
    variables = case.get("variable_file")
    inputs = Inputs(
        date=case.get("logical_date", COURSE_DATE),
        conf=case.get("run_conf", {}),
        variables_file=variables and TextFile(variables, files[variables]),
    )
    return lambda name: explain(files, inputs, dag_file=name)


@each_case
def test_the_mistake_is_named_at_its_line(run_case, case):
    found = [(one.kind, one.file, one.line) for one in run_case("broken.py").findings]
    assert found == [(case["kind"], "broken.py", case["line"])]


@each_case
def test_the_fixed_twin_has_no_finding(run_case, case):
    run = run_case("fixed.py")
    assert run.findings == []
    assert run.state == case["fixed_run_state"]
