"""Gives each question a new DAG, task and context, all built by Airflow from the task that is running."""

import copy
import os
from pathlib import Path
from typing import Any

import psutil
from airflow.sdk import DAG, BaseOperator, Context

from daglings.engine.airflow import database, masker, runs
from daglings.engine.airflow.comms import RenderingComms
from daglings.engine.airflow.templates import in_another_run
from daglings.engine.placeholders import Assumptions
from daglings.engine.templates import Template
from daglings.engine.worker.folder import RunFolder, environment_names
from daglings.record import Inputs, Request


class Render(BaseOperator):
    template_fields = ("template",)
    template: Any = ""


class InstanceFactory:
    def __init__(self, context: Context) -> None:
        self._ti: Any = context["ti"]
        self._dag: Any = context["dag"]
        self._timetable = runs.timetable_of(self._dag)
        self._reset_masker = masker.checkpoint()
        self._stored = repr(({}, {}))
        self._hidden_environment: dict[str, str] = {}
        self.assumptions = Assumptions()
        self.comms = RenderingComms({}, self.assumptions)
        self.names = set(context)
        """What the context holds in the run itself, which has a logical date unless a template needed one without."""
        dag_file = Path(self._dag.fileloc)
        self.folder = RunFolder(dag_file.parents[1], Request(dag_file=dag_file.name, files={}))
        # The run's services listen in this process.
        sockets = psutil.Process().net_connections("tcp4")
        self.folder.ports = [one.laddr.port for one in sockets if one.status == psutil.CONN_LISTEN]

    def store(self, inputs: Inputs) -> None:
        """Replace the run's variables and connections."""
        # Compared as text, since 1, 1.0 and True are equal.
        if (given := repr((inputs.variables, inputs.connections))) == self._stored:
            return
        self._stored = ""
        database.store_only(inputs)
        self._stored = given
        # A service's values are in the environment, where they would hide the given ones.
        os.environ.update(self._hidden_environment)
        hiding = environment_names(inputs) & os.environ.keys() - inputs.env.keys()
        self._hidden_environment = {name: os.environ.pop(name) for name in hiding}

    def manual_run(self, inputs: Inputs) -> runs.RunPlan | None:
        """A run that is triggered by hand with these inputs. None stands for the run that is under way."""
        if inputs.date is None and "logical_date" not in self.names:
            # Such a run's id is partly random, so only the running one's is known to the database.
            return None
        return runs.manual(self._timetable, inputs.date, inputs.run_after)

    def task_instance(
        self, template: Template, plan: runs.RunPlan | None, conf: dict[str, Any], **dag_arguments: Any
    ) -> Any:
        """A task instance that shares nothing with an earlier one, and has yet to render the template."""
        self._reset_masker()
        dag = DAG(
            self._dag.dag_id,
            params=copy.deepcopy(template.params),
            render_template_as_native_obj=template.native,
            **dag_arguments,
        )
        dag.fileloc = self._dag.fileloc
        task = Render(task_id=self._ti.task_id, dag=dag)
        task.template = template.text
        return in_another_run(self._ti, task, plan, conf)
