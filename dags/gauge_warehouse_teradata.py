"""`gauge_warehouse` for Teradata, which fetches the files from Azure Blob Storage itself.

It needs the Teradata and Azure providers, the connection `teradata`, and the variable
`teradata_blob_store`, such as /az/ACCOUNT.blob.core.windows.net/CONTAINER.

Its SQL statements and their order are tested with a stand-in for the driver. It has not run on a real Teradata.
"""

from importlib.util import find_spec

from airflow.providers.common.sql.operators.sql import SQLCheckOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import Param, TriggerRule, dag, task

# An authorization object in Teradata holds the storage key. Without one, the key is sent in the SQL.
AUTHORIZATION = "gauge_store_auth"


@dag(
    doc_md=__doc__,
    default_args={"teradata_conn_id": "teradata"},
    # The transfer operator pastes its location into SQL, so a prefix may hold no quote.
    params={"prefix": Param("gauges", type="string", pattern=r"^[\w=-]+(/[\w=-]+)*\Z")},
    max_active_runs=1,
    tags=["lesson 12"],
)
def gauge_warehouse_teradata():
    from airflow.providers.teradata.operators.teradata import TeradataOperator
    from airflow.providers.teradata.transfers.azure_blob_to_teradata import (
        AzureBlobStorageToTeradataOperator,
    )

    # Teradata has no IF EXISTS. Look first, and skip the one task that has nothing to do.
    @task.short_circuit(ignore_downstream_trigger_rules=False)
    def staging_is_left_over(rows):
        return any(name == "gauge_readings_staging" for (name,) in rows or [])

    @task.short_circuit(ignore_downstream_trigger_rules=False)
    def table_is_missing(rows):
        return all(name != "gauge_readings" for (name,) in rows or [])

    look = TeradataOperator(task_id="look", sql="sql/teradata/existing_tables.sql")
    drop = TeradataOperator(task_id="drop", sql="DROP TABLE gauge_readings_staging")
    create = TeradataOperator(task_id="create", sql="sql/teradata/create_table.sql")
    load = AzureBlobStorageToTeradataOperator(
        task_id="load",
        blob_source_key="{{ var.value.teradata_blob_store }}/{{ params.prefix }}/",
        teradata_table="gauge_readings_staging",
        teradata_authorization_name=AUTHORIZATION,
        trigger_rule=TriggerRule.NONE_FAILED,
    )
    # An empty load must not empty the table.
    check = SQLCheckOperator(
        task_id="check", conn_id="teradata", sql="SELECT COUNT(*) FROM gauge_readings_staging"
    )
    # Both statements go in one request, and are committed together.
    publish = TeradataOperator(task_id="publish", sql="sql/teradata/publish.sql")
    count = TeradataOperator(task_id="count", sql="SELECT COUNT(*) FROM gauge_readings")
    report = BashOperator(
        task_id="report",
        bash_command='echo "gauge_readings has $ROWS rows"',
        env={"ROWS": "{{ ti.xcom_pull(task_ids='count')[0][0] }}"},
    )

    staging_is_left_over(look.output) >> drop
    table_is_missing(look.output) >> create
    [drop, create] >> load >> check >> publish >> count >> report


# A package's parent comes first, since find_spec imports it.
NEEDED = [
    "teradatasql",
    *(f"airflow.providers.{name}" for name in ("teradata", "microsoft", "microsoft.azure")),
]

if all(find_spec(name) for name in NEEDED):
    gauge_warehouse_teradata()
else:
    print("This DAG is left out: it needs Teradata's driver, and the Teradata and Azure providers.")
