"""Which callers count as a task, for a user who is not root and so cannot look into every process."""

import json
import os
import subprocess
import sys

import pytest

SCRIPT = """
import ctypes, json, os, socket
from daglings.course.practice.access import is_from_a_task

PR_SET_DUMPABLE, NOBODY = 4, 65534
listener, found = socket.create_server(("127.0.0.1", 0)), {}

def become(user, dumpable):
    if os.getuid() == 0:
        os.setgid(user)
        os.setuid(user)
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, dumpable, 0, 0, 0)

def caller(user=NOBODY, dumpable=0, is_child=True):
    if child := os.fork():
        if not is_child:
            os.waitpid(child, 0)
        return listener.accept()[0]
    if is_child or not os.fork():
        become(user, dumpable)
        client = socket.socket()
        client.connect(listener.getsockname())
        client.recv(1)
    os._exit(0)

callers = {
    "a task": caller(dumpable=1),
    "a hidden task": caller(),
    "another program": caller(dumpable=1, is_child=False),
    "a hidden browser": caller(is_child=False),
}
if os.getuid() == 0:
    callers["another user"] = caller(user=NOBODY - 1, is_child=False)
become(NOBODY, 1)
for name, connection in callers.items():
    headers = [(b"sec-fetch-mode", b"no-cors")] if "browser" in name else []
    scope = {"client": connection.getpeername(), "server": connection.getsockname(), "headers": headers}
    found[name] = is_from_a_task(scope)
print(json.dumps(found))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Airflow hides its tasks only on Linux")
def test_a_task_that_airflow_has_hidden_is_recognised_and_nobody_else_is():
    expected = {"a task": True, "a hidden task": True, "another program": False, "a hidden browser": False}
    if os.getuid() == 0:
        expected["another user"] = False
    assert json.loads(subprocess.check_output([sys.executable, "-c", SCRIPT], timeout=60)) == expected
