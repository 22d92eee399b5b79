import nbformat
import pytest

from daglings.authoring.notebooks import execute
from daglings.classroom.results_folder import read_results
from daglings.errors import DaglingsError


def run_on(folder, workspace):
    path = workspace.root / "notebooks/instructor.ipynb"
    notebook = nbformat.read(path, as_version=4)
    next(
        cell for cell in notebook.cells if cell.cell_type == "code"
    ).source = f"RESULTS_FOLDER = {str(folder)!r}"
    notebook.cells.append(
        nbformat.v4.new_code_cell("print('plotted', sum(bar.get_height() for bar in axes.patches))")
    )
    nbformat.write(notebook, path)
    cells = execute(path, workspace.root).cells
    return "".join(output.get("text", "") for cell in cells for output in cell.get("outputs", []))


@pytest.mark.parametrize(
    ("files", "hand_mark", "plotted"),
    [
        ({"ada/greet.py": "good good good", "bo/load.py": "good", "cy/a.rar": ""}, "ada,,total,,5.5,", 2),
        pytest.param({"ada/a.rar": ""}, "", 0, marks=pytest.mark.system),
    ],
    ids=["above full marks", "nobody has a mark"],
)
def test_it_shows_any_class_and_changes_no_file(
    grade, make_folder, stand_in, workspace, files, hand_mark, plotted
):
    source = make_folder(files)
    grade(source, exercises=["1"]).mark_by_hand(hand_mark)
    folder = grade(source, exercises=["1"]).folder

    def contents():
        return {
            path: path.read_bytes() for top in (source, folder) for path in top.rglob("*") if path.is_file()
        }

    before = contents()
    assert f"plotted {plotted}" in run_on(folder, workspace)
    assert contents() == before


def test_a_folder_of_submissions_is_refused(make_folder):
    with pytest.raises(DaglingsError, match="not a results folder"):
        read_results(make_folder({"ada/greet.py": ""}))
