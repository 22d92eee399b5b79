"""The engine's Airflow settings. Everything not named here is Airflow's default."""

import base64
import os
from pathlib import Path

from daglings.engine import limits


def airflow_environment(folder: Path) -> dict[str, str]:
    return {
        "AIRFLOW_HOME": str(folder),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__FERNET_KEY": base64.urlsafe_b64encode(os.urandom(32)).decode(),
        "AIRFLOW__CORE__MAX_TEMPLATED_FIELD_LENGTH": str(limits.KEPT_OUTPUT_BYTES),
        # The engine's own time limit covers parsing, and is fair on a busy machine.
        "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "0",
        "AIRFLOW__API_AUTH__JWT_SECRET": os.urandom(32).hex(),
    }
