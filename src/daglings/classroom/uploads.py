"""The files in a folder or a zip. Nothing is unpacked to disk, and no link is followed."""

import contextlib
import io
import itertools
import os
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from daglings.errors import DaglingsError
from daglings.files import MAX_TEXT_BYTES, decode

MAX_CLASS_FILES = 200_000
MAX_STUDENT_FILES = 5000
MAX_STUDENT_ZIP_MB = 50
MAX_ZIP_DEPTH = 3

_LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "node_modules", "venv"}
_ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".gz", ".tgz", ".bz2", ".xz")
_UTF8_NAME = 0x800
_LINK = "is a link or a special file, and was not followed"
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True, eq=False)
class Upload:
    """A file, or a folder if it has neither `opener` nor `problem`."""

    parts: tuple[str, ...]
    opener: Callable[[], IO[bytes]] | None = None
    problem: str = ""
    attempt: int = 0
    """Higher for a later upload, where the LMS says which came later."""
    series: str = ""
    """A later upload replaces an earlier one only in the same series. See `LmsLabel`."""

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def is_archive(self) -> bool:
        return self.name.lower().endswith(_ARCHIVES) and bool(self.opener or self.problem)

    @property
    def litter(self) -> str | None:
        """The part of its path that marks it as the system's file rather than the student's."""
        return next((part for part in self.parts if _is_litter(part)), None)

    def __str__(self) -> str:
        return "/".join(self.parts)

    def replaces(self, other: "Upload") -> bool:
        return self.series == other.series and self.attempt > other.attempt

    def read(self, most: int) -> bytes:
        """Up to one byte more than `most`, whatever size a zip claims for it."""
        if self.opener is None:
            raise DaglingsError(f"{self} {self.problem}.")
        try:
            with self.opener() as file:
                return file.read(most + 1)
        except _DAMAGE as error:
            raise DaglingsError(f"{self} is damaged or locked.") from error

    def text(self) -> str:
        return decode(self.read(MAX_TEXT_BYTES), str(self))


def latest(uploads: list[Upload]) -> list[Upload]:
    """Those that no other replaces."""
    return [upload for upload in uploads if not any(other.replaces(upload) for other in uploads)]


@contextlib.contextmanager
def opened(source: Path, leave_out: Path | None = None) -> Iterator[list[Upload]]:
    with contextlib.ExitStack() as stack:
        if source.is_dir():
            found = _in_folder(source.resolve(), (), leave_out and leave_out.resolve())
        elif not source.exists():
            raise DaglingsError(f"There is nothing at {source}. Name a folder or a zip of submissions.")
        else:
            try:
                found = _in_zip(stack.enter_context(zipfile.ZipFile(source)), Upload(()))
            except _DAMAGE as error:
                raise DaglingsError(
                    f"{source} is neither a folder nor a whole zip. Download it again, or unpack it first."
                ) from error
        uploads = list(itertools.islice(found, MAX_CLASS_FILES + 1))
        if len(uploads) > MAX_CLASS_FILES:
            raise DaglingsError(
                f"{source} holds over {MAX_CLASS_FILES:,} files and folders. Grade it in parts."
            )
        yield uploads


def unzipped(uploads: Iterable[Upload]) -> list[Upload]:
    """One student's files, with each zip among them replaced by what it holds."""
    files: list[Upload] = []
    pending, room = [(upload, 0) for upload in filter(_is_work, uploads)], MAX_STUDENT_ZIP_MB * 1024 * 1024
    # The list grows as zips are opened.
    for upload, depth in pending:
        if len(pending) > MAX_STUDENT_FILES:
            raise DaglingsError(f"it holds over {MAX_STUDENT_FILES:,} files")
        if upload.problem or not upload.is_archive:
            files.append(upload)
            continue
        problem = f"is a zip inside {MAX_ZIP_DEPTH} others, and was not opened"
        try:
            if depth < MAX_ZIP_DEPTH:
                content = upload.read(room)
                if len(content) <= room:
                    room -= len(content)
                    inside = filter(_is_work, _in_zip(zipfile.ZipFile(io.BytesIO(content)), upload))
                    pending += [(one, depth + 1) for one in itertools.islice(inside, MAX_STUDENT_FILES)]
                    continue
                problem = f"is past the limit of {MAX_STUDENT_ZIP_MB} MB for one student's zips"
        except (DaglingsError, *_DAMAGE):
            problem = "is damaged, locked or not a zip, and could not be opened"
        files.append(replace(upload, opener=None, problem=problem))
    return files


def _is_work(upload: Upload) -> bool:
    """Whether it is a file of the student's, and not a folder or the system's file."""
    return bool(upload.opener or upload.problem) and not upload.litter


def _is_litter(name: str) -> bool:
    return name.lower() in _LITTER or (name.startswith(".") and name != "..")


def _tidy(name: str) -> str:
    # macOS stores an accent apart from its letter.
    composed = unicodedata.normalize("NFC", name)
    return "".join("\ufffd" if unicodedata.category(one) in ("Cc", "Cs") else one for one in composed)


def _in_folder(folder: Path, above: tuple[str, ...], leave_out: Path | None) -> Iterator[Upload]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except PermissionError:
        if not above:
            raise
        yield Upload(above, problem="is a folder that you may not read")
        return
    for entry in entries:
        parts, path = (*above, _tidy(entry.name)), Path(entry.path)
        if entry.is_file(follow_symlinks=False):
            yield Upload(parts, partial(io.FileIO, path))
        elif not entry.is_dir(follow_symlinks=False):
            yield Upload(parts, problem=_LINK)
        elif path != leave_out:
            yield Upload(parts)
            yield from () if _is_litter(entry.name) else _in_folder(path, parts, leave_out)


def _in_zip(archive: zipfile.ZipFile, outer: Upload) -> Iterator[Upload]:
    for entry in archive.infolist():
        name = entry.filename
        if not entry.flag_bits & _UTF8_NAME:
            # macOS and Info-ZIP write UTF-8 without saying so.
            with contextlib.suppress(UnicodeError):
                name = name.encode("cp437").decode()
        name = name.replace("\\", "/")
        parts = tuple(_tidy(part) for part in name.split("/") if part not in ("", "."))
        upload = Upload((*outer.parts, *parts), attempt=outer.attempt, series=outer.series)
        if not parts:
            continue
        if ".." in parts:
            yield replace(upload, problem="points outside its zip, and was left out")
        elif stat.S_ISLNK(entry.external_attr >> 16):
            yield replace(upload, problem=_LINK)
        elif entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # Python puts no bound on how much the other methods inflate at once.
            yield replace(upload, problem="is compressed in an unusual way, and was not read")
        else:
            yield upload if name.endswith("/") else replace(upload, opener=partial(archive.open, entry))
