import json
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from daglings import engine, grading
from daglings.cli import main
from daglings.course import MANIFEST, Course
from daglings.course.excerpts import for_grading, write_files

GUIDE = Course.bundled().root / "docs" / "own-exercises.md"
BLOCK = re.compile(r"(?:`(?P<path>[^`\n]+)`:\n\n)?```(?P<language>\w+)\n(?P<text>.*?)```", re.DOTALL)


@pytest.mark.system
def test_the_guide_works_as_written(tmp_path):
    """A block under a path is saved there, and the `sh` blocks are run, all in one shell."""
    script = [f"set -e; PATH='{Path(sys.executable).parent}':$PATH"]
    for block in BLOCK.finditer(GUIDE.read_text()):
        if block["path"]:
            script.append(f"cat > {block['path']} <<'END'\n{block['text']}END")
        elif block["language"] == "sh":
            script.append(block["text"])
    text = "\n".join(script)
    if "files" not in engine.protections():
        text = text.replace("daglings grade", "daglings grade --unconfined")
    done = subprocess.run(["bash", "-c", text], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    [row] = json.loads(next(tmp_path.rglob("results.json")).read_bytes())
    assert (row["student"], row["score"], row["max_score"]) == ("trial", 3, 3)


def test_a_new_exercise_is_sound_and_a_workspace_uses_it(tmp_path, monkeypatch, capsys):
    assert main(["new", "first", "--course", str(tmp_path / "own")]) == 0
    monkeypatch.chdir(tmp_path / "own")
    assert main(["verify", "--seeds", "1"]) == main(["init", "../work"]) == 0
    monkeypatch.chdir(tmp_path / "work")
    capsys.readouterr()
    main(["list", "--json"])
    assert [one["id"] for one in json.loads(capsys.readouterr().out)] == ["first"]
    (tmp_path / "own").rename(tmp_path / "moved")
    assert main(["list"]) == 2
    assert "no longer at" in capsys.readouterr().err
    assert main(["init", ".", "--course", "../moved"]) == main(["list"]) == 0


def test_new_keeps_the_manifests_comments(course, monkeypatch):
    monkeypatch.chdir(course.root)
    MANIFEST.write_text("# Mine [sic]\n" + MANIFEST.read_text())
    for arguments in (["third"], ["fourth", "--lesson=02_dates"], ["fifth"], ["sixth", "--lesson=1"]):
        assert main(["new", *arguments]) == 0
    assert MANIFEST.read_text().startswith("# Mine [sic]\n")
    assert [lesson.exercises for lesson in Course(course.root).lessons] == [
        ["greet", "load", "third", "sixth"],
        ["fourth", "fifth"],
    ]


@pytest.mark.parametrize(
    "lessons",
    [
        '[[lesson]]\nfolder = "01_a"\ntitle = "A [1]"\nexercises = ["one"]  # Mine',
        "[[lesson]]\r\nexercises = [\r\n  'one'  # Mine\r\n]\r\nfolder = '01_a'\r\ntitle = 'A'\r\n",
        'lesson = [{folder = "01_a", title = "A", exercises = ["one"]}]  # Mine\n',
    ],
    ids=["one line", "CRLF", "inline"],
)
def test_new_edits_a_manifest_in_any_layout(course, lessons):
    (course.root / MANIFEST).write_bytes(f"version = 1\n{lessons}".encode("utf-8-sig"))
    for arguments in (["two"], ["three", "--lesson=02_b"]):
        assert main(["new", *arguments, "--course", str(course.root)]) == 0
    assert [lesson.exercises for lesson in Course(course.root).lessons] == [["one", "two"], ["three"]]
    assert "# Mine" in (course.root / MANIFEST).read_text()


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["../up"], "cannot be an id"),
        (["greet"], "already has"),
        (["other", "--lesson=9"], "no lesson 9"),
        (["draft"], "test_draft.py exists"),
    ],
)
def test_new_refuses_and_changes_nothing(course, capsys, arguments, advice):
    course.exercise("greet").grader.with_name("test_draft.py").write_text("# Mine\n")
    before = {path: path.read_bytes() for path in course.root.rglob("*.*")}
    assert main(["new", *arguments, "--course", str(course.root)]) == 2
    assert advice in capsys.readouterr().err
    assert {path: path.read_bytes() for path in course.root.rglob("*.*")} == before


def test_a_handout_gives_nothing_away_and_works_without_its_course(course, tmp_path, monkeypatch, capsys):
    guide = 'hints = ["Use a \\"param\\"."]\ndebrief = "PRIVATE"\n[[right]]\nwhy = "PRIVATE"\nedits = []\n'
    (course.exercise("greet").solution_folder / "guide.toml").write_text(guide)
    assert main(["handout", str(tmp_path / "week1.zip"), "greet", "--course", str(course.root)]) == 0
    shutil.rmtree(course.root)
    with zipfile.ZipFile(tmp_path / "week1.zip") as archive:
        everything = "".join(name + archive.read(name).decode() for name in archive.namelist())
        archive.extractall(tmp_path / "home")
    assert [word for word in ("PRIVATE", "params.name", "load.py", str(tmp_path)) if word in everything] == []
    monkeypatch.chdir(tmp_path / "home/week1")
    assert (main(["hint", "greet"]), main(["solution", "greet"])) == (0, 2)
    assert 'Use a "param".' in capsys.readouterr().out


def test_a_handout_can_leave_out_hints_and_never_overwrites(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["handout", "week", "3", "--no-hints"]) == 0
    assert not list(tmp_path.rglob("guide.toml"))
    assert Path("week/notebooks/03_bash_params.ipynb").exists()
    assert [one["folder"] for one in tomllib.loads(("week" / MANIFEST).read_text())["lesson"]] == [
        "03_bash_params"
    ]
    assert main(["handout", "week", "3"]) == 2


def reaches_out(exercise):
    own = (path for path in exercise.grader_files() if path.parent == exercise.grader.parent)
    return any(re.search(rb"__file__|exercise_of", path.read_bytes()) for path in own)


ONE_OF_EACH_LESSON = {
    one.lesson: one for one in reversed(Course.bundled().exercises.values()) if reaches_out(one)
}


@pytest.mark.system
@pytest.mark.parametrize("exercise", ONE_OF_EACH_LESSON.values(), ids=list(ONE_OF_EACH_LESSON))
def test_a_grader_that_reads_other_files_works_away_from_its_course(exercise, tmp_path):
    write_files(tmp_path, for_grading([exercise]))
    result = grading.check(Course(tmp_path).exercise(exercise.id), exercise.solution())
    assert result.status == "passed", result


@pytest.mark.usefixtures("stand_in")
def test_a_starter_that_was_solved_in_place_is_not_handed_out_or_scored_zero(
    course, solution, grade, make_folder, tmp_path, capsys
):
    (course.root / course.exercise("greet").path / "greet.py").write_text(solution)
    assert main(["handout", str(tmp_path / "week"), "--course", str(course.root)]) == 2
    assert "is the solution" in capsys.readouterr().err
    assert grade(make_folder({"ada/greet.py": solution})).scores == {"ada": 3}
