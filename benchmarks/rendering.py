"""`render` and `lint` beside stock Airflow: `.venv/bin/python benchmarks/rendering.py [--quick]`.

Each line has the median time on the clock, and the CPU time of the command and the engine, and the most memory that
one process held. The last two are sampled four times a second, so they are rough for a short command.
"""

import argparse
import contextlib
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
from timing import AIRFLOW, DAGLINGS, scratch_folder, timed, use_stock_airflow

from daglings import engine
from daglings.engine.client import engine_pid

DAG = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("{name}", schedule="@daily", params={{"site": "weir"}}):
    for n in range({tasks}):
        BashOperator(task_id=f"t{{n}}", bash_command=f"echo {name} {{n}} " + "{{{{ params.site }}}} {{{{ ds }}}}")
"""
IMPORT = "import sys; from airflow.dag_processing.dagbag import DagBag; assert DagBag(sys.argv[1]).dags"


def write_dags(folder: Path, files: int, tasks: int) -> str:
    folder.mkdir(parents=True)
    for index in range(files):
        (folder / f"d{index}.py").write_text(DAG.format(name=f"d{index}", tasks=tasks))
    return str(folder)


def sample(command: subprocess.Popen[bytes], seen: dict[int, tuple[float, int]]) -> None:
    """Add the CPU time and the memory of the command's and the engine's processes."""
    for root in filter(None, (command.pid, engine_pid())):
        with contextlib.suppress(psutil.Error):
            for one in (process := psutil.Process(root), *process.children(recursive=True)):
                memory = max(one.memory_info().rss, seen.get(one.pid, (0, 0))[1])
                seen[one.pid] = sum(one.cpu_times()[:2]), memory


def measure(label: str, command: list[str], repeats: int, *, cold: bool = False) -> float:
    results = []
    for _ in range(repeats):
        if cold:
            engine.stop()
        # Lets the engine replace its spare workers.
        time.sleep(1)
        before: dict[int, tuple[float, int]] = {}
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            sample(process, before)
            seen = dict(before)
            waiting = threading.Thread(target=process.wait)
            waiting.start()
            while waiting.is_alive():
                sample(process, seen)
                waiting.join(0.25)
        elapsed = time.perf_counter() - started
        if process.returncode:
            raise SystemExit(f"This failed: {' '.join(command)}")
        cpu = sum(used - before.get(pid, (0, 0))[0] for pid, (used, _) in seen.items())
        results.append((elapsed, cpu, max(memory for _, memory in seen.values()) / 2**20))
    clock, cpu, memory = map(statistics.median, zip(*results, strict=True))
    print(f"{label:<46}{clock:8.2f} s{cpu:8.1f} s of CPU{memory:7.0f} MB", flush=True)
    return float(clock)


def compare(root: Path, repeats: int, sizes: list[int]) -> None:
    one = write_dags(root / "one/dags", 1, 50)
    use_stock_airflow(Path(one))
    timed(*AIRFLOW, "dags", "reserialize")
    render = [str(DAGLINGS), "render", f"{one}/d0.py"]
    # The first start builds a database that later ones keep.
    timed(*render)
    stock = measure(
        "airflow tasks render, 1 task", [*AIRFLOW, "tasks", "render", "d0", "t0", "2025-03-14"], repeats
    )
    cold = measure("daglings render, 50 tasks, cold", render, repeats, cold=True)
    warm = measure("daglings render, 50 tasks, warm", render, 3 * repeats)
    print(f"Warm, it is {stock / warm:.1f} times as fast. Cold, it takes {cold / stock:.2f} times as long.\n")
    for size in sizes:
        folder = write_dags(root / f"{size}/dags", size, 10)
        lint = measure(
            f"daglings lint, {size} files, warm",
            [str(DAGLINGS), "lint", folder],
            repeats if size <= 200 else 1,
        )
        if size == 200:
            cold = measure(
                "daglings lint, 200 files, cold", [str(DAGLINGS), "lint", folder], repeats, cold=True
            )
            stock = measure("DagBag, 200 files, cold", [sys.executable, "-c", IMPORT, folder], repeats)
            print(
                f"Against DagBag, it takes {lint / stock:.2f} times as long warm, and {cold / stock:.2f} cold."
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="measure each thing once")
    parser.add_argument(
        "--files", type=int, nargs="+", default=[200, 2000], help="the sizes of folder to lint"
    )
    options = parser.parse_args()
    with scratch_folder() as root:
        compare(root, 1 if options.quick else 3, options.files)


if __name__ == "__main__":
    main()
