"""Puts an answer together from a student's files, as it would lie in a workspace."""

import contextlib
from pathlib import PurePath
from typing import NamedTuple

from daglings.classroom.file_names import original_name, slug
from daglings.classroom.pile import Pile
from daglings.classroom.uploads import Upload
from daglings.course import ANSWER_SUFFIXES, MAX_ANSWER_FILES, Exercise
from daglings.errors import DaglingsError
from daglings.files import MAX_TEXT_BYTES, decode


class Undecided(Exception):
    """Any mark would rest on a guess, so the instructor has to look."""


class Unreadable(Exception):
    """The student's file is not text, or is too large."""


class _Reading(NamedTuple):
    """The answer, if it is built around a certain file."""

    anchor: Upload
    sources: dict[str, Upload]
    files: dict[str, str]


def take_answer(pile: Pile, exercise: Exercise) -> dict[str, str]:
    """Its files; exactly the starter if that is untouched; or none. Raises Undecided or Unreadable."""
    starter, groups = pile.catalogue.starters[exercise.id], pile.candidates(exercise)
    # In some exercises only a script or a plugin has to change, and that may be all that is handed in.
    for anchors in groups or [pile.helpers(exercise)]:
        readings = [_read(pile, exercise, anchor) for anchor in anchors]
        # A loose extra file comes along in case it is imported, but may be somebody's misnamed answer.
        sources = (source for reading in readings for source in reading.sources.items())
        pile.used.update(one for name, one in sources if name in starter or pile.catalogue.home(one))
        if edited := [reading for reading in readings if not starter.items() <= reading.files.items()]:
            chosen = _choose(exercise, starter, edited)
            rivals = [main for group in groups for main in group if main is not chosen.anchor]
            pile.notes += [note for note in _liberties(exercise, chosen, rivals) if note not in pile.notes]
            return chosen.files
    if unread := pile.unread(exercise):
        raise Undecided(f"{unread[0]} {unread[0].problem}.")
    return starter if groups else {}


def _read(pile: Pile, exercise: Exercise, anchor: Upload) -> _Reading:
    starter, beside = pile.catalogue.starters[exercise.id], _beside(pile, exercise, anchor)
    sources = {exercise.main_file: anchor} if anchor in pile.mains else {}
    for name in starter:
        if name != exercise.main_file and (found := _stands_for(name, beside, starter)):
            sources[name] = found
    files = starter | {name: _text(upload) for name, upload in sources.items()}
    extras = {name: one for name, one in beside.items() if name not in files and one not in sources.values()}
    if len(files) + len(extras) > MAX_ANSWER_FILES:
        raise Undecided(f"Over {MAX_ANSWER_FILES} files lie beside {anchor}.")
    for name, upload in extras.items():
        # A stray binary file must not cost the mark.
        with contextlib.suppress(Unreadable):
            files[name], sources[name] = _text(upload), upload
    return _Reading(anchor, sources, files)


def _beside(pile: Pile, exercise: Exercise, anchor: Upload) -> dict[str, Upload]:
    """The files in and below the answer's folder that are not another answer, by relative name."""
    home = pile.catalogue.home(anchor)
    is_own_folder = bool(home) and slug(home[-1]) == exercise.id
    folder = home if is_own_folder and anchor not in pile.mains else anchor.parts[:-1]
    return {
        "/".join(upload.parts[len(folder) :]): upload
        for upload in sorted(pile.files, key=lambda upload: upload.attempt)
        if upload.parts[:-1][: len(folder)] == folder
        and PurePath(upload.name).suffix.lower() in ANSWER_SUFFIXES
        and (is_own_folder or upload not in pile.mains)
        and pile.catalogue.home(upload) == home
    }


def _stands_for(name: str, beside: dict[str, Upload], starter: dict[str, str]) -> Upload | None:
    """One of the starter's other files. An LMS drops its folder, and renames a second upload of it."""
    wanted, exact = original_name(PurePath(name).name), beside.get(name)
    copies = [one for key, one in beside.items() if key not in starter and original_name(one.name) == wanted]
    if exact and _text(exact) != starter[name]:
        copies = [one for one in copies if one.attempt > exact.attempt]
    latest = [one for one in copies if one.attempt == max(copy.attempt for copy in copies)]
    if len({_text(one) for one in latest}) > 1:
        raise Undecided(f"These differ, and any could be {name}: {', '.join(map(str, latest))}.")
    return latest[0] if latest else exact


def _choose(exercise: Exercise, starter: dict[str, str], readings: list[_Reading]) -> _Reading:
    # Where `check` would have graded one of them, the student has already chosen.
    in_place = [one for one in readings if one.anchor.parts[-2:] == (exercise.id, exercise.main_file)]
    first, *others = in_place or readings
    if any(other.files[name] != first.files[name] for other in others for name in starter):
        listing = ", ".join(str(one.anchor) for one in (first, *others))
        raise Undecided(f"These differ, and any could be the answer: {listing}.")
    return first


def _liberties(exercise: Exercise, reading: _Reading, rivals: list[Upload]) -> list[str]:
    chosen = reading.anchor
    notes = [
        f"Graded {chosen} and not {'the earlier ' * (rival.attempt < chosen.attempt)}{rival}."
        for rival in rivals
    ]
    for name in sorted(reading.files):
        if (upload := reading.sources.get(name)) is None:
            notes.append(f"{name} of {exercise.id} was not handed in, so the starter's was used.")
            continue
        if not f"/{upload}".endswith(f"/{name}"):
            notes.append(f"Took {upload} as {name}.")
        if "\ufffd" in upload.read(MAX_TEXT_BYTES).decode(errors="replace"):
            notes.append(f"{upload} was not in UTF-8, and was converted.")
    return notes


def _text(upload: Upload) -> str:
    try:
        content = upload.read(MAX_TEXT_BYTES)
    except DaglingsError as error:
        raise Undecided(str(error)) from error
    try:
        return decode(content, str(upload))
    except DaglingsError as error:
        raise Unreadable(str(error)) from error
