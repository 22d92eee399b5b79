"""Puts an answer together from a student's files, as it would lie in a workspace."""

import contextlib
from pathlib import PurePath
from typing import NamedTuple

from daglings.classroom.course_index import original_name, slug
from daglings.classroom.matching import SortedUploads
from daglings.classroom.uploads import Upload, latest
from daglings.course import MAX_ANSWER_FILES, Exercise, is_answer_file
from daglings.errors import DaglingsError
from daglings.files import MAX_TEXT_BYTES


class Candidate(NamedTuple):
    """A possible answer, built around one file. The starter's files stand in for any that are missing."""

    anchor: Upload
    sources: dict[str, Upload]
    files: dict[str, str]

    def notes(self, exercise: Exercise) -> list[str]:
        """What was renamed, converted or filled in."""
        notes = []
        for name in sorted(self.files):
            if (upload := self.sources.get(name)) is None:
                notes.append(f"{name} of {exercise.id} was not handed in, so the starter's was used.")
                continue
            if not f"/{upload}".endswith(f"/{name}"):
                notes.append(f"Took {upload} as {name}.")
            if "\ufffd" in upload.read(MAX_TEXT_BYTES).decode(errors="replace"):
                notes.append(f"{upload} was not in UTF-8, and was converted.")
        return notes


def assemble(uploads: SortedUploads, exercise: Exercise, anchor: Upload) -> Candidate:
    """Raises DaglingsError if a file of the answer cannot be read, or is there in two versions."""
    starter, home = uploads.index.starters[exercise.id], uploads.index.home(anchor)
    is_own_folder, is_main = bool(home) and slug(home[-1]) == exercise.id, uploads.is_main(anchor)
    folder = home if is_own_folder and not is_main else anchor.parts[:-1]
    nearby = [
        upload
        for upload in sorted(uploads.files, key=lambda upload: upload.attempt)
        if upload.parts[:-1][: len(folder)] == folder
        and is_answer_file(PurePath(*upload.parts[:-1], original_name(upload.name)))
        and uploads.index.home(upload) == home
        and (upload.attempt == anchor.attempt if is_own_folder else not uploads.is_main(upload))
    ]
    beside = {"/".join(upload.parts[len(folder) :]): upload for upload in nearby}
    sources = {exercise.main_file: anchor} if is_main else {}
    for name in starter:
        if name != exercise.main_file and (found := _stands_for(name, beside, starter)):
            sources[name] = found
    files = starter | {name: upload.text() for name, upload in sources.items()}
    extras = {name: one for name, one in beside.items() if name not in files and one not in sources.values()}
    # Outside the exercise's own folder, a file belongs to the answer only if the answer names it.
    while wanted := [name for name in extras if is_own_folder or _is_named_in(files, name)]:
        if len(files) + len(wanted) > MAX_ANSWER_FILES:
            raise DaglingsError(f"Over {MAX_ANSWER_FILES} files lie beside {anchor}.")
        for name in wanted:
            upload = extras.pop(name)
            # A stray binary file must not cost the mark.
            with contextlib.suppress(DaglingsError):
                files[name], sources[name] = upload.text(), upload
    return Candidate(anchor, sources, files)


def _is_named_in(files: dict[str, str], name: str) -> bool:
    path = PurePath(name)
    words = [
        path.name,
        *path.parts[:-1],
        *([f"import {path.stem}", f"from {path.stem}"] * (path.suffix == ".py")),
    ]
    return any(word in text for word in words for text in files.values())


def _stands_for(name: str, beside: dict[str, Upload], starter: dict[str, str]) -> Upload | None:
    """One of the starter's other files. An LMS drops its folder, and renames a second upload of it."""
    wanted = original_name(PurePath(name).name)
    copies = latest(
        [
            one
            for key, one in beside.items()
            if (key == name or key not in starter) and original_name(one.name) == wanted
        ]
    )
    edited = [one for one in copies if one.text() != starter[name]]
    if len({one.text() for one in edited}) > 1 and not _is_in_place(name, beside, edited):
        raise DaglingsError(f"These differ, and any could be {name}: {', '.join(map(str, edited))}.")
    return beside[name] if beside.get(name) in edited else next(iter(edited or copies), None)


def _is_in_place(name: str, beside: dict[str, Upload], copies: list[Upload]) -> bool:
    """Whether one copy is where `check` reads it, and no other is later."""
    exact = beside.get(name)
    return exact in copies and all(one.attempt <= beside[name].attempt for one in copies)
