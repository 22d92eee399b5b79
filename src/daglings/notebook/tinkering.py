"""A form for running the last DAG again and again with other inputs, like Airflow's trigger form."""

import json
import threading
from typing import Any

import ipywidgets
from msgspec.structs import replace

from daglings import engine
from daglings.display import html
from daglings.inputs import parse_date, parse_object
from daglings.notebook import showing
from daglings.notebook.cells import last_request
from daglings.record import Request


class TinkerForm:
    def __init__(self, request: Request, conf: dict[str, Any]) -> None:
        self._request = request
        self._conf = conf
        date = request.inputs.date.isoformat().removesuffix("T00:00:00+00:00") if request.inputs.date else ""
        self.date = _field("logical date", date)
        self.date.placeholder = "none"
        self.fields = {name: _field(name, value) for name, value in conf.items()}
        self.outcome = ipywidgets.HTML(showing.note("Change a value, then press Run."))
        self._button = showing.button("Run", self.run, "6em", button_style="primary")
        self.widget = showing.panel(*self.fields.values(), self.date, self._button, self.outcome)

    def run(self) -> threading.Thread:
        self._button.disabled = True
        return showing.fill_in_background(self.outcome, self._run)

    def _run(self) -> str:
        try:
            conf = {name: self._value(name) for name in self.fields}
            date = parse_date(self.date.value) if self.date.value.strip() else None
            inputs = replace(self._request.inputs, conf=self._request.inputs.conf | conf, date=date)
            return html.styled("run.html", run=engine.run(replace(self._request, inputs=inputs)))
        finally:
            self._button.disabled = False

    def _value(self, name: str) -> Any:
        typed = self.fields[name].value
        if isinstance(self._conf[name], bool | str):
            return typed
        return parse_object(f'{{"value": {typed}}}', name)["value"]


def _field(name: str, value: Any) -> Any:
    look = {"description": name, "style": {"description_width": "8em"}, "layout": {"width": "min(40em, 95%)"}}
    if isinstance(value, bool):
        return ipywidgets.Checkbox(value, **look)
    return ipywidgets.Text(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), **look)


@showing.plain_errors()
def tinker(**conf: Any) -> None:
    """Show a form for the last `%%dag` cell, with a field for each keyword and one for the date."""
    names = f"{', '.join(conf)} and date" if conf else "date"
    showing.show_widget(
        TinkerForm(last_request(), conf).widget,
        f"In JupyterLab, a form reruns this DAG with your own {names}.",
    )
