"""Each way of installing gives a working course."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from daglings import engine
from daglings.course import Course

pytestmark = pytest.mark.system

COURSE = Course.bundled()
UV = [sys.executable, "-m", "uv"]


def call(*command, cwd=None):
    finished = subprocess.run(
        [str(part) for part in command], cwd=cwd, capture_output=True, text=True, check=False
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished


@pytest.fixture
def clone(tmp_path):
    """The project's files as they are now, in a path with a space and an accent."""
    root = tmp_path / "my clöne"
    for name in call("git", "ls-files", "-coz", "--exclude-standard", cwd=COURSE.root).stdout.split("\0"):
        if (COURSE.root / name).is_file():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(COURSE.root / name, root / name)
    return root


def commit(folder):
    for command in ("init -q", "add .", "-c user.name=t -c user.email=t@t.invalid commit -qm all"):
        call("git", *command.split(), cwd=folder)


def grade_an_answer(daglings, folder, answer):
    call(daglings, "init", folder)
    listed = json.loads(call(daglings, "list", "--json", cwd=folder).stdout)
    assert [row["id"] for row in listed] == list(COURSE.exercises)
    (folder / "exercises/03_bash_params/announce_file/announce_file.py").write_text(answer)
    try:
        call(daglings, "check", "announce_file", cwd=folder)
    finally:
        call(daglings, "stop")


@pytest.fixture
def solution():
    return COURSE.exercise("announce_file").solution()["announce_file.py"]


def test_the_launcher_sets_up_once_and_again_when_the_pins_change(clone, tmp_path, solution):
    launcher = clone / "daglings"
    assert "Setting up" in call(launcher, "--version").stderr
    assert call(launcher, "--version").stderr == ""
    with (clone / "pins.txt").open("a") as pins:
        pins.write("# changed\n")
    assert "Setting up" in call(launcher, "--version").stderr
    grade_an_answer(launcher, tmp_path / "work", solution)


def test_the_launcher_refuses_python_3_15_before_it_installs(clone, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.version_info = (3, 15, 0)")
    settings = os.environ | {"DAGLINGS_PYTHON": sys.executable, "PYTHONPATH": str(tmp_path)}
    finished = subprocess.run([clone / "daglings"], env=settings, capture_output=True, text=True, check=False)
    assert (finished.returncode, "does not run on 3.15" in finished.stderr) == (2, True)
    assert not (clone / ".venv").exists()


def test_a_clone_with_git_for_windows_settings_has_unix_line_endings(clone, tmp_path):
    commit(clone)
    call("git", "-c", "core.autocrlf=true", "clone", clone, tmp_path / "windows")
    listing = call("git", "ls-files", "--eol", cwd=tmp_path / "windows").stdout
    assert ("w/lf" in listing, "w/crlf" in listing) == (True, False)


@pytest.mark.parametrize("platform", ["x86_64-apple-darwin", "aarch64-apple-darwin"])
@pytest.mark.parametrize("python", ["3.11", "3.14"])
def test_every_pin_has_a_wheel_for_macos(platform, python):
    target = ["--python-platform", platform, "--python-version", python, "--only-binary", ":all:"]
    call(*UV, "pip", "compile", "pyproject.toml", "-c", "pins.txt", *target, cwd=COURSE.root)


def test_a_git_url_installs_the_whole_course_and_hides_its_solutions(clone, tmp_path, solution):
    commit(clone)
    venv = tmp_path / "venv"
    call(*UV, "venv", "--python", sys.executable, venv)
    install = [*UV, "pip", "install", "--python", venv, "-c", "pins.txt"]
    call(*install, f"git+{clone.rename(tmp_path / 'repository').as_uri()}", cwd=COURSE.root)
    shutil.rmtree(tmp_path / "repository")
    [bundled] = venv.glob("lib/*/site-packages/daglings/bundled")
    for name in ("dags/file_reader.py", "notebooks/glossary.md", "notebooks/images/01_components.svg"):
        assert (bundled / name).exists()
    hidden = Path(bundled, "solutions/03_bash_params/announce_file/announce_file.py")
    assert hidden.exists()
    peek = f"import subprocess\nassert subprocess.run(['cat', {str(hidden)!r}]).returncode\n"
    grade_an_answer(
        venv / "bin/daglings", tmp_path / "work", peek * ("files" in engine.protections()) + solution
    )
