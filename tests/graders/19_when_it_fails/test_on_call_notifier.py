import pytest

from daglings.course.practice import mail

TASK_CALLBACK = """
from airflow.sdk import DAG, task
from on_call import OnCallNotifier

with DAG("DAG_ID", params={"team": "", "site": ""}):

    @task(on_failure_callback=OnCallNotifier(team="{{ params.team }}", note="See <wiki> for {{ ds }}."))
    def load(params):
        raise ValueError(f"No level for <{params['site']}> in " + "{{ ds }}.csv")

    load()
"""
DAG_CALLBACK = """
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG
from on_call import OnCallNotifier

with DAG("nightly", on_failure_callback=OnCallNotifier(team="funds", note="The run failed.")):
    BashOperator(task_id="load", bash_command="exit 1")
"""
ADDRESSES = {"funds": "ben@example.com", "default": "anyone@example.com"}


@pytest.fixture
def given(draw):
    return dict(zip(("dag_id", "team", "site", "person"), draw.words(4), strict=True))


@pytest.fixture
def emails(submission, given):
    run = submission.run(
        dag=TASK_CALLBACK.replace("DAG_ID", given["dag_id"]),
        conf={"team": given["team"], "site": given["site"]},
        variables={"on_call": ADDRESSES | {given["team"]: f"{given['person']}@example.com"}},
    )
    return mail.received(run)


def test_the_address_and_the_subject(emails, given):
    """One email goes to the team's address, with the DAG's id in its subject."""
    assert len(emails) == 1, "This is the number of emails."
    assert emails[0].recipients == [f"{given['person']}@example.com"]
    assert emails[0].subject == f"Failed: {given['dag_id']}"


def test_the_body(emails, given):
    """The body shows the rendered note and the message of the error."""
    assert emails, "No email was sent."
    assert "See <wiki> for 2025-03-14." in emails[0].text
    assert f"No level for <{given['site']}> in " + "{{ ds }}.csv" in emails[0].text


def test_an_unknown_team(submission):
    """For a team that has no entry, the email goes to the `default` address."""
    run = submission.run(dag=TASK_CALLBACK, conf={"team": "tides"}, variables={"on_call": ADDRESSES})
    recipients = [email.recipients for email in mail.received(run)]
    assert recipients == [["anyone@example.com"]], "These are the recipients of each email."


def test_as_the_callback_of_a_dag(submission):
    """As the callback of a DAG, it sends the note and the reason."""
    emails = mail.received(submission.run(dag=DAG_CALLBACK, variables={"on_call": ADDRESSES}))
    assert [email.subject for email in emails] == ["Failed: nightly"], "These are the subjects."
    assert emails[0].recipients == ["ben@example.com"]
    assert "The run failed." in emails[0].text
    assert "task_failure" in emails[0].text


def test_parsing_needs_no_variable(submission):
    """A DAG that uses the notifier can be parsed when the variable is missing."""
    assert submission.parse(dag=DAG_CALLBACK).task_ids == ["load"]
