"""What has changed since the last grading: marks that moved, and edits to sheets that a grading overwrites."""

from daglings.classroom.marks import MARKS_FILE, TOTAL, ClassMarks, OpenCase, points
from daglings.classroom.results_folder import SHEETS, PublishedRow, ResultsFolder
from daglings.classroom.sheets import as_number, parse_sheet
from daglings.errors import DaglingsError
from daglings.files import read_text

_LISTED_ROWS = 5


def moved_marks(graded: ClassMarks, last_rows: list[PublishedRow]) -> list[str]:
    """A line for each student whose marks differ from the last grading's."""
    earlier = {row.lms_id or row.student: row for row in last_rows}
    lines = []
    for row in graded.rows:
        if not (last := earlier.get(row.who.lms_id or row.student)):
            continue
        results = {result["id"]: result for result in last.results}
        moves = [_move(TOTAL, last.score, row.score)]
        for mark in row.marks:
            if before := results.get(name := mark.result.id):
                moves.append(_move(name, before["score"], mark.score))
                is_overruled = any(one and one.mark is not None for one in (mark.by_hand, row.by_hand))
                graded_move = _move(name, before.get("graded_score", before["score"]), mark.graded_score)
                if is_overruled and graded_move:
                    moves.append(f"the grader's {graded_move}, but your mark in {MARKS_FILE} still counts")
        by_hand = {name: one.get("by_hand") for name, one in results.items()} | {TOTAL: last.by_hand}
        gone = (name for name, given in by_hand.items() if given and name not in row.hand_marks)
        moves += [f"your row for {name} is no longer in {MARKS_FILE}" for name in gone]
        if moves := list(filter(None, moves)):
            lines.append(f"{row.student}: {'; '.join(moves)}.")
    return lines


def _move(name: str, before: float | None, after: float | None) -> str:
    old, new = ("no mark" if score is None else points(score) for score in (before, after))
    return "" if old == new else f"{name} {old} → {new}"


def overwritten_edits(folder: ResultsFolder) -> list[OpenCase]:
    """A case for each sheet in which a cell was changed. Saving it in a spreadsheet changes none."""
    cases = []
    for name in SHEETS:
        if copy := folder.as_written(name):
            ours = set(map(_values, _rows(read_text(copy))))
            try:
                edited = [row[0] for row in _rows(read_text(folder.path / name)) if _values(row) not in ours]
            except DaglingsError:
                edited = ["all"]
            if edited:
                rows = ", ".join(edited[:_LISTED_ROWS]) + " and others" * (len(edited) > _LISTED_ROWS)
                cause = f"It was edited, in these rows: {rows}. Each grading writes it again, so the edits do not count."
                remedy = f"Make them in {MARKS_FILE}, and grade again. Your version is {folder.next_archive / name}."
                cases.append(OpenCase(name, cause, remedy))
    return cases


def _rows(text: str) -> list[list[str]]:
    return parse_sheet(text, lambda row: len(row) >= 4) or [[text[:20]]]


def _values(row: list[str]) -> tuple[object, ...]:
    """Without what a spreadsheet changes by itself: how numbers and letters beyond ASCII are written."""
    cells = [as_number(cell) if as_number(cell) is not None else _letters(cell) for cell in row]
    return tuple((at, cell) for at, cell in enumerate(cells) if cell != "")


def _letters(cell: str) -> str:
    return "".join(letter for letter in cell if letter.isascii() and letter.isalnum())
