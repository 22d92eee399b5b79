"""`daglings mutate`."""

from argparse import ArgumentParser, Namespace

from daglings.authoring.mutation import EQUIVALENTS_FILE, measure
from daglings.cli.options import add_course_option, add_exercises_argument, chosen_course
from daglings.cli.terminal import say


def add_arguments(parser: ArgumentParser) -> None:
    add_exercises_argument(parser)
    add_course_option(parser)


def main(options: Namespace) -> int:
    caught = equivalent = missed = stale = 0
    for found in measure(chosen_course(options).select_or_all(options.ids)):
        sign = "✗" if found.missed or found.stale else "✓"
        say(f"{sign} {found.exercise.id} · {found.caught} caught · {found.equivalent} equivalent")
        for mutant in found.missed:
            say(f"    missed, line {mutant.line}: {mutant.label}")
        for label in found.stale:
            say(f"    no longer equivalent: {label}")
        caught, equivalent = caught + found.caught, equivalent + found.equivalent
        missed, stale = missed + len(found.missed), stale + len(found.stale)
    say(f"\nCaught {caught} of {caught + missed} mutants. Another {equivalent} are recorded as equivalent.")
    if missed:
        say(
            f"Strengthen the grader, or give the reason why a mutant is right in the lesson's {EQUIVALENTS_FILE}."
        )
    return int(missed + stale > 0)
