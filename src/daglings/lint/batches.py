"""Shares one DAG folder's files out among workers. A worker imports a large library once for all its files."""

import math
import re
from pathlib import PurePath

from daglings.engine import limits

# More files to a worker save little more time, and each one's DAGs stay in its memory.
_MOST_FILES = 100
# Starting one more worker takes about as long as this many files.
_FEWEST_FILES = 8
_IMPORT = re.compile(r"^[ \t]*(?:from|import) [^(\n]*(?:\([^)]*)?", re.MULTILINE)
_CHANGED_NAME = re.compile(
    r"""^[ \t]*(?!sys\.path|os\.environ|Variable\.)(?:  # These changes do not last until the next file.
        (\w+) \.[\w.]+ [ \t]*[+|]?=(?!=)
        | setattr\(\s*(\w+)
        | (\w+) (?:\.\w+)* \.(?:set\w*|register\w*|patch\w*|simplefilter|filterwarnings)\(
        # A list or a dict with a plain lower-case name is the project's own, and is made again for each file.
        | (?![a-z_]\w*(?:\[|\.\w+\()) (\w+) (?:\.\w+)* (?:\[.*\] [ \t]*=(?!=) | \.(?:append|extend|update)\()
    )""",
    re.MULTILINE | re.VERBOSE,
)


def batches(dag_files: dict[str, str], modules: dict[str, str]) -> list[list[str]]:
    """The names of each worker's DAG files. Both arguments hold sources by name; `modules` are the other files.

    A file that changes a library, as `BashOperator.template_ext = ()` does, has a worker to itself, and so does one
    that imports such a file. In a deployment, each file has its own process.
    """
    sources = modules | dag_files
    imported = {name: set(re.findall(r"\w+", " ".join(_IMPORT.findall(sources[name])))) for name in sources}
    changers = {
        name for name in sources if imported[name] & set(map("".join, _CHANGED_NAME.findall(sources[name])))
    }
    found = changers
    while found:
        module_names = set(map(_module_name, found))
        found = {name for name in sources.keys() - changers if imported[name] & module_names}
        changers = changers | found
    alone = changers & dag_files.keys()
    shared = [name for name in dag_files if name not in alone]
    workers = max(
        math.ceil(len(shared) / _MOST_FILES), min(limits.CORES, math.ceil(len(shared) / _FEWEST_FILES))
    )
    return [*(shared[index::workers] for index in range(workers)), *([name] for name in sorted(alone))]


def _module_name(file: str) -> str:
    path = PurePath(file)
    return path.parent.name if path.stem == "__init__" and path.parent.name else path.stem
