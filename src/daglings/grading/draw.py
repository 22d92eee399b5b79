"""Seeded inputs for graders."""

import random
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import TypeVar

CASES = 2

_Item = TypeVar("_Item")
_WORDS = """
    alder amber aspen basin birch brook cedar cliff cove creek delta dune elm estuary fern fjord ford glade
    gorge harbour hazel heath inlet juniper lagoon larch marsh meadow mesa moor oak orchard pine quarry rapids
    reef ridge rowan shoal spring spruce summit tarn thicket tundra vale weir willow
""".split()  # noqa: SIM905


class Draw:
    """A check that asks for `draw` runs twice, and the two cases never get the same value.

    Every check starts from the same state, so checks that draw alike share their runs.
    """

    def __init__(self, seed: str, case: int) -> None:
        self.case = case
        self._random = random.Random(f"{seed}/{case}")
        self._words = self._random.sample(_WORDS[case::CASES], len(_WORDS) // CASES)

    def pick(self, options: Sequence[_Item]) -> _Item:
        """One of at least two options. The first case picks among those at even positions."""
        return self._random.choice(options[self.case :: CASES])

    def number(self, low: int, high: int) -> int:
        """From low to high, both included."""
        return self.pick(range(low, high + 1))

    def word(self) -> str:
        """A lower-case word that this case has not had yet, up to 24 of them."""
        return self._words.pop()

    def words(self, count: int) -> list[str]:
        return [self.word() for _ in range(count)]

    def filename(self, suffix: str = ".csv") -> str:
        """A name that is safe in a shell without quotes."""
        return f"{self.word()}_{self.number(10, 99)}{suffix}"

    def date(self) -> datetime:
        """Midnight UTC on a day from February 2025 to late 2026."""
        return datetime(2025, 2, 1, tzinfo=UTC) + timedelta(days=self.number(0, 640))

    def shuffled(self, items: Sequence[_Item]) -> list[_Item]:
        return self._random.sample(list(items), len(items))
