from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame

COLOURS = {"rain": "#0072b2", "drizzle": "#e69f00"}


def draw_ranges(wet: DataFrame, path: Path) -> None:
    """Save a picture with a bar for each wet day, from its lowest temperature to its highest."""
    # pyplot keeps global state and may want a screen. A bare Figure needs neither.
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.5), layout="constrained")
    axes = figure.subplots()
    for kind, days in wet.groupby("weather"):
        axes.bar(
            days["date"], days["temp_range"], bottom=days["temp_min"], color=COLOURS[str(kind)], label=kind
        )
    axes.set(title="Temperature range on Seattle's wet days (data: NOAA)", ylabel="°C")
    axes.legend()
    figure.savefig(path)
