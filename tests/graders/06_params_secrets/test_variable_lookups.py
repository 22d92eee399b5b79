def test_reads_all_three(submission, draw):
    """When all three variables are set, each line has its value."""
    folder, reviewer, level = f"/srv/{draw.word()}", f"{draw.word()} desk", draw.number(310, 600)
    variables = {"export-folder": folder, "reviewer": reviewer, "limits": {"flood_cm": level, "low_cm": 20}}
    expected = [f"Folder: {folder}", f"Reviewer: {reviewer}", f"Flood level: {level}"]
    assert submission.run(variables=variables)["show"].output == expected


def test_falls_back(submission, draw):
    """A missing reviewer is `nobody`. With no `limits`, or no `flood_cm` in it, the level is 300."""
    variables = {"export-folder": "/srv/exports"} | draw.pick([{}, {"limits": {"low_cm": 20}}])
    expected = ["Folder: /srv/exports", "Reviewer: nobody", "Flood level: 300"]
    assert submission.run(variables=variables)["show"].output == expected


def test_fails_without_a_folder(submission):
    """With no `export-folder`, the task fails."""
    run = submission.run(variables={"reviewer": "front desk", "limits": {"flood_cm": 350}})
    assert run["show"].state == "failed"
