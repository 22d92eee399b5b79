"""The graders' results that a results folder keeps, so that a regrade runs only what has changed."""

from functools import cache
from pathlib import Path

import msgspec

from daglings.course import Exercise
from daglings.errors import DaglingsError
from daglings.files import digest, write_atomically
from daglings.results import Result


class ResultCache:
    def __init__(self, folder: Path, installation: str, protections: list[str]) -> None:
        self._folder = folder
        self._setting = [installation, protections]
        self._exercise_digest = cache(_exercise_digest)

    def key(self, exercise: Exercise, files: dict[str, str], seed: str) -> str:
        """Stands for everything that a result depends on."""
        return digest([self._setting, self._exercise_digest(exercise), files, seed])

    def get(self, key: str) -> Result | None:
        try:
            return msgspec.json.decode((self._folder / key).read_bytes(), type=Result)
        except (FileNotFoundError, msgspec.DecodeError):
            return None

    def put(self, key: str, result: Result) -> None:
        write_atomically(self._folder / key, msgspec.json.encode(result))


def _exercise_digest(exercise: Exercise) -> str:
    """The starter counts, since an answer that does no more scores nothing. The other answers give the causes."""
    try:
        guide = exercise.guide()
        variants = repr([guide.wrong, guide.right])
    except DaglingsError:
        # A mistake in the guide must not stop the grading.
        variants = ""
    return digest([exercise.id, exercise.grader_digest(), exercise.starter(), exercise.solution(), variants])
