"""Seeds, regrading, and faults that are ours."""

import json

import pytest
from filelock import FileLock

CLASS = {"ada/greet.py": "good", "bo/greet.py": "good good", "cy/greet.py": "good good good"}


def seed_of(outputs):
    return json.loads(outputs.text("grading.json"))["seed"]


def test_each_grading_has_a_secret_seed(grade, make_folder, stand_in):
    outputs = grade(make_folder(CLASS))
    assert stand_in.seeds == [seed_of(outputs)] * 3
    assert len(seed_of(outputs)) == 32


def test_work_that_follows_a_grading_gets_new_inputs_and_other_work_keeps_its_own(
    grade, make_folder, course, stand_in
):
    grade(make_folder(CLASS), "--seed=s")
    for comment in ("# One", "# Two"):
        stand_in.seeds.clear()
        course.exercise("greet").grader.write_text(comment)
        grade(make_folder({"bo/greet.py": "good, after reading the feedback"}))
        assert stand_in.seeds == ["s", "s/2", "s"]


@pytest.mark.system
def test_a_seed_repeats_a_grading_and_is_not_shown(grade, make_folder, solution):
    source = make_folder({"ada/greet.py": solution.replace("{{ params.name }}", "world")})
    first = grade(source)
    again = grade(source, "--seed", seed_of(first), out="again")
    assert again.text("results.json") == first.text("results.json")
    assert seed_of(first) not in first.text("feedback/ada.html") + first.text("index.html")
    assert grade(source, "--seed=a", out="a").text("results.json") != grade(source, "--seed=b", out="b").text(
        "results.json"
    )


def test_a_folder_keeps_its_seed(grade, make_folder, stand_in, capsys):
    source = make_folder(CLASS)
    assert seed_of(grade(source)) == seed_of(grade(source)) != seed_of(grade(source, out="other"))
    assert grade(source, "--seed=new").status == 2
    assert "another seed" in capsys.readouterr().err


def test_a_regrade_runs_only_what_changed(grade, make_folder, course, stand_in):
    def answers_run():
        stand_in.answers.clear()
        grade(source, exercises=["1"])
        return [text for files in stand_in.answers for name, text in files.items() if name.endswith(".py")]

    source = make_folder(CLASS | {"ada/load.py": "x", "twin/greet.py": "good"})
    assert len(answers_run()) == 4
    assert answers_run() == []
    make_folder({"bo/greet.py": "changed"})
    assert answers_run() == ["changed"]
    course.exercise("load").grader.write_text("# Edited\n")
    assert answers_run() == ["x"]
    course.exercise("load").grader.with_name("conftest.py").write_text("# Shared\n")
    assert len(answers_run()) == 4
    (course.exercise("greet").solution_folder / "greet.py").write_text("# Edited\n")
    assert len(answers_run()) == 3


@pytest.mark.parametrize("fault", ["def broken(:\n", "def test_more():\n    raise OSError('kept_private')\n"])
def test_a_faulty_grader_is_never_a_zero(grade, make_folder, course, solution, fault):
    source, grader = make_folder({"ada/greet.py": solution}), course.exercise("greet").grader
    grader.write_text(sound := "def test_parses(submission):\n    assert submission.parse()\n")
    before = grade(source).text("results.json")
    grader.write_text(sound + fault)
    outputs = grade(source)
    [result] = outputs.rows["ada"]["results"]
    assert (outputs.status, result["status"], result["outcome"], result["score"]) == (
        2,
        "error",
        "our fault",
        None,
    )
    assert outputs.sheet("grades.csv")[1][3] == ""
    page = outputs.text("feedback/ada.html")
    assert "not in your answer" in page
    assert "broken(" not in page and "kept_private" not in page
    assert outputs.text("earlier/1/results.json") == before
    grader.write_text(sound)
    assert grade(source).scores == {"ada": 1}


def test_an_edited_output_is_kept_and_a_stale_page_is_moved(grade, make_folder, stand_in):
    source = make_folder(CLASS)
    (grade(source).folder / "grades.csv").write_text("my own marks")
    (source / "cy").rename(source / "di")
    outputs = grade(source, "--replace")
    assert outputs.text("earlier/1/grades.csv") == "my own marks"
    assert sorted(path.stem for path in outputs.folder.glob("feedback/*")) == ["ada", "bo", "di"]
    grade(source)
    assert not (grade(source).folder / "earlier/3").exists()


def test_results_inside_the_source_are_not_a_student(grade, make_folder, stand_in):
    grade(make_folder(CLASS), out="class/results")
    assert list(grade(make_folder(CLASS), out="class/results").rows) == ["ada", "bo", "cy"]


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("index.html", "mine", "already exists"),
        ("grading.json", "{", "damaged"),
        ("grading.json", '{"version": 99}', "newer"),
    ],
)
def test_a_folder_that_is_not_ours_is_left_alone(grade, make_folder, stand_in, capsys, name, content, advice):
    outputs = grade(make_folder(CLASS | {f"out/{name}": content}), out="class/out")
    assert (outputs.status, outputs.text(name)) == (2, content)
    assert advice in capsys.readouterr().err


def test_two_gradings_cannot_share_a_folder(grade, make_folder, stand_in, capsys):
    with FileLock(grade(make_folder(CLASS)).folder / ".lock"):
        assert grade(make_folder(CLASS)).status == 2
    assert "Another `daglings grade`" in capsys.readouterr().err


def test_without_confinement_it_refuses_unless_told(grade, make_folder, stand_in, capsys):
    assert grade(make_folder(CLASS), unconfined=False, out="confined").status == 0
    stand_in.protections, stand_in.answers = ["network"], []
    assert grade(make_folder(CLASS), unconfined=False).status == 2
    assert "--unconfined" in capsys.readouterr().err
    assert stand_in.answers == []
    report = grade(make_folder(CLASS)).text("index.html")
    assert "<b>not</b> kept from reading or changing your files" in report
    assert "were kept from using the network" in report


@pytest.mark.parametrize(
    ("old", "new"), [(".output", ".outptu"), ('["hello"].', '["helo"].'), ("Olá world", "Ola world")]
)
@pytest.mark.usefixtures("one_run")
def test_a_check_that_the_solution_fails_costs_nobody_a_point(grade, make_folder, course, solution, old, new):
    grader = course.exercise("greet").grader
    grader.write_text(grader.read_text().replace(old, new, 1))
    outputs = grade(make_folder({"ada/greet.py": f"{solution}# Mine\n"}))
    assert (outputs.status, outputs.rows["ada"]["reason"], outputs.scores) == (
        2,
        "our fault: greet",
        {"ada": None},
    )
    assert "test_default" in outputs.text("index.html")
    assert "test_default" not in outputs.text("feedback/ada.html")
