from datetime import timedelta

from airflow.sdk import DAG, BaseOperator, Context, Variable
from reports import ReportClient


class ReportOperator(BaseOperator):
    """TODO"""


with DAG("cancel_the_report", params={"fund": "metals"}):
    ReportOperator(
        task_id="report",
        fund="{{ params.fund }}",
        execution_timeout=timedelta(minutes=30),
    )
