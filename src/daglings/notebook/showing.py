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


def button(
    label: str, action: Callable[[], Any], width: str = "auto", main: bool = False
) -> ipywidgets.Button:
    widget = ipywidgets.Button(description=label, layout={"width": width}, button_style="primary" * main)
    widget.on_click(lambda _: action())
    return widget


def note(text: str, tone: str = "quiet") -> str:
    return html.styled("note.html", text=text, tone=tone)


def in_background(work: Callable[[], str], then: Callable[[str], None]) -> threading.Thread:
    """Hand on the HTML that `work` returns, or its error, while the kernel stays free."""

    def run() -> None:
        then(or_its_error(work))

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


def or_its_error(work: Callable[[], str]) -> str:
    try:
        return work()
    except (DaglingsError, OSError) as error:
        return note(f"! {error}", "wary")
    except Exception as error:
        # A thread that died here would leave an old outcome on the page for good.
        return note(f"! This could not be shown: {error!r}", "wary")


class Outcome(ipywidgets.HTML):  # type: ignore[misc]
    """What a button led to. The last outcome stays, dimmed, until the next, so the page does not jump."""

    _asked = 0

    def fill(self, work: Callable[[], str]) -> threading.Thread:
        self._asked = this_one = self._asked + 1
        self.add_class("dl-busy")

        def put(page: str) -> None:
            # A slow answer to an older request must not cover that to a newer one.
            if this_one == self._asked:
                with self.hold_sync():
                    self.value = page
                    self.remove_class("dl-busy")

        return in_background(work, put)


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """Jupyter shows a UsageError as one line, with no stack trace."""
    try:
        yield
    except DaglingsError as error:
        raise UsageError(str(error)) from None
    except KeyboardInterrupt:
        raise UsageError("Interrupted. The run has been ended.") from None
