"""How code inside a run talks with the client that asked for it."""

import queue
import threading
from functools import cache
from typing import Any

import msgspec

from daglings.engine import channel
from daglings.engine.channel import Channel

# None during the warm-up, which has no client.
_link: Channel | None = None


def begin(link: Channel) -> None:
    global _link
    _link = link


def announce(event: dict[str, Any]) -> None:
    """Send an event to the client's `RunJob.result(on_event)`."""
    if _link:
        _link.send(channel.EVENT, event)


def listen(seconds: float | None = None) -> dict[str, Any] | None:
    """The next message from the client's `RunJob.send`, or None if none comes in time."""
    try:
        return _inbox().get(timeout=seconds)
    except queue.Empty:
        return None


@cache
def _inbox() -> "queue.Queue[dict[str, Any]]":
    inbox: queue.Queue[dict[str, Any]] = queue.Queue()

    def fill() -> None:
        while _link and (body := _link.receive()[1]):
            inbox.put(msgspec.json.decode(body))

    threading.Thread(target=fill, daemon=True).start()
    return inbox
