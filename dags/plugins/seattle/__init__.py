"""What the team does with Seattle's weather. Nothing here knows of Airflow or of a catalog."""

from seattle.chart import draw_ranges
from seattle.table import COLUMNS, read_weather, wet_days

__all__ = ["COLUMNS", "draw_ranges", "read_weather", "wet_days"]
