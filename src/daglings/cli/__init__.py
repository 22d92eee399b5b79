"""The command line. Only the chosen command's module is imported, since start-up is most of its time.

A command is a module with the command's name. It has `main(options)`, which returns the exit code, and
`add_arguments(parser)` if it takes any.
"""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from daglings.errors import DaglingsError, did_you_mean

COMMANDS = {
    "lab": "Open JupyterLab where you were",
    "list": "Show the exercises and your progress",
    "check": "Grade your answers",
    "watch": "Grade each answer as you save it",
    "hint": "Show the next hint",
    "solution": "Put the solution beside your answer",
    "reset": "Start an exercise again, keeping a backup",
    "run": "Run any DAG file and explain what it did",
    "render": "Show the rendered fields of a DAG file's tasks, and execute none",
    "lint": "Find the mistakes in a folder of DAG files, and execute no task",
    "airflow": "Start a real scheduler and Airflow's web UI",
    "init": "Copy the course into a workspace",
    "update": "Get the newer course, and keep your edits",
    "submit": "Pack your answers into one zip",
    "grade": "Grade a class, and write its feedback",
    "gradescope": "Export an autograder for Gradescope",
    "new": "Start an exercise of your own",
    "handout": "Make a workspace for students, with no solutions",
    "starters": "Record a course's starters, for learners who work in a clone",
    "verify": "Prove a course's starters, solutions and variants",
    "refresh": "Run a course's notebooks and store their outputs",
    "mutate": "Measure graders against mutants of the solutions",
    "doctor": "Check the set-up",
    "stop": "End the engine, and the Airflow that `daglings airflow` started",
}


def main(arguments: Sequence[str] | None = None) -> int:
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    status = 0
    try:
        status = _dispatch(name, rest)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader, such as `head`, has closed the pipe. A command that got to its end keeps its exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return status
    except DaglingsError as error:
        print(f"daglings: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"daglings: {error}. Check the path, its permissions and the free space.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nInterrupted. Anything that was running has been ended.", file=sys.stderr)
        return 130


def _dispatch(name: str, arguments: Sequence[str]) -> int:
    if name in ("-h", "--help", "help"):
        listing = "\n".join(f"  {command:<12}{summary}" for command, summary in COMMANDS.items())
        print(
            f"usage: daglings COMMAND [--help]\n\nA course on Airflow 3. Start with `daglings lab`.\n\n{listing}"
        )
        return 0
    if name == "--version":
        from importlib.metadata import version

        print(f"daglings {version('daglings')}")
        return 0
    if name not in COMMANDS:
        raise DaglingsError(
            f"There is no command called {name}.{did_you_mean(name, COMMANDS)} Try `daglings --help`."
        )
    command = importlib.import_module(f"daglings.cli.{name}")
    parser = argparse.ArgumentParser(prog=f"daglings {name}", description=f"{COMMANDS[name]}.")
    if hasattr(command, "add_arguments"):
        command.add_arguments(parser)
    status: int = command.main(parser.parse_args(arguments))
    return status
