def test_counts_after_the_delivery(submission, draw):
    """`count` returns the number of `.csv` files, old and new."""
    new = [draw.filename() for _ in range(draw.number(1, 4))]
    run = submission.run(env={"DELIVERY": " ".join([*new, "notes.txt"])}, data={"inbox/old.csv": b""})
    assert run["count"].result == len(new) + 1


def test_count_follows_deliver(submission):
    """`count` runs after `deliver`."""
    assert "deliver" in submission.parse().waits_for("count")
