"""Fields, and a form whose outcome follows its fields as they are typed in."""

import threading
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import ipywidgets

from daglings.display import html
from daglings.errors import DaglingsError
from daglings.inputs import parse_date
from daglings.notebook import showing


class LiveForm:
    """The outcome is worked out away from the kernel's thread, and only for what the fields now hold."""

    def __init__(self, *rows: list[ipywidgets.Widget]) -> None:
        self.outcome = ipywidgets.HTML()
        # Apart from the outcome, so that it is sent once and not with every keystroke.
        style = ipywidgets.HTML(f"<style>{html.render('widgets.css')}</style>", layout={"display": "none"})
        self.widget = showing.panel(style, *map(ipywidgets.HBox, rows), self.outcome).add_class("dl-form")
        self._stale = False
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None
        for row in rows:
            for field in row:
                field.observe(self._on_change, "value")

    def views(self) -> tuple[str, str]:
        """The outcome for the fields as they stand, as plain text and as HTML."""
        raise NotImplementedError

    def show(self) -> None:
        text, self.outcome.value = self.views()
        showing.show_widget(self.widget, text)

    def wait(self) -> None:
        """Return once the outcome has caught up with the fields."""
        if worker := self._worker:
            worker.join()

    def _on_change(self, change: Any) -> None:
        with self._lock:
            self._stale = True
            if self._worker is None:
                self._worker = threading.Thread(target=self._catch_up, daemon=True)
                self._worker.start()

    def _catch_up(self) -> None:
        while self._take_change():
            self.outcome.value = showing.or_its_error(lambda: self.views()[1])

    def _take_change(self) -> bool:
        with self._lock:
            stale, self._stale = self._stale, False
            if not stale:
                self._worker = None
            return stale


def field(
    label: str,
    value: str,
    placeholder: str = "",
    kind: Any = ipywidgets.Text,
    beside: Iterable[str] = (),
    **options: Any,
) -> Any:
    """A field that fills its row. It lines up with those whose labels are in `beside`."""
    if not isinstance(value, str):
        raise DaglingsError(f"The {label} must be text, and {value!r} is not. Put it in quotes.")
    layout = {"flex": "1 1 22em", "width": "auto"}
    style = {"description_width": f"{max([6.5, *(0.65 * len(name) for name in beside)])}em"}
    return kind(
        value=value, description=label, placeholder=placeholder, layout=layout, style=style, **options
    )


def switch(label: str, value: bool) -> ipywidgets.Checkbox:
    layout = {"width": "auto", "margin": "2px 0 2px 1.5em"}
    return ipywidgets.Checkbox(bool(value), description=label, indent=False, layout=layout)


def optional_date(typed: str) -> datetime | None:
    return None if typed.strip().lower() in ("", "none") else parse_date(typed)
