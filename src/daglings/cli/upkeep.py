"""`doctor` and `stop`."""

from argparse import ArgumentParser, Namespace

from daglings import engine
from daglings.cli.terminal import Command, mention_cold_start, say
from daglings.engine.home import stop_servers


def doctor_command(parser: ArgumentParser) -> Command:
    return _doctor


def _doctor(options: Namespace) -> int:
    from daglings.health import examine

    mention_cold_start()
    healthy = True
    for name, passed, words in examine():
        say(f"{'✓' if passed else '✗'} {name}: {words}")
        healthy &= passed
    return 0 if healthy else 2


def stop_command(parser: ArgumentParser) -> Command:
    return _stop


def _stop(options: Namespace) -> int:
    if stop_servers():
        say("Airflow and its practice services have ended.")
    say("The engine has ended." if engine.stop() else "The engine was not running.")
    return 0
