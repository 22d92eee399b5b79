"""Runs a DAG file once for each conf, on Airflow alone: `plain_airflow.py DAG_FILE CONFS REPORT`."""

import json
import resource
import sys
from pathlib import Path

from airflow.dag_processing.dagbag import DagBag


def main(dag_file, confs, report):
    bag = DagBag(dag_file, bundle_path=Path(dag_file).parent, bundle_name="dags-folder")
    assert not bag.import_errors, bag.import_errors
    [dag] = bag.dags.values()
    for task in dag.tasks:
        task.retries = 0
    runs = []
    for conf in json.loads(confs):
        instances = dag.test(logical_date=None, run_conf=conf).get_task_instances()
        runs.append(
            {
                "states": {ti.task_id: ti.state for ti in instances},
                "results": {ti.task_id: ti.xcom_pull(task_ids=ti.task_id) for ti in instances},
                "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
            }
        )
    Path(report).write_text(json.dumps(runs))


if __name__ == "__main__":
    main(*sys.argv[1:])
