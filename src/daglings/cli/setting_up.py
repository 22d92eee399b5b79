"""`init`, `update` and `lab`."""

import os
import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from daglings import grading
from daglings.cli.terminal import Command, say
from daglings.course import MANIFEST, Course, nearest_root
from daglings.display.marks import count
from daglings.errors import DaglingsError
from daglings.workspace import Workspace
from daglings.workspace.copies import Changes, hand_out, is_behind


def add_course_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--course", type=Path, metavar="DIR", help="a course's folder; by default, the course that you are in"
    )


def chosen_course(options: Namespace) -> Course:
    if options.course is None:
        return _surrounding_course()
    if not (options.course / MANIFEST).is_file():
        raise DaglingsError(f"{options.course} has no {MANIFEST}. Start a course there with `daglings new`.")
    return Workspace(options.course.resolve()).course


def _surrounding_course() -> Course:
    root = nearest_root(Path.cwd())
    return Workspace(root).course if root else Course.bundled()


def init_command(parser: ArgumentParser) -> Command:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to put the workspace")
    add_course_option(parser)
    return _init


def _init(options: Namespace) -> int:
    exists = (options.folder / MANIFEST).exists()
    course = Workspace(options.folder).course if exists and not options.course else chosen_course(options)
    changes = hand_out(course, options.folder)
    if exists or changes.set_aside:
        _report(changes)
    say(
        f"Your workspace is {options.folder}. Open it with `daglings lab {shlex.quote(str(options.folder))}`."
    )
    return 0


def update_command(parser: ArgumentParser) -> Command:
    return _update


def _update(options: Namespace) -> int:
    workspace = Workspace.find()
    if workspace.course.root == workspace.root:
        raise DaglingsError(
            "This is the course itself, which `git pull` updates. Run `update` inside a workspace."
        )
    _report(hand_out(workspace.course, workspace.root))
    return 0


def _report(changes: Changes) -> None:
    for edited, aside in changes.set_aside.items():
        say(f"Kept your {edited}. Its new version is {aside}.")
    say(
        f"Added {count(len(changes.added), 'file')} and replaced {len(changes.replaced)} that you had not edited."
    )


def lab_command(parser: ArgumentParser) -> Command:
    parser.add_argument(
        "folder", type=Path, nargs="?", metavar="DIR", help="the workspace; by default, workspace/"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--port", type=int, default=8888, help="the first port to try")
    return _lab


def _default_workspace() -> Path:
    """The workspace that we are in, if it is a learner's rather than a course's own folder."""
    root = nearest_root(Path.cwd())
    if root and Workspace(root).course.root != root:
        return root
    return (root or Path.cwd()) / "workspace"


def _lab(options: Namespace) -> int:
    grading.warm_up()
    workspace = Workspace((options.folder or _default_workspace()).resolve())
    if not (workspace.root / MANIFEST).exists():
        hand_out(_surrounding_course(), workspace.root)
    elif is_behind(workspace.course, workspace.root):
        say(
            f"The course has changed. To bring that in, keeping your edits: `daglings update` in {workspace.root}."
        )
    upcoming = workspace.next_exercise()
    page = Path("notebooks", f"{upcoming.lesson if upcoming else '00_start'}.ipynb")
    if upcoming and not (workspace.root / page).exists():
        page = upcoming.path / "README.md"
    arguments = [
        "--ip=127.0.0.1",
        f"--port={options.port}",
        f"--ServerApp.root_dir={workspace.root}",
        f"--LabApp.default_url=/lab/tree/{page.as_posix()}",
        f"--LabApp.app_settings_dir={Path(__file__).with_name('lab_settings')}",
        # The course works offline, and a browser in a sandbox cannot open Jupyter's redirect file.
        "--LabApp.extension_manager=readonly",
        "--ServerApp.use_redirect_file=False",
        "--MappingKernelManager.transport_encryption=auto",
        "--log-level=WARN",
        "--ServerApp.allow_root=True",
        *(["--no-browser"] if options.no_browser else []),
    ]
    # So that `daglings` works in JupyterLab's terminal, and the kernel is this Python.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    os.environ.update(PATH=path, JUPYTER_PREFER_ENV_PATH="1")
    say(f"Opening JupyterLab on {workspace.root}. Ctrl-C ends it.")
    os.chdir(workspace.root)
    os.execv(sys.executable, [sys.executable, "-P", "-m", "daglings.cli.lab_server", *arguments])
