"""Times whole commands, each beside its counterpart in stock Airflow. Every file has just changed.

    .venv/bin/python benchmarks/commands.py [run] [size] [check] [no_forks] [modes] [commands] [notebooks] [soak]

Use an idle machine. Memory and open files need Linux.
"""

import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from unittest import mock

from timing import (
    AIRFLOW,
    CHAIN,
    COURSE,
    DAGLINGS,
    PAUSE,
    change,
    engine_processes,
    megabytes,
    plain_grader,
    scratch_folder,
    timed,
    use_stock_airflow,
)

from daglings import engine, grading
from daglings.authoring.notebooks import execute
from daglings.classroom.sample import generate_class
from daglings.course import Exercise
from daglings.course.copies import hand_out
from daglings.engine.home import engine_home
from daglings.record import Request

EXERCISE = COURSE.exercise("announce_file")
# The engine was not tuned to these. They come with Airflow, and each file has its DAG's name.
EXAMPLES = ("tutorial_taskflow_api", "example_task_group", "example_complex")
EDITING_SECONDS = 30
READING_SECONDS = 4

MAPPED = """
from airflow.sdk import DAG, task

with DAG("mapped"):
    numbers = task(lambda: list(range(%d - 2)), task_id="numbers")()
    doubled = task(lambda number: 2 * number, task_id="double").expand(number=numbers)
    task(lambda values: sum(values), task_id="total")(doubled)
"""


def dag_file(source: str) -> Path:
    """The only file in its DAG folder."""
    file = Path("../own/dags/timed.py").resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(source)
    return file


def solve(exercise: Exercise) -> Path:
    shutil.copytree(exercise.solution_folder, exercise.path, dirs_exist_ok=True)
    return exercise.path / exercise.main_file


def plain_check() -> float:
    return statistics.median(plain_grader(solve(EXERCISE).parent) for _ in range(3))


def run() -> None:
    examples = Path(str(distribution("apache-airflow-core").locate_file("airflow/example_dags")))
    cases = [("A chain of 3", "chain", CHAIN % 3, 3), ("A chain of 100", "chain", CHAIN % 100, 3)]
    cases += [(name, name, (examples / f"{name}.py").read_text(), 1) for name in EXAMPLES]
    print("| DAG | `airflow dags test` | Warm `daglings run` | Times faster |\n|---|---|---|---|")
    for label, dag_id, source, repeats in cases:
        file = dag_file(source)
        use_stock_airflow(file.parent)
        theirs = timed(*AIRFLOW, "dags", "test", dag_id, changed=file, repeats=repeats)
        ours = timed(DAGLINGS, "run", file, changed=file, repeats=2 * repeats + 1)
        print(f"| {label} | {theirs:.1f} s | {ours:.3f} s | {theirs / ours:.1f} |")


def size() -> None:
    print("| Shape | 30 tasks | 300 tasks | Times as long |\n|---|---|---|---|")
    for shape, source in {"A chain": CHAIN, "Mapped": MAPPED}.items():
        small = timed(DAGLINGS, "run", dag_file(source % 30), repeats=3)
        large = timed(DAGLINGS, "run", dag_file(source % 300))
        print(f"| {shape} | {small:.1f} s | {large:.1f} s | {large / small:.1f} |")


def check() -> None:
    plain = plain_check()
    seconds = {
        name: timed(DAGLINGS, "check", name, changed=solve(one)) for name, one in COURSE.exercises.items()
    }
    median = statistics.median(seconds.values())
    print(
        f"The median of {len(seconds)} checks: {median:.3f} s, {plain / median:.1f} times faster than {plain:.1f} s"
    )
    for name in sorted(seconds, key=seconds.__getitem__, reverse=True)[:12]:
        print(f"  {name}: {seconds[name]:.1f} s, {seconds[name] / median:.1f} times the median")


@contextlib.contextmanager
def without_forks() -> Iterator[None]:
    """The mode that macOS gets."""
    engine.stop()
    with mock.patch.dict(os.environ, DAGLINGS_ENGINE_MODE="fresh"):
        grading.warm_up()
        yield
    engine.stop()


def until_quiet() -> float:
    """Wait until the engine uses no CPU, or for the time of an edit. Returns the seconds waited."""
    start, before = time.perf_counter(), None
    while time.perf_counter() - start < EDITING_SECONDS:
        now = [one.cpu_times()[:2] for one in engine_processes()]
        if now == before:
            break
        before = now
        time.sleep(1.5)
    return time.perf_counter() - start


def no_forks() -> None:
    plain, pauses, seconds = plain_check(), [], []
    with without_forks():
        for name, exercise in list(COURSE.exercises.items())[::9]:
            pauses.append(until_quiet())
            seconds.append(timed(DAGLINGS, "check", name, changed=solve(exercise), pause=0))
        until_quiet()
        print(f"The idle engine: {footprint()}")
        file = dag_file(CHAIN % 3)
        cell = timed(DAGLINGS, "run", file, changed=file, repeats=10, pause=READING_SECONDS)
    median = statistics.median(seconds)
    print(f"Pauses: {pauses[0]:.0f} s from cold, then a median of {statistics.median(pauses[1:]):.0f} s")
    print(f"Checks: {', '.join(f'{one:.2f}' for one in sorted(seconds))} s")
    print(f"The median check: {median:.2f} s, {plain / median:.1f} times faster than {plain:.1f} s")
    print(f"A run every {READING_SECONDS} s: a median of {cell:.2f} s")


def save_while_watching() -> float:
    """From saving an answer until `watch` prints its verdict."""
    answer = solve(EXERCISE)
    with subprocess.Popen([DAGLINGS, "watch"], stdout=subprocess.PIPE, text=True) as watching:
        assert watching.stdout
        watching.stdout.readline()
        time.sleep(PAUSE)
        start = time.perf_counter()
        change(answer)
        next(line for line in watching.stdout if "3 of 3" in line)
        watching.terminate()
        return time.perf_counter() - start


def run_notebook(path: Path) -> float:
    start = time.perf_counter()
    execute(path, path.parents[1])
    return time.perf_counter() - start


def modes() -> None:
    """Each way of using the engine: from cold, warm, and without forks."""
    file, answer, name = dag_file(CHAIN % 3), solve(EXERCISE), EXERCISE.id
    generate_class(Path("../class"), [EXERCISE], 5, all_different=True)
    timings: dict[str, Callable[[], float]] = {
        **{one: partial(timed, DAGLINGS, one, file, changed=file) for one in ("run", "render", "lint")},
        "check": partial(timed, DAGLINGS, "check", name, changed=answer),
        "watch": save_while_watching,
        "pytest": partial(timed, sys.executable, "-m", "pytest", "-pno:cacheprovider", EXERCISE.grader),
        "doctor": partial(timed, DAGLINGS, "doctor"),
        **{one: partial(timed, DAGLINGS, one, name) for one in ("verify", "mutate")},
        "grade": lambda: timed(
            DAGLINGS, "grade", "../class", f"--out=../{uuid.uuid4()}", f"--exercise={name}", "--unconfined"
        ),
        "lesson 3": partial(run_notebook, next(Path("notebooks").absolute().glob("03*.ipynb"))),
    }
    rows = {}
    for label, timing in timings.items():
        engine.stop()
        rows[label] = [timing(), timing()]
    with without_forks():
        for label, timing in timings.items():
            until_quiet()
            rows[label].append(timing())
    print("| | Cold | Warm | Without forks |\n|---|---|---|---|")
    for label, seconds in rows.items():
        print(f"| {label} | {' | '.join(f'{one:.2f} s' for one in seconds)} |")


def commands() -> None:
    """The others."""
    name = EXERCISE.id
    for command in ("list", f"hint {name}", f"solution {name}", f"reset {name}", "update", "init ."):
        print(f"{command}: {timed(DAGLINGS, *command.split(), repeats=3, pause=0):.2f} s")
    solve(EXERCISE)
    timed(DAGLINGS, "doctor")
    for command in (
        "submit",
        "new late --course ../new",
        "handout ../given --course ../new",
        f"gradescope ../a.zip --exercise {name}",
    ):
        print(f"{command}: {timed(DAGLINGS, *command.split()):.2f} s")
    with contextlib.chdir("../new"):
        print(f"starters: {timed(DAGLINGS, 'starters'):.2f} s")
    print(f"stop: {timed(DAGLINGS, 'stop'):.2f} s")
    for command in ("lab . --no-browser --port 0", "airflow"):
        engine.stop()
        start = time.perf_counter()
        with subprocess.Popen([DAGLINGS, *command.split()], stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout
            next(line for line in server.stdout if "http://" in line)
            print(f"{command}, from cold until it prints its address: {time.perf_counter() - start:.1f} s")
            server.terminate()
            server.communicate()


def notebooks() -> None:
    hand_out(COURSE, fresh := Path("../fresh").resolve())
    timed(DAGLINGS, "doctor")
    for path in sorted(fresh.glob("notebooks/*.ipynb")):
        print(f"{path.stem}: {run_notebook(path):.1f} s")


def soak() -> None:
    def one(_: int) -> str:
        files = {"f.py": f"{CHAIN % 1}# {uuid.uuid4()}"}
        return engine.run(Request(dag_file="f.py", files=files, confined=True)).state

    with ThreadPoolExecutor(3) as pool:
        for total, count in ((100, 100), (1000, 900)):
            assert set(pool.map(one, range(count))) == {"success"}
            print(f"After {total} runs: {footprint()}")


def footprint() -> str:
    time.sleep(3)
    processes = engine_processes()
    files = sum(process.num_fds() for process in processes)
    disk = sum(path.lstat().st_size for path in engine_home().rglob("*")) / 2**20
    return f"{len(processes)} processes, {megabytes(processes):.0f} MB, {files} open files, {disk:.1f} MB of disk"


def main() -> None:
    parts = {part.__name__: part for part in (run, size, check, no_forks, modes, commands, notebooks, soak)}
    with scratch_folder() as scratch:
        hand_out(COURSE, scratch / "work")
        os.chdir(scratch / "work")
        for name in sys.argv[1:] or parts:
            timed(DAGLINGS, "doctor")
            print(f"\n## {name}\n", flush=True)
            parts[name]()


if __name__ == "__main__":
    main()
