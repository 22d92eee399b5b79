from airflow.models import BaseOperator, Connection, Variable
from airflow.utils.decorators import apply_defaults
from airflow.utils.session import create_session


class ShelfOperator(BaseOperator):
    """Returns the place in the archive for one day of a dataset."""

    template_fields = ("dataset",)

    @apply_defaults
    def __init__(self, dataset, conn_id="archive", *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.dataset = dataset
        self.conn_id = conn_id

    def execute(self, context):
        with create_session() as session:
            host = session.query(Connection).filter_by(conn_id=self.conn_id).one().host
        team = Variable.get("team", default_var="data")
        day = context["execution_date"]
        return f"{host}/{team}/{day:%Y/%m/%d}/{self.dataset}"
