"""Airflow renders every example on the cheat sheet, with the inputs that the sheet states."""

import json
import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from daglings.engine.templates import Template, render
from daglings.record import COURSE_DATE, Inputs

SHEET = (Path(__file__).parents[2] / "docs/cheat-sheet.md").read_text()
TOKENS = MarkdownIt().enable("table").parse(SHEET)
GIVEN = json.loads(next(token.content for token in TOKENS if token.info == "json"))


def examples():
    """A table row's first two cells, under the heading of its section."""
    for index, token in enumerate(TOKENS):
        if token.tag == "h2" and token.nesting == 1:
            heading = TOKENS[index + 1].content
        elif token.type == "tr_open" and TOKENS[index + 1].type == "td_open":
            template, result = (TOKENS[index + cell].children[0].content for cell in (2, 5))
            yield pytest.param(heading, template, result, id=template)


@pytest.mark.parametrize(("heading", "text", "result"), list(examples()))
def test_example(heading, text, result):
    inputs = Inputs(
        date=None if "no logical date" in heading else COURSE_DATE,
        run_after=COURSE_DATE,
        **{name: GIVEN[name] for name in ("conf", "variables", "connections")},
    )
    native = "Native" in heading
    rendered = render(Template(text=text, params=GIVEN["params"], native=native, inputs=inputs))
    seen = rendered.error.type if rendered.error else repr(rendered.value) if native else rendered.value
    assert seen == result, rendered.error


def test_no_row_is_missed():
    assert len(list(examples())) == len(re.findall(r"^\| `", SHEET, re.M)) > 0
