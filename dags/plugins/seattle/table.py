from __future__ import annotations

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from strict_csv import read_rows

if TYPE_CHECKING:
    from pandas import DataFrame

COLUMNS: dict[str, type] = {
    "date": date,
    "precipitation": float,
    "temp_max": float,
    "temp_min": float,
    "wind": float,
    "weather": str,
}


def read_weather(path: Path) -> DataFrame:
    """The daily table from a CSV file, with the kind of weather in lower case."""
    import pandas as pd

    with path.open("rb") as file:
        days = pd.DataFrame(list(read_rows(file, COLUMNS, name=path.name)), columns=list(COLUMNS))
    return days.assign(weather=days["weather"].str.lower())


def wet_days(days: DataFrame) -> DataFrame:
    """The days of rain or drizzle, each with its `temp_range`."""
    wet = days[days["weather"].isin(["rain", "drizzle"])]
    # Readings have one decimal place; without rounding, 12.8 - 5.0 is 7.800000000000001.
    return wet.assign(temp_range=(wet["temp_max"] - wet["temp_min"]).round(1))
