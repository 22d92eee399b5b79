"""`daglings list`."""

from argparse import ArgumentParser, Namespace

from daglings.cli.options import current_workspace
from daglings.cli.terminal import say, say_json
from daglings.display.labels import state_label
from daglings.display.progress import section_rows, tally


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print only JSON")


def main(options: Namespace) -> int:
    workspace = current_workspace()
    course, standings = workspace.course, workspace.standings()
    if options.json:
        say_json(
            [
                {"id": name, "lesson": one.lesson_number, "title": one.title(), "path": one.path.as_posix()}
                | {"status": standings[name].status, "stale": standings[name].stale}
                | {"optional": one.is_optional, "project": bool(one.project)}
                for name, one in course.exercises.items()
            ]
        )
        return 0
    width, path = max(map(len, course.exercises), default=0), workspace.main_path(standings)
    for row in section_rows(path):
        say(f"{row.number}. " * bool(row.number) + row.section.title + _remarks(row.remark))
        for one in row.exercises:
            state = standings[one.id].state
            words = "" if state in ("passed", "not_started") else state_label(state).words
            remarks = _remarks("optional" * one.is_optional, words)
            say(f"  {state_label(state).sign} {one.id:<{width}}  {one.title()}{remarks}")
    upcoming = path.next_exercise()
    counts = tally(course.exercises.values(), path.passed).words()
    say(f"\n{counts}." + (f" Next: {upcoming.id}" if upcoming else ""))
    missing = (one for one in course.exercises.values() if standings[one.id].status == "missing")
    if any(map(workspace.is_new, missing)):
        say("The course has new exercises. `daglings update` adds them, and keeps your edits.")
    return 0


def _remarks(*remarks: str) -> str:
    return f" ({', '.join(filter(None, remarks))})" if any(remarks) else ""
