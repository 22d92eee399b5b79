def test_numbers_each_file(submission, draw):
    """Each file gets a numbered line, in the list's order, and the count comes last."""
    first, *others = sorted(draw.filename() for _ in range(draw.number(3, 6)))
    files = [*others, first]
    lines = [f"{number} Reading {name}" for number, name in enumerate(files, start=1)]
    run = submission.run(conf={"files": files})
    assert run["read_all"].output == [*lines, f"Files read: {len(files)}"]


def test_copes_with_an_empty_list(submission):
    """With no files, the task prints only the count, and succeeds."""
    task = submission.run(conf={"files": []})["read_all"]
    assert task.output == ["Files read: 0"]
    assert task.state == "success"
