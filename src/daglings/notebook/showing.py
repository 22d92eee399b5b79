"""Puts things on the page: a rich form for JupyterLab, beside a plain one for nbval and git hosts."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Any

import ipywidgets
from IPython.core.error import UsageError
from IPython.display import display

from daglings.display import html
from daglings.errors import DaglingsError

_WIDGET = "application/vnd.jupyter.widget-view+json"


def show(text: str, rich: str) -> None:
    display({"text/plain": text, "text/html": rich}, raw=True)  # type: ignore[no-untyped-call]


def show_widget(widget: ipywidgets.Widget, text: str, markdown: str | None = None) -> None:
    bundle = {"text/plain": text, _WIDGET: widget._repr_mimebundle_()[_WIDGET]}
    display(bundle | ({"text/markdown": markdown} if markdown else {}), raw=True)  # type: ignore[no-untyped-call]


def panel(*children: ipywidgets.Widget) -> ipywidgets.VBox:
    return ipywidgets.VBox(children).add_class("dl-panel")


def button(label: str, action: Callable[[], Any], width: str = "auto", **options: Any) -> ipywidgets.Button:
    widget = ipywidgets.Button(description=label, layout={"width": width}, **options)
    widget.on_click(lambda _: action())
    return widget


def note(text: str, tone: str = "quiet") -> str:
    return html.styled("note.html", text=text, tone=tone)


def fill_in_background(target: ipywidgets.HTML, work: Callable[[], str | None]) -> threading.Thread:
    """Put what `work` returns in a widget, while the kernel stays free. None leaves it as it is."""

    def fill() -> None:
        try:
            target.value = work() or target.value
        except (DaglingsError, OSError) as error:
            target.value = note(str(error), "wary")

    thread = threading.Thread(target=fill, daemon=True)
    thread.start()
    return thread


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """Jupyter shows a UsageError as one line, with no stack trace."""
    try:
        yield
    except DaglingsError as error:
        raise UsageError(str(error)) from None
    except KeyboardInterrupt:
        raise UsageError("Interrupted. The run has been ended.") from None
