from daglings.record import WORK_FOLDER


def check_archiving(submission, names, inbox="inbox", others=("unlisted.csv",)):
    before = {f"{inbox}/{name}": f"rows of {name}".encode() for name in [*names, *others]}
    copies = {f"{inbox}/archive/{name}": before[f"{inbox}/{name}"] for name in names}
    run = submission.run(conf={"files": names}, variables={"inbox": f"{WORK_FOLDER}/{inbox}"}, data=before)
    assert run["archive"].state == "success", "\n".join(run["archive"].output)
    assert sorted(run.files) == sorted(before | copies), "These are all the files, after the run."
    assert run.files == before | copies


def test_copies_the_listed_files(submission, draw):
    """The listed files are copied into `archive`, whether or not it exists yet."""
    names = [draw.filename() for _ in range(draw.number(2, 3))]
    others = ["unlisted.csv", *draw.pick([[], ["archive/older.csv"]])]
    check_archiving(submission, names, f"{draw.word()} inbox", others)


def test_names_stay_names(submission):
    """A name is never split, expanded or run."""
    check_archiving(submission, ["q3 report.csv", "l'été.csv", "$(echo ran).csv", "*.csv"])


def test_a_name_is_not_an_option(submission):
    """A name that starts with `-` is copied like any other."""
    check_archiving(submission, ["-late.csv"])


def test_an_empty_list_is_fine(submission):
    """With an empty list, the task copies nothing and succeeds."""
    check_archiving(submission, [])
