"""The command line. Only the chosen command's module is imported, since start-up is most of its time.

A command is a function `NAME_command(parser)` that declares its arguments and returns the function to run.
"""

import argparse
import importlib
import os
import sys

from daglings.errors import DaglingsError, did_you_mean

COMMANDS = {
    "lab": ("setting_up", "Open JupyterLab at your next lesson"),
    "list": ("learning", "Show the exercises and your progress"),
    "check": ("checking", "Grade your answers"),
    "watch": ("checking", "Grade each answer as you save it"),
    "hint": ("learning", "Show the next hint"),
    "solution": ("learning", "Put the solution beside your answer"),
    "reset": ("learning", "Start an exercise again, keeping a backup"),
    "run": ("running", "Run any DAG file and explain what it did"),
    "airflow": ("serving", "Start a real scheduler and Airflow's web UI"),
    "init": ("setting_up", "Copy the course into a workspace"),
    "update": ("setting_up", "Bring in a newer course, keeping your edits"),
    "submit": ("handing_in", "Pack your answers into one zip"),
    "grade": ("teaching", "Grade a class, and write its feedback"),
    "gradescope": ("teaching", "Export an autograder for Gradescope"),
    "new": ("authoring", "Start an exercise of your own"),
    "handout": ("authoring", "Make a workspace for students, with no solutions"),
    "verify": ("authoring", "Prove a course's starters, solutions and variants"),
    "refresh": ("authoring", "Run a course's notebooks and store their outputs"),
    "mutate": ("mutating", "Measure graders against mutants of the solutions"),
    "doctor": ("upkeep", "Check the set-up"),
    "stop": ("upkeep", "End the engine"),
}


def main(arguments: list[str] | None = None) -> int:
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        status = _dispatch(name, rest)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except DaglingsError as error:
        print(f"daglings: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"daglings: {error}. Check the path, its permissions and the free space.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nInterrupted. Anything that was running has been ended.", file=sys.stderr)
        return 130


def _dispatch(name: str, arguments: list[str]) -> int:
    if name in ("-h", "--help", "help"):
        listing = "\n".join(f"  {command:<12}{summary}" for command, (_, summary) in COMMANDS.items())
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
    module, summary = COMMANDS[name]
    parser = argparse.ArgumentParser(prog=f"daglings {name}", description=f"{summary}.")
    command = getattr(importlib.import_module(f"daglings.cli.{module}"), f"{name}_command")(parser)
    status: int = command(parser.parse_args(arguments))
    return status
