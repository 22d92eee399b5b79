"""Faults that are not a verdict on the learner's work."""

from collections.abc import Iterable


class DaglingsError(Exception):
    """Wrong use or a set-up fault. The message names the cause and the next step."""


class EngineError(DaglingsError):
    """The engine could not do a job, through no fault of the DAG."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that suggests the nearest known name. Empty if none is near."""
    import difflib

    near = difflib.get_close_matches(name.lower(), list(known), n=1, cutoff=0.55)
    return f" Did you mean {near[0]}?" if near else ""
