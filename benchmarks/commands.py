"""Times whole commands, each beside its counterpart in plain Airflow. Every file has just changed.

    .venv/bin/python benchmarks/commands.py [run] [check] [commands] [notebooks] [soak]

Use an idle machine. Memory and open files need Linux.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from daglings import engine
from daglings.authoring.outputs import execute
from daglings.course import Course
from daglings.engine.client import engine_pid
from daglings.engine.home import engine_home
from daglings.engine.processes import family
from daglings.record import Request
from daglings.workspace.copies import hand_out

COURSE = Course.bundled()
DAGLINGS = COURSE.root / "daglings"
REPEATS = 5
# A person does not press Enter again within this time, and the engine uses it to ready a spare worker.
PAUSE = 0.3

CHAIN = """
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, chain

with DAG("chain", params={"file": "a.csv"}) as dag:
    chain(*(BashOperator(task_id=f"t{n}", bash_command="echo {{ params.file }} {{ ds }}") for n in range(%d)))
"""
PLAIN_GRADER = """
import runpy, pytest

@pytest.mark.parametrize("file", ["tides.csv", "prices.csv"])
def test_it(file):
    run = runpy.run_path("dags/chain.py")["dag"].test(run_conf={"file": file})
    assert run.get_task_instance("t0").xcom_pull(task_ids="t0").startswith(file)
"""


def timed(*command: object, changed: Path | None = None, repeats: int = REPEATS, cold: bool = False) -> float:
    """The median time of a command that succeeds."""
    seconds = []
    for _ in range(repeats):
        if changed:
            changed.write_text(f"{changed.read_text()}# {uuid.uuid4()}\n")
        if cold:
            engine.stop()
        time.sleep(PAUSE)
        start = time.perf_counter()
        subprocess.run([str(part) for part in command], capture_output=True, check=True)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def plain_airflow(tasks: int) -> Path:
    """A DAG folder with one file, and a migrated database."""
    file = Path("plain/dags/chain.py").absolute()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(CHAIN % tasks)
    os.environ.update(AIRFLOW_HOME=str(file.parents[1]), AIRFLOW__CORE__LOAD_EXAMPLES="False")
    if not Path("plain/airflow.db").exists():
        timed(sys.executable, "-m", "airflow", "db", "migrate", repeats=1)
    return file


def run() -> None:
    print("| Tasks | `airflow dags test` | Warm `daglings run` | Times faster |\n|---|---|---|---|")
    for tasks in (1, 3, 10, 100):
        file = plain_airflow(tasks)
        repeats = 1 if tasks == 100 else 3
        theirs = timed(
            sys.executable, "-m", "airflow", "dags", "test", "chain", changed=file, repeats=repeats
        )
        ours = timed(DAGLINGS, "run", file, changed=file, repeats=2 * repeats + 1)
        print(f"| {tasks} | {theirs:.1f} s | {ours:.2f} s | {theirs / ours:.1f} |")


def check() -> None:
    file = plain_airflow(1)
    Path("plain/test_plain.py").write_text(PLAIN_GRADER.replace("dags/chain.py", str(file)))
    plain = timed(
        sys.executable, "-m", "pytest", "--disable-plugin-autoload", "plain/test_plain.py", repeats=3
    )
    seconds = {}
    for name, exercise in COURSE.exercises.items():
        shutil.copytree(exercise.solution_folder, exercise.path, dirs_exist_ok=True)
        seconds[name] = timed(DAGLINGS, "check", name, changed=exercise.path / exercise.main_file, repeats=1)
    median = statistics.median_low(seconds.values())
    middle = COURSE.exercises[next(name for name in seconds if seconds[name] == median)]
    same = timed(sys.executable, "-m", "pytest", "-pno:cacheprovider", middle.grader, repeats=3, cold=True)
    print(
        f"Warm check of {len(seconds)} exercises: median {median:.2f} s ({middle.id}), least {min(seconds.values()):.2f} s"
    )
    print(
        f"A plain pytest grader, with two dag.test() runs of one task: {plain:.1f} s, {plain / median:.1f} times that"
    )
    print(
        f"The median exercise's own grader under pytest, from cold: {same:.1f} s, {same / median:.1f} times that"
    )
    for name in sorted(seconds, key=seconds.__getitem__, reverse=True)[:20]:
        print(f"  {name}: {seconds[name]:.1f} s, {seconds[name] / median:.1f} times the median")


def commands() -> None:
    name = next(iter(COURSE.exercises))
    quick = [
        ["list"],
        ["hint", name],
        ["solution", name],
        ["reset", name],
        ["update"],
        ["init", "."],
        ["doctor"],
    ]
    for command in [*quick, ["verify", name]]:
        print(f"{command[0]}: {timed(DAGLINGS, *command, repeats=3):.2f} s")
    print(f"run, from cold: {timed(DAGLINGS, 'run', 'dags/file_reader.py', repeats=3, cold=True):.1f} s")
    timed(DAGLINGS, "doctor", repeats=1)
    print(f"The idle engine: {footprint()}")


def notebooks() -> None:
    hand_out(COURSE, fresh := Path("fresh").absolute())
    for path in sorted(fresh.glob("notebooks/*.ipynb")):
        start = time.perf_counter()
        execute(path, fresh)
        print(f"{path.stem}: {time.perf_counter() - start:.1f} s")


def soak() -> None:
    def one(_: int) -> str:
        return engine.run(
            Request(dag_file="f.py", files={"f.py": f"{CHAIN % 1}# {uuid.uuid4()}"}, confined=True)
        ).state

    with ThreadPoolExecutor(3) as pool:
        for total, count in ((100, 100), (1000, 900)):
            assert set(pool.map(one, range(count))) == {"success"}
            print(f"After {total} runs: {footprint()}")


def footprint() -> str:
    time.sleep(3)
    processes = family(psutil.Process(engine_pid()))
    memory = sum(process.memory_full_info().pss for process in processes) / 2**20
    files = sum(process.num_fds() for process in processes)
    disk = sum(path.lstat().st_size for path in engine_home().rglob("*")) / 2**20
    return f"{len(processes)} processes, {memory:.0f} MB of memory, {files} open files, {disk:.1f} MB of disk"


def main() -> None:
    parts: dict[str, Callable[[], None]] = {
        part.__name__: part for part in (run, check, commands, notebooks, soak)
    }
    # Not $TMPDIR, since the engine's socket needs a short path.
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        os.environ["DAGLINGS_ENGINE_HOME"] = f"{scratch}/engine"
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        hand_out(COURSE, Path(scratch, "work"))
        os.chdir(Path(scratch, "work"))
        try:
            timed(DAGLINGS, "doctor", repeats=1)
            for name in sys.argv[1:] or parts:
                print(f"\n## {name}\n")
                parts[name]()
        finally:
            engine.stop()


if __name__ == "__main__":
    main()
