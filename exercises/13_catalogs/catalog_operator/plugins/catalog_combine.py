from airflow.sdk import BaseOperator


class CatalogCombineOperator(BaseOperator):
    """Load several datasets by name, combine them, and save the result by name."""

    # TODO: template fields, a constructor and execute.
