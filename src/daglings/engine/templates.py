"""Render one template, as Airflow would for a task's field."""

from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from daglings.engine.runs import run
from daglings.record import Error, Inputs, Request

_DAG = """
import json
from pathlib import Path

from airflow.sdk import DAG, BaseOperator

given = json.loads(Path(__file__).with_name("given.json").read_text())


class Render(BaseOperator):
    template_fields = ("template",)

    def execute(self, context):
        pass


with DAG("template", params=given["params"], render_template_as_native_obj=given["native"]):
    Render(task_id="render").template = given["template"]
"""


class Template(Struct, frozen=True, kw_only=True):
    text: str
    params: dict[str, Any] = {}
    native: bool = False
    inputs: Inputs = Inputs()
    files: dict[str, str] = {}
    """Templates that it may include or import."""


class Rendered(Struct, frozen=True):
    value: Any = None
    type: str = ""
    error: Error | None = None


def render(template: Template) -> Rendered:
    given = {"template": template.text, "params": template.params, "native": template.native}
    files = template.files | {"template.py": _DAG, "given.json": msgspec.json.encode(given).decode()}
    record = run(Request(dag_file="template.py", files=files, inputs=template.inputs))
    if error := record.error or record["render"].error:
        return Rendered(error=replace(error, file=None, line=None))
    return Rendered(record["render"].rendered["template"], record["render"].rendered_types["template"])
