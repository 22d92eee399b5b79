SERVERS = """
def call(name, server_id):
    if name == {failing!r}:
        raise ConnectionError(f"The service refused the call to {{name}}")
    if server_id != {server_id!r}:
        raise ValueError(f"{{name}} got {{server_id!r}}, but the server's id is {server_id}.")


def start():
    call("start", {server_id!r})
    return {server_id!r}


def calculate(server_id):
    call("calculate", server_id)
    return {value!r}


def stop(server_id):
    call("stop", server_id)
    print("Stopped", server_id)
"""


def run_with(submission, failing=None, server_id="server-52", value=38.5, **inputs):
    module = SERVERS.format(failing=failing, server_id=server_id, value=value)
    return submission.run(files={"servers.py": module}, **inputs)


def test_server_is_used_and_then_stopped(submission, draw):
    """When nothing fails, the value is published, and the server is stopped after `calculate`."""
    server_id, value = f"server-{draw.word()}", draw.number(20, 90) + 0.25
    run = run_with(submission, server_id=server_id, value=value)
    assert f"The fund's value is {value}" in run["publish"].output
    assert f"Stopped {server_id}" in run["stop_server"].output
    assert "calculate" in run.waits_for("stop_server"), "These are the tasks that `stop_server` waits for."
    assert run.state == "success"


def test_stop_waits_until_the_work_has_ended(submission):
    """Airflow's scheduler does not start `stop_server` while `calculate` is running."""
    run = run_with(submission, other_dags=True)
    assert run["stop_server"].state == "success"
    at_once = run.most_tasks_at_once("calculate", "stop_server")
    assert at_once == 1, "This is how many of the two tasks ran at the same time."


def test_start_fails(submission):
    """When `start_server` fails, `stop_server` and `publish` do not run, and the run fails."""
    run = run_with(submission, failing="start")
    assert run["start_server"].state == "failed"
    assert [name for name in ("stop_server", "publish") if run[name].tries] == [], "These tasks ran."
    assert run.state == "failed"


def test_calculate_fails(submission):
    """When `calculate` fails, the server is stopped, nothing is published, and the run fails."""
    run = run_with(submission, failing="calculate")
    assert run["calculate"].state == "failed"
    assert "Stopped server-52" in run["stop_server"].output
    assert run["publish"].tries == 0, "This is how many times `publish` ran."
    assert run.state == "failed"


def test_stop_fails(submission):
    """When `stop_server` fails, the value is still published, and the run fails."""
    run = run_with(submission, failing="stop")
    assert run["stop_server"].state == "failed", "This is the state of `stop_server`."
    assert "The fund's value is 38.5" in run["publish"].output
    assert run.state == "failed", "This is the state of the run."
