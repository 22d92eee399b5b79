"""The settings of `daglings lint`, from `[tool.daglings.lint]` in a project's pyproject.toml."""

import tomllib
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, ValidationError, convert

from daglings.errors import DaglingsError
from daglings.files import read_text
from daglings.project import MOST_SECONDS

_EnvironmentName = Annotated[str, Meta(pattern=r"^[^=\x00]+$")]
_EnvironmentValue = Annotated[str, Meta(pattern=r"^[^\x00]*$")]


class LintSettings(Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    """Paths are relative to the folder of pyproject.toml."""

    paths: list[str] = []
    exclude: list[str] = []
    ignore: list[str] = []
    dags_folder: str | None = None
    variables: str | None = None
    connections: str | None = None
    env: dict[_EnvironmentName, _EnvironmentValue] = {}
    timeout: Annotated[float, Meta(gt=0, le=MOST_SECONDS)] = 30


class _Tables(Struct, frozen=True, forbid_unknown_fields=True):
    """`[tool.daglings]`. A setting that is put there by mistake must not be passed over."""

    lint: LintSettings | None = None


class _Tools(Struct, frozen=True):
    daglings: _Tables = _Tables()


def find_settings(start: Path) -> tuple[Path, LintSettings]:
    """The nearest settings in this folder or above it, and the folder that they are in."""
    for folder in (start, *start.parents):
        if not (path := folder / "pyproject.toml").is_file() or "daglings" not in (text := read_text(path)):
            continue
        try:
            if settings := convert(tomllib.loads(text).get("tool", {}), _Tools).daglings.lint:
                return folder, settings
        except tomllib.TOMLDecodeError as error:
            raise DaglingsError(f"{path} is not valid TOML: {error}. Fix it, and run again.") from None
        except ValidationError as error:
            keys = ", ".join(LintSettings.__struct_encode_fields__)
            raise DaglingsError(
                f"The settings in {path} cannot be used: {error}. [tool.daglings.lint] takes {keys}."
            ) from None
    return start, LintSettings()
