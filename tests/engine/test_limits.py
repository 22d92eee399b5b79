"""DAGs that misbehave end in a clear message, and leave nothing behind."""

import time
import uuid

import psutil
import pytest

from daglings.engine import RunJob, limits, rendering
from daglings.errors import DaglingsError
from daglings.record import Request


def in_task(code):
    return f"@task\ndef bad():\n    {code}\nbad()"


@pytest.fixture
def sleeper():
    """A command that is easy to find, and which must be gone by the end of the test."""
    seconds = f"600.{uuid.uuid4().int % 10**9}"
    yield f"sleep {seconds}"
    deadline = time.monotonic() + 20
    while any(seconds in " ".join(one.info["cmdline"] or []) for one in psutil.process_iter(["cmdline"])):
        assert time.monotonic() < deadline, "a process was left behind"
        time.sleep(0.1)


def test_an_endless_loop_at_parse_time(run_body):
    run = run_body("while True: pass", timeout=1)
    assert (run.state, run.limit, run.error.line) == ("stopped", "time", 5)
    assert "after 1 seconds, while the file was being parsed" in run.error.message


def test_an_endless_loop_keeps_what_came_before(run_body):
    run = run_body(
        'BashOperator(task_id="first", bash_command="echo hi")\n' + in_task("while True: pass"), timeout=2
    )
    assert (run["first"].output, run.error.line) == (["hi"], 8)
    assert "in the task bad" in run.error.message


def test_a_loop_that_ignores_signals(run_body):
    run = run_body(
        "import signal\nsignal.signal(signal.SIGUSR1, signal.SIG_IGN)\nwhile True: pass", timeout=0.5
    )
    assert run.limit == "time"


def test_a_command_that_never_ends(run_body, sleeper):
    run = run_body(f'BashOperator(task_id="t", bash_command="{sleeper}")', timeout=1.5)
    assert (run.limit, run.error.line) == ("time", 5)


def test_os_exit(run_body, sleeper):
    run = run_body(in_task(f'os.system("setsid {sleeper} &"); os._exit(0)'))
    assert run.limit == "crash"
    assert "in the task bad. Look for os._exit()" in run.error.message


@pytest.mark.parametrize(("code", "words"), [("input()", "keyboard"), ("sys.exit(0)", "sys.exit()")])
def test_input_and_exit(run_body, code, words):
    assert words in run_body(code).error.message
    assert words in run_body(in_task(code))["bad"].error.message


def test_a_large_allocation(run_body):
    assert "2048 MB" in run_body(in_task("bytearray(3 * 2**30)"))["bad"].error.message


@pytest.mark.skipif(not psutil.LINUX, reason="Only Linux says which memory is shared")
def test_memory_that_forks_share_counts_once(run_body):
    code = "import multiprocessing; return len(multiprocessing.get_context('fork').Pool(12).map(time.sleep, [1.2] * 12))"
    run = run_body(in_task(code))
    assert (run.limit, run["bad"].result) == (None, 12)


def test_much_output_is_cut_short(run_body):
    task = run_body(in_task('print(("x" * 99 + "\\n") * 500_000); return 1'))["bad"]
    assert (task.state, task.result, len(task.output)) == ("success", 1, limits.KEPT_LINES + 1)
    assert "50,000,001 bytes" in task.output[-1]


def test_a_flood_of_output_is_stopped(run_body):
    assert run_body(in_task('while True: print("x" * 100_000)')).limit == "output"


@pytest.mark.parametrize("form", ["{} &", "setsid {} &", "nohup {} >/dev/null 2>&1 &"])
def test_a_background_process(run_body, sleeper, form):
    task = run_body(f'BashOperator(task_id="t", bash_command="{form.format(sleeper)} echo done")')["t"]
    assert (task.state, task.output) == ("success", ["done"])
    assert bool(task.notes) == ("/dev/null" not in form)


def test_ctrl_c_ends_the_run(dag_file, run_body, sleeper):
    text = dag_file(f'BashOperator(task_id="t", bash_command="{sleeper}")')

    def interrupt(event):
        time.sleep(1)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        RunJob(Request(dag_file="f.py", files={"f.py": text}, timeout=600)).result(interrupt)
    assert run_body("pass").state == "success"


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda dags: (dags / ".airflowignore").write_text("!\n"), "refuses a line of a .airflowignore"),
        (lambda dags: (dags / "loop").symlink_to("."), "Remove that link"),
    ],
)
def test_a_folder_that_airflow_cannot_list(tmp_path, spoil, words):
    spoil(tmp_path)
    with pytest.raises(DaglingsError, match=words) as refusal:
        rendering.python_files(Request(dag_file="", files={}, folder=str(tmp_path)))
    assert "Traceback" not in str(refusal.value)
