from typing import Any

from airflow.sdk import BaseHook, BaseOperator, Context, Variable


class ShelfOperator(BaseOperator):
    """Returns the place in the archive for one day of a dataset."""

    template_fields = ("dataset",)

    def __init__(self, *, dataset: str, conn_id: str = "archive", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.dataset = dataset
        self.conn_id = conn_id

    def execute(self, context: Context) -> str:
        # A task may not query Airflow's database. The hook asks Airflow instead.
        host = BaseHook.get_connection(self.conn_id).host
        team = Variable.get("team", default="data")
        dag_run = context["dag_run"]
        day = dag_run.logical_date or dag_run.run_after
        return f"{host}/{team}/{day:%Y/%m/%d}/{self.dataset}"
