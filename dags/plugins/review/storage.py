"""The intermediate storage that tasks and the review service share."""

import shutil
from pathlib import Path

from airflow.providers.standard.hooks.filesystem import FSHook
from airflow.sdk import Variable

STORAGE_CONN_ID = "review_storage"

# Made-up readings, in place of a real extract. Gauges report -999 when they are faulty.
SAMPLE_READINGS = """\
gauge,level_m
weir,1.42
ford,-999
bridge,2.87
estuary,41.5
"""


def stored(name: str) -> Path:
    return Path(FSHook(STORAGE_CONN_ID).get_path(), name)


def stage_readings(name: str) -> str:
    """Put the readings in the storage, and return the first lines for a reviewer to look at."""
    path = stored(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(SAMPLE_READINGS, encoding="utf-8")
    return "\n".join(SAMPLE_READINGS.splitlines()[:10])


def publish(name: str) -> str:
    """Copy a stored file to the published folder. Readers see the old file or the new, never half of one."""
    target = Path(Variable.get("data_folder"), "published", name)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.part")
    shutil.copyfile(stored(name), draft)
    draft.replace(target)
    return f"published/{name}"
