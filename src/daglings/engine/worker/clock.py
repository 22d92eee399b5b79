"""Skips Airflow's own waiting by moving the clock on. A sleep in the learner's code is real."""

import asyncio
import contextlib
import signal
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import time_machine

from daglings.engine.worker import private

_real_sleep = time.sleep
_real_async_sleep = asyncio.sleep
_real_monotonic = time.monotonic


class Clock:
    def __init__(self, on_idle: Callable[[], None]) -> None:
        """`on_idle` is called in place of the sleep that `dag.test()` takes when no task is ready."""
        self._on_idle = on_idle
        self.skipped = 0.0

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        with (
            time_machine.travel(time.time()) as self._traveller,
            mock.patch.object(time, "sleep", self._sleep),
            mock.patch.object(time, "monotonic", self._monotonic),
            private.wrapped("run_trigger", self._run_trigger),
        ):
            yield

    def skip(self, seconds: float) -> None:
        # A task's execution_timeout is an alarm, which has to come nearer too.
        alarm, _ = signal.getitimer(signal.ITIMER_REAL)
        seconds = max(0, min(seconds, alarm or seconds))
        self.skipped += seconds
        self._traveller.shift(seconds)
        if alarm > seconds:
            signal.setitimer(signal.ITIMER_REAL, alarm - seconds)
        elif alarm:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.raise_signal(signal.SIGALRM)

    def _sleep(self, seconds: float) -> None:
        caller = sys._getframe(1).f_code.co_filename
        if caller == private.SENSOR_FILE:
            self.skip(seconds)
        elif caller == private.DAG_TEST_FILE:
            self._on_idle()
        else:
            _real_sleep(seconds)

    def _monotonic(self) -> float:
        # Only sensors see the jump: it would set off every real time-out in the process.
        is_sensor = sys._getframe(1).f_code.co_filename == private.SENSOR_FILE
        return _real_monotonic() + (self.skipped if is_sensor else 0)

    def _run_trigger(self, run: Callable[..., Any], *args: Any) -> Any:
        async def sleep(seconds: float, result: Any = None) -> Any:
            self.skip(seconds)
            return await _real_async_sleep(0, result)

        with mock.patch.object(asyncio, "sleep", sleep):
            return run(*args)
