from pathlib import Path

import pytest
from airflow.dag_processing.dagbag import DagBag

DAG_FILE = Path(__file__).with_name("nightly.py")

# TODO: your tests.
