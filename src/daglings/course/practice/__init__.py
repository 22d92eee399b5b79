"""Practice services: stand-ins for the outside systems that the course's pipelines talk to.

Each package in here is one service, and has:

    environment(endpoint, folder, scenario)   its AIRFLOW_CONN_... and AIRFLOW_VAR_... settings. This is
                                              called for every run, so it must be quick and write nothing.
    Service(endpoint, folder, scenario)       if it has a server: `.app` is its ASGI app, or `.protocol()` makes
                                              an asyncio protocol. `.report()` tells graders what it saw

`folder` is where a DAG's files go, and `scenario` is how a grader or a lesson wants the service to behave.
"""

import os

from msgspec import Struct, field
from msgspec.structs import replace

from daglings.engine.hitl import ServicePage
from daglings.inputs import convert
from daglings.record import Inputs


def _new_secret() -> str:
    return os.urandom(16).hex()


class Endpoint(Struct, frozen=True):
    """Where a service listens. Every user of the computer can connect there, so it comes with secrets."""

    port: int = 0
    password: str = field(default_factory=_new_secret)
    """For a DAG, which finds it in the connection."""
    page_key: str = field(default_factory=_new_secret)
    """For a person, as the first part of the page's path. It is not the password, which Airflow would mask."""


def service_page(endpoint: Endpoint, what: str = "") -> ServicePage:
    return ServicePage(what, endpoint.port, f"{endpoint.page_key}/")


def with_services(inputs: Inputs) -> Inputs:
    """The same inputs, asking for the practice services. A faulty scenario is refused here, before the run."""
    # Most runs have no scenario, and need not wait for these imports.
    if isinstance(scenario := inputs.services.get("review"), dict):
        from daglings.course.practice.review import messages

        convert(scenario, messages.ReviewScenario, "The review service's scenario")
    if isinstance(scenario := inputs.services.get("deliveries"), dict):
        from daglings.course.practice import deliveries

        convert(scenario, deliveries.DeliveryScenario, "The deliveries' scenario")
    if isinstance(scenario := inputs.services.get("mail"), dict):
        from daglings.course.practice import mail

        convert(scenario, mail.MailScenario, "The mail server's scenario")
    return replace(inputs, service_plugin="practice")
