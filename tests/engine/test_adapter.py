"""The adapter matches the installed Airflow, and nothing outside it depends on Airflow's private names."""

import ast
from pathlib import Path

import pytest

import daglings

PACKAGE = Path(daglings.__file__).parent
# What Airflow documents for DAG authors and for plugins.
PUBLIC_MODULES = {
    "airflow.exceptions",
    "airflow.plugins_manager",
    "airflow.sdk",
    "airflow.sdk.exceptions",
    "airflow.secrets.local_filesystem",
}
# Underscored names that Python and Jinja document.
PUBLIC_NAMES = {"_asdict", "_exit", "_fields", "_getframe", "_replace", "_undefined_name", "_undefined_obj"}

# The private functions that the adapter calls, and the parameters that it was written for.
CALLED = {
    "airflow.models.dagrun:DagRun._get_ready_tis": "self, schedulable_tis, finished_tis, session",
    "airflow.dag_processing.processor:_execute_dag_callbacks": "dagbag, request, log",
    "airflow.jobs.scheduler_job_runner:SchedulerJobRunner._schedule_dag_run": "self, dag_run, session",
    "airflow.jobs.scheduler_job_runner:SchedulerJobRunner._start_queued_dagruns": "self, session",
    "airflow.jobs.scheduler_job_runner:SchedulerJobRunner._create_dag_runs_asset_triggered": "self, dag_models, session",
    "airflow.jobs.scheduler_job_runner:SchedulerJobRunner._acquire_pool_capacity": "self, max_tis, session",
    "airflow.jobs.scheduler_job_runner:SchedulerJobRunner._select_task_instances_to_queue": (
        "self, max_tis, pools, starved_pools, session"
    ),
    "airflow.models.backfill:_create_backfill": (
        "dag_id, from_date, to_date, max_active_runs, reverse, dag_run_conf, triggering_user_name, "
        "reprocess_behavior, run_on_latest_version, drain_dag"
    ),
    "airflow.dag_processing.dagbag:DagBag._find_definitions": "self, path, safe_mode",
    "airflow.sdk.execution_time.callback_supervisor:execute_callback": (
        "callback_path, callback_kwargs, dag_rel_path, bundle_path, log, callback_kwargs_encoding"
    ),
    "airflow.sdk.execution_time.supervisor:InProcessTestSupervisor._api_client": "dag, attempt_id",
    "airflow.sdk.execution_time.supervisor:run_task_in_process": "ti, task, client",
    "airflow.sdk.execution_time.task_runner:_serialize_template_field": "template_field, name",
    "airflow.sdk.execution_time.comms:_RequestFrame": "id, body, context_carrier, ti_id",
    "airflow.sdk._shared.secrets_masker:_secrets_masker": "",
}

PARAMETERS = """
        import inspect, pkgutil
        from daglings.engine.airflow.patches import PATCHES
        def parameters(function):
            found = inspect.signature(function).parameters.values()
            return ", ".join({one.VAR_POSITIONAL: "*", one.VAR_KEYWORD: "**"}.get(one.kind, "") + one.name for one in found)
"""


def test_each_patched_name_is_as_its_patch_expects(run_body):
    run = run_body(f"""{PARAMETERS}
        for key, patch in PATCHES.items():
            if hasattr(patch.owner, patch.name) == patch.is_new:
                print(key, "has come or gone")
            elif patch.parameters and (found := parameters(getattr(patch.owner, patch.name))) != patch.parameters:
                print(key, "now takes", found)
        print("checked", len(PATCHES) > 0)
    """)
    assert run.parse_output == ["checked True"], run.error


def test_each_private_function_takes_what_it_is_given(run_body):
    run = run_body(f"""{PARAMETERS}
        for name in {list(CALLED)}:
            print(parameters(pkgutil.resolve_name(name)))
    """)
    assert dict(zip(CALLED, run.parse_output, strict=False)) == CALLED, run.error


def test_a_name_cannot_be_patched_twice(run_body):
    run = run_body("""
        from daglings.engine.airflow import patches
        with patches.wrapped(add_task=print):
            pass
    """)
    assert run.error.message == "Already patched: ['add_task']"


def trespasses(source):
    """The lines that do what only the adapter may."""
    tree = ast.parse(source)
    from_airflow = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                module = getattr(node, "module", None) or alias.name
                is_airflows = module.partition(".")[0] in ("airflow", "cadwyn")
                if is_airflows:
                    from_airflow.add(alias.asname or alias.name)
                if (
                    is_airflows and (module not in PUBLIC_MODULES or alias.name.startswith("_"))
                ) or f"{module}.{alias.name}".startswith("daglings.engine.airflow.patches"):
                    yield node.lineno
    for node in ast.walk(tree):
        target = None
        if isinstance(node, ast.Attribute):
            is_private = (
                node.attr[0] == "_" and not node.attr.endswith("__") and node.attr not in PUBLIC_NAMES
            )
            if is_private and ast.unparse(node.value) not in ("self", "cls", "super()"):
                yield node.lineno
            target = None if isinstance(node.ctx, ast.Load) else node.value
        elif isinstance(node, ast.Call) and node.args:
            is_patch = "patch" in ast.unparse(node.func).split(".") or ast.unparse(node.func) == "setattr"
            target = node.args[0] if is_patch else None
        if target and ast.unparse(target).strip("'").partition(".")[0] in {*from_airflow, "airflow"}:
            yield node.lineno


@pytest.mark.parametrize(
    "source",
    [
        "from airflow.models import DagRun",
        "import cadwyn",
        "from airflow.sdk import _shared",
        "from daglings.engine.airflow import patches",
        "task._do_render_template_fields()",
        "from airflow.sdk import DAG; DAG.add_task = print",
        "from airflow.sdk import DAG; mock.patch.object(DAG, 'add_task')",
        "mock.patch('airflow.sdk.DAG')",
    ],
)
def test_a_patch_or_a_private_name_is_noticed(source):
    assert set(trespasses(source)) == {1}


def test_no_patch_or_private_name_is_outside_the_adapter():
    # import-linter keeps Airflow out of the other packages.
    paths = [
        path for folder in ("engine", "display", "findings") for path in (PACKAGE / folder).rglob("*.py")
    ]
    outside = [path for path in paths if path.parent != PACKAGE / "engine/airflow"]
    assert [f"{path}:{line}" for path in outside for line in trespasses(path.read_text())] == []


def test_the_adapter_patches_only_through_its_table():
    paths = (PACKAGE / "engine/airflow").glob("*.py")
    assert [path.name for path in paths if "mock" in path.read_text() or "setattr(" in path.read_text()] == [
        "patches.py"
    ]


@pytest.mark.system
def test_the_api_has_the_routes_and_schemas_of_the_version_that_tasks_ask_for(run_body):
    body = """
        from airflow.api_fastapi.execution_api.app import create_task_execution_api_app
        from airflow.sdk.api.datamodels._generated import API_VERSION
        from airflow.sdk.execution_time.supervisor import in_process_api_server
        from fastapi.openapi.utils import get_openapi

        def described(routes):
            found = get_openapi(title="", version="", routes=routes)
            calls = {(path, one) for path, methods in found["paths"].items() for one in methods}
            return calls, found["components"]["schemas"]

        airflows = create_task_execution_api_app()
        airflows._cadwyn_initialize()
        ours, theirs = in_process_api_server().app.routes, airflows.router.versioned_routers[API_VERSION].routes
        print([one == other and len(one) > 30 for one, other in zip(described(ours), described(theirs))])
    """
    run = run_body(body, timeout=60)
    assert run.parse_output == ["[True, True]"], run.error


def test_a_secrets_backend_may_run_an_event_loop_inside_the_api(run_body):
    backend = """
import asyncio, threading
from airflow.secrets import BaseSecretsBackend

class Vault(BaseSecretsBackend):
    def get_variable(self, key, team_name=None):
        return asyncio.run(asyncio.sleep(0, threading.current_thread().name))
"""
    body = """
        import airflow.models.variable, vault
        airflow.models.variable.ensure_secrets_loaded = lambda: [vault.Vault()]
        BashOperator(task_id="t", bash_command="echo {{ var.value.where }}")
    """
    run = run_body(body, files={"vault.py": backend})
    assert run["t"].output == ["InProcessExecutionAPI-loop"], run["t"].error
