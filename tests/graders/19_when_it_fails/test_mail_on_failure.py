from datetime import timedelta

import pytest

from daglings.course.practice import mail


@pytest.fixture
def given(draw):
    """In the second case, the text is longer than Jinja's `truncate` allows by default."""
    text = f"<{draw.word()}>" + " The gauge is offline." * (12 * draw.case)
    return {"address": f"{draw.word()}@example.com", "date": draw.date(), "text": text}


@pytest.fixture
def emails(submission, given):
    run = submission.run(
        conf={"on_call": given["address"]},
        date=given["date"],
        run_after=given["date"] + timedelta(days=3),
        data={"level.txt": given["text"].encode()},
    )
    return mail.received(run)


def test_one_email_for_a_failure(emails):
    """`parse` fails on all three tries, and one email is sent."""
    assert len(emails) == 1, "This is the number of emails."


def test_the_address_and_the_subject(emails, given):
    """The email goes to the `on_call` address, and its subject has the task and the date."""
    assert emails, "No email was sent."
    assert emails[0].recipients == [given["address"]]
    assert emails[0].subject == f"parse failed for {given['date']:%Y-%m-%d}"


def test_the_body_shows_the_error(emails, given):
    """The body shows the whole message of the error."""
    assert emails, "No email was sent."
    assert f"could not convert string to float: '{given['text']}'" in emails[0].text


def test_the_other_task(submission):
    """When the file is missing, `read` fails and one email says so."""
    emails = mail.received(submission.run())
    assert [email.subject for email in emails] == ["read failed for 2025-03-14"], "These are the subjects."
    assert "No such file or directory" in emails[0].text


def test_no_email_for_a_success(submission):
    """A run that succeeds sends no email."""
    run = submission.run(data={"level.txt": b"1.5"})
    assert run["parse"].result == 1.5
    assert [email.subject for email in mail.received(run)] == [], "These are the subjects."
