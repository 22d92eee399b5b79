from datetime import timedelta
from functools import cached_property

from airflow.sdk import DAG, BaseOperator, Context, Variable
from reports import ReportClient


class ReportOperator(BaseOperator):
    template_fields = ("fund",)

    def __init__(self, *, fund: str, **kwargs) -> None:
        super().__init__(**kwargs)
        self.fund = fund
        # on_kill can be called at any moment, so this must exist from the start.
        self.report_id: str | None = None

    @cached_property
    def client(self) -> ReportClient:
        return ReportClient(Variable.get("fund_url"))

    def execute(self, context: Context) -> str:
        self.report_id = self.client.order(self.fund)
        self.client.wait(self.report_id)
        return self.report_id

    def on_kill(self) -> None:
        if self.report_id:
            self.client.cancel(self.report_id)


with DAG("cancel_the_report", params={"fund": "metals"}):
    ReportOperator(
        task_id="report",
        fund="{{ params.fund }}",
        execution_timeout=timedelta(minutes=30),
    )
