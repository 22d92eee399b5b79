"""Reading the files that people hand us, and writing ours so that a crash loses nothing."""

import os
import re
from pathlib import Path

from daglings.errors import DaglingsError

MAX_TEXT_BYTES = 2 * 1024 * 1024

# Guessing among every code page misreads short files, so only what editors really write is on offer.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
# PEP 263's declaration, on one of a Python file's first two lines.
_DECLARED_ENCODING = re.compile(r"\A((?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+")


def decode(content: bytes, name: str) -> str:
    """The text of a file, without a byte order mark and with plain newlines."""
    if len(content) > MAX_TEXT_BYTES:
        raise DaglingsError(f"{name} is over the limit of 2 MB for a text file. Is it the right file?")
    if content.isascii() and b"\0" not in content:
        # Spares nearly every command the 30 ms that the import below takes.
        text = content.decode()
    else:
        from charset_normalizer import from_bytes

        match = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False)
        best = next((found for found in match if found.encoding == "utf_8" and b"\0" not in content), None)
        text = str(best or match.best() or "\0")
    if "\0" in text:
        raise DaglingsError(f"{name} is not a text file. Save it as plain text, in UTF-8.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    # From here on it is UTF-8, whatever it says that it was saved in.
    return _DECLARED_ENCODING.sub(r"\1utf-8", text) if ".py" in name.lower() else text


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decode(file.read(MAX_TEXT_BYTES + 1), path.name)
    except OSError as error:
        raise DaglingsError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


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
