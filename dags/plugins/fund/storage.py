"""Writes files so that a task is safe to run twice, or to stop halfway."""

import uuid
from pathlib import Path


def replace_file(path: str, text: str) -> None:
    """A reader finds the old file or the new one, and never half of either."""
    target = Path(path)
    if not target.is_absolute():
        raise ValueError(f"{path} is a relative path, and a worker's working directory may be anywhere.")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
