"""How soon a new render arrives once the engine is asked, after each kind of change in the playground.

Run it on an idle machine: .venv/bin/python benchmarks/playground.py
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from datetime import timedelta

from msgspec.structs import replace

from daglings.engine import standby
from daglings.engine.templates import Template, render
from daglings.record import COURSE_DATE, Inputs

TARGET_MS = 50

USUAL = Template(text="cat {{ params.name | upper }}_{{ params.n }}_{{ ds }}", params={"name": "a", "n": 0})

# For each number, a template that has not been rendered before, and what must come back for it.
CHANGES: dict[str, Callable[[int], tuple[Template, str]]] = {
    "template": lambda n: (replace(USUAL, text=f"{USUAL.text} #{n}"), f"cat A_0_2025-03-14 #{n}"),
    "params": lambda n: (replace(USUAL, params={"name": "a", "n": n}), f"cat A_{n}_2025-03-14"),
    "conf": lambda n: (replace(USUAL, inputs=Inputs(conf={"n": n})), f"cat A_{n}_2025-03-14"),
    "date": lambda n: (
        replace(USUAL, inputs=Inputs(date=COURSE_DATE + timedelta(n))),
        f"cat A_0_{COURSE_DATE + timedelta(n):%Y-%m-%d}",
    ),
    "variables": lambda n: (Template(text="{{ var.value.n }}", inputs=Inputs(variables={"n": n})), str(n)),
    "native": lambda n: (Template(text=f"{{{{ [{n}] }}}}", native=True), f"[{n}]"),
    "a mistake": lambda n: (Template(text=f"{{{{ ds_nodash{n} }}}}"), "Did you mean ds_nodash?"),
}


def milliseconds(template: Template, expected: str) -> float:
    start = time.perf_counter()
    rendered = render(template)
    elapsed = 1000 * (time.perf_counter() - start)
    if expected not in (rendered.shown, rendered.advice):
        sys.exit(f"Expected {expected!r}, and got {rendered}")
    return elapsed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--renders", type=int, default=200, help="for each kind of change, at least 2")
    renders = max(2, parser.parse_args().renders)
    render(USUAL)
    standby.end_idle_runs()
    print(
        f"First render, which starts a run on a warm engine: {milliseconds(*CHANGES['template'](0)):.0f} ms\n"
    )
    print(f"{'changed':<10} {'median':>8} {'95%':>8} {'worst':>8}  (ms, {renders} renders each)")
    slow = []
    for name, change in CHANGES.items():
        times = [milliseconds(*change(number)) for number in range(1, renders + 1)]
        most = statistics.quantiles(times, n=20, method="inclusive")[-1]
        print(f"{name:<10} {statistics.median(times):8.1f} {most:8.1f} {max(times):8.1f}")
        slow += [name] if most > TARGET_MS else []
    print(f"\n95% within {TARGET_MS} ms: {'missed for ' + ', '.join(slow) if slow else 'met'}")
    return 1 if slow else 0


if __name__ == "__main__":
    sys.exit(main())
