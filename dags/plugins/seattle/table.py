from __future__ import annotations

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from strict_csv import BadFile, read_rows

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
KINDS = ("drizzle", "fog", "rain", "snow", "sun")


def read_weather(path: Path) -> DataFrame:
    """The daily table from a CSV file, with the kind of weather in lower case."""
    import pandas as pd

    with path.open("rb") as file:
        days = pd.DataFrame(list(read_rows(file, COLUMNS, name=path.name)), columns=list(COLUMNS))
    days["weather"] = days["weather"].str.lower()
    # A misspelt kind would quietly count as a dry day.
    for day, kind in zip(days["date"], days["weather"], strict=True):
        if kind not in KINDS:
            raise BadFile(
                f"{path.name}: the weather on {day} is {kind!r}. It should be one of {', '.join(KINDS)}."
            )
    return days


def wet_days(days: DataFrame) -> DataFrame:
    """The days of rain or drizzle, each with its `temp_range`."""
    wet = days[days["weather"].isin(["rain", "drizzle"])]
    # Readings have one decimal place; without rounding, 12.8 - 5.0 is 7.800000000000001.
    return wet.assign(temp_range=(wet["temp_max"] - wet["temp_min"]).round(1))
