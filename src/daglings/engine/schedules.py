"""The runs that Airflow's scheduler would make for a schedule."""

from datetime import datetime, timedelta

from msgspec import Struct

from daglings.engine import standby
from daglings.engine.templates import Rendered, check_length
from daglings.record import Inputs

SHOWN_RUNS = 7


class Schedule(Struct, frozen=True, kw_only=True, tag=True):
    text: str = ""
    """A cron expression or a preset such as @daily, unless `every` is given."""
    every: timedelta | None = None
    timezone: str
    start: datetime
    """The DAG's start_date. Without an offset, it is the time on the clock in `timezone`."""
    template: str
    intervals: bool
    """Use the timetable whose runs each cover the time since the one before."""


class ScheduledRun(Struct, frozen=True, kw_only=True):
    run_after: datetime
    logical_date: datetime
    interval: tuple[datetime, datetime]
    rendered: Rendered


class Forecast(Struct, frozen=True, kw_only=True):
    timetable: str = ""
    description: str = ""
    runs: list[ScheduledRun] = []
    problem: str = ""
    """Why there are no runs."""


def forecast(schedule: Schedule) -> Forecast:
    """The first few runs from the start date, as with `catchup=True`."""
    check_length(schedule.template)
    try:
        return standby.ask(schedule, Forecast, Inputs())
    except standby.Unanswered as problem:
        return Forecast(problem=str(problem.error))
