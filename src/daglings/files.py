"""Reading the files that people hand us, and writing ours so that a crash loses nothing."""

import os
import re
from pathlib import Path

import msgspec
from charset_normalizer import from_bytes

from daglings.errors import DaglingsError

MAX_TEXT_BYTES = 2 * 1024 * 1024

# UTF-16 and UTF-32 are recognised only by their byte order mark.
_UNICODE = ("utf_8", "utf_16", "utf_32")
# PEP 263's declaration, on one of a Python file's first two lines.
_DECLARED_ENCODING = re.compile(
    r"\A((?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*)(?!utf-?8\b)([-\w.]+)", re.IGNORECASE
)


def decode(content: bytes, name: str) -> str:
    """The text of a file, without a byte order mark and with plain newlines."""
    if len(content) > MAX_TEXT_BYTES:
        raise DaglingsError(f"{name} is over the limit of 2 MB for a text file. Is it the right file?")
    declared = _DECLARED_ENCODING.match(content.decode("latin-1")) if ".py" in name.lower() else None
    encodings = [*_UNICODE, declared[2] if declared else "cp1252"]
    # With no sample to judge, the first encoding that fits is taken. Judging by language misreads valid UTF-8.
    match = from_bytes(
        content, cp_isolation=encodings, preemptive_behaviour=False, steps=1, chunk_size=0
    ).best()
    if match is None or "\0" in str(match):
        raise DaglingsError(
            f"{name} is not a text file in a known encoding. Save it as plain text, in UTF-8."
        )
    text = str(match).replace("\r\n", "\n").replace("\r", "\n")
    # From here on it is UTF-8, whatever it says that it was saved in.
    return _DECLARED_ENCODING.sub(r"\1utf-8", text) if ".py" in name.lower() else text


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decode(file.read(MAX_TEXT_BYTES + 1), path.name)
    except OSError as error:
        raise DaglingsError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def digest(value: object) -> str:
    """A fingerprint of any value that JSON can hold."""
    # Slow to import, and `run` and `render` do not need it.
    import hashlib

    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the file in one step, so that a reader or a crash never meets half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
