from datetime import UTC, datetime

import pytest

from daglings.course.practice import mail


def delivered_after(submission, minutes, **inputs):
    files = [{"name": "gauges.csv", "after": minutes * 60}]
    return submission.run(services={"deliveries": {"files": files}}, **inputs)


@pytest.fixture
def very_late(submission):
    return delivered_after(submission, 215)


def test_a_late_run_continues(very_late):
    """The file arrives after more than three hours, and is still loaded."""
    assert very_late.states == {"wait": "success", "load": "success"}


def test_the_email(very_late):
    """A late run sends one email, with the logical date in its subject."""
    emails = mail.received(very_late)
    assert [email.subject for email in emails] == ["Gauges for 2025-03-14 are late"], (
        "These are the subjects."
    )
    assert emails[0].recipients == ["data-team@example.com"]
    assert very_late.missed_deadlines, (
        "The email was not sent when the hour ended, while the run was waiting."
    )


def test_a_little_late(submission):
    """A run that takes 75 minutes is late too. Its subject has its logical date."""
    dates = {"date": datetime(2025, 6, 2, tzinfo=UTC), "run_after": datetime(2025, 6, 5, tzinfo=UTC)}
    emails = mail.received(delivered_after(submission, 65, **dates))
    assert [email.subject for email in emails] == ["Gauges for 2025-06-02 are late"], (
        "These are the subjects."
    )


def test_one_email_if_the_file_never_arrives(submission):
    """The sensor times out and the run fails. The team is told only once that it is late."""
    run = submission.run(services={"deliveries": {"files": []}})
    assert run["wait"].state == "failed"
    late = [email.subject for email in mail.received(run) if email.subject.endswith("are late")]
    assert late == ["Gauges for 2025-03-14 are late"], "These are the subjects."


def test_no_email_within_the_hour(submission):
    """A run that takes 50 minutes sends no email."""
    run = delivered_after(submission, 40)
    assert run["load"].state == "success"
    assert [email.subject for email in mail.received(run)] == [], "These are the subjects."
