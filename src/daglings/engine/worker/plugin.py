"""An Airflow plugin, by which a real scheduler's workers get `daglings.offline_smallcat`."""

import os
from typing import Any

from airflow.plugins_manager import AirflowPlugin

from daglings import offline_smallcat


class OfflineSmallcat(AirflowPlugin):
    name = "daglings_offline_smallcat"

    @classmethod
    def on_load(cls, *args: Any, **kwargs: Any) -> None:
        if os.environ.get(offline_smallcat.SWITCH):
            offline_smallcat.install()
