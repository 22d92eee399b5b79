def test_prints_the_inbox(submission, draw):
    """`show_inbox` prints the value of `INBOX`."""
    inbox = f"/srv/{draw.word()}"
    run = submission.run(env={"INBOX": inbox})
    assert run["show_inbox"].output == [inbox]


def test_show_inbox_follows_greet(submission):
    """`show_inbox` runs after `greet`."""
    assert "greet" in submission.parse().waits_for("show_inbox")
