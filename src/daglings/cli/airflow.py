"""`daglings airflow`."""

import contextlib
import os
import signal
import time
from argparse import ArgumentParser, Namespace

from daglings import server
from daglings.cli.options import current_workspace
from daglings.cli.terminal import say
from daglings.course.practice import mail
from daglings.engine import processes
from daglings.engine.home import stoppable


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=int, metavar="N", help=f"for the web UI; by default, {server.USUAL_PORT} if it is free"
    )


def main(options: Namespace) -> int:
    workspace = current_workspace()
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    processes.adopt_orphans()
    say("Starting a scheduler, a DAG processor, a triggerer and the web UI. This takes about half a minute.")
    try:
        with (
            contextlib.suppress(KeyboardInterrupt),
            stoppable(),
            server.running(workspace, options.port) as airflow,
        ):
            rows = {"Airflow": airflow.address, "Username": airflow.user, "Password": airflow.password}
            rows |= {f"{name.title()} service": address for name, address in airflow.services.items()}
            rows["Your DAGs' files"] = os.path.relpath(airflow.data_folder)
            rows["Their mail"] = os.path.relpath(airflow.data_folder / mail.MAILBOX)
            say("\n" + "\n".join(f"  {label:<18}{value}" for label, value in rows.items()))
            say("\nDAGs start paused; triggering one in the web UI can unpause it. Ctrl-C ends everything.")
            while True:
                airflow.check_alive()
                time.sleep(1)
    finally:
        processes.end_children()
    say("Airflow has ended.")
    return 0
