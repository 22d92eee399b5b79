import json
import re
from urllib.parse import unquote

import pytest

from daglings.cli import COMMANDS
from daglings.course import Course

ROOT = Course.bundled().root
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("notebooks/*.*")]


def prose(path):
    text = path.read_text()
    if path.suffix == ".ipynb":
        text = "\n".join(
            "".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "markdown"
        )
    return re.sub(r"```.*?```", "", text, flags=re.DOTALL)


@pytest.mark.parametrize("path", sorted(PAGES), ids=lambda path: path.name)
def test_links_to_our_own_files_resolve(path):
    targets = re.findall(r"\]\((?!https?:|#)([\w./%-]+)[^)]*\)", prose(path))
    assert [target for target in targets if not (path.parent / unquote(target)).exists()] == []


def anchors(path):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "path", sorted(page for page in PAGES if page.parent.name != "notebooks"), ids=lambda path: path.name
)
def test_links_to_headings_resolve(path):
    links = re.findall(r"\]\(([\w./-]+\.md)?#([^)]+)\)", prose(path))
    assert [
        link for link in links if link[1].lower() not in anchors(path.parent / (link[0] or path.name))
    ] == []


def test_every_command_is_in_the_reference():
    reference = (ROOT / "docs/commands.md").read_text()
    assert [name for name in COMMANDS if not re.search(rf"`{name}[ `]", reference)] == []


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.*")), ids=lambda path: path.name)
def test_each_term_that_is_linked_is_in_the_glossary(path):
    terms = re.findall(r"^## (.+)", prose(ROOT / "notebooks/glossary.md"), re.MULTILINE)
    linked = set(re.findall(r"\(glossary\.md#([^)]+)\)", prose(path)))
    # JupyterLab's anchors keep a heading's capital letters.
    assert linked - {term.replace(" ", "-") for term in terms} == set()
