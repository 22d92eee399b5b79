"""Each rule's examples, in `<kind>/examples.toml`. They are model-written and model-labelled.

| Key | Holds |
|---|---|
| `dag`, `top`, `args` | The body of a `with DAG(...)` block, the code above it, and the DAG's arguments |
| `source` | Or the whole DAG file |
| `files`, `inputs`, `no_date`, `graded` | What else the run has |
| `at`, `file`, `says` | The one finding is on the first line with this text, and has these words |
| `fix`, `fixed_inputs` | Pairs of old and new text, or other inputs, which make the example a good one |
| `state` | How the good run ends, if not in success |
| `about` | The mistake, in a sentence |

An example with no `at` is good as it stands. The quick suite runs the first mistake of each rule and a sample of the
good examples, and lints every example that is one file.
"""

import ast
import io
import json
import random
import re
import textwrap
import tokenize
import tomllib
from pathlib import Path

import msgspec
import pytest

from daglings.course.finding_lessons import with_lesson
from daglings.engine.rendering import render_each
from daglings.findings.rules import RULES
from daglings.record import Inputs, Request

EXAMPLES = {
    f"{path.parent.name}/{name}": example | {"kind": path.parent.name}
    for path in sorted(Path(__file__).parent.glob("*/examples.toml"))
    for name, example in tomllib.loads(path.read_text()).items()
}
BAD = [name for name, example in EXAMPLES.items() if "at" in example]
# A task in another Python imports Airflow again, which takes seconds. test_lint.py has that rule's quick case.
FIRST = {EXAMPLES[name]["kind"]: name for name in reversed(BAD) if "subprocess/" not in name}.values()
# Words that would mislead a rule that searched the source's text.
WORDS = ("quote", "shlex", "or", "pipefail", "timedelta", "skip", "render", "params", "xcom_push", "default")
COMMENTS = (*WORDS, "@task", "{{ ds }}", "set -e", "from airflow import DAG", "return x", "check=True")


def cases(names, quick):
    return [pytest.param(name, marks=() if name in quick else pytest.mark.system) for name in names]


def files_of(example, header):
    source = example.get("source") or (
        f"{header}{example.get('top', '')}\nwith DAG('trial', {example.get('args', '')}) as dag:\n"
        f"{textwrap.indent(example['dag'], '    ')}\n"
    )
    return {"main.py": source} | example.get("files", {})


def inputs_of(example, key="inputs"):
    given = example.get(key, example.get("inputs", {}))
    return msgspec.convert(given | ({"date": None} if example.get("no_date") else {}), Inputs)


def expected(example, files):
    file = example.get("file", "main.py")
    lines = enumerate(files[file].split("\n"), start=1)
    return [(example["kind"], file, next(number for number, text in lines if example["at"] in text))]


def fixed(example, header=""):
    files, fix = files_of(example, header), example.get("fix", [])
    for old, new in zip(fix[::2], fix[1::2], strict=True):
        files = {name: text.replace(old, new) for name, text in files.items()}
    return files, inputs_of(example, "fixed_inputs"), example.get("graded", False)


@pytest.mark.parametrize("name", cases(BAD, FIRST))
def test_the_mistake_is_named_at_its_line(explain, header, name):
    example = EXAMPLES[name]
    files = files_of(example, header)
    run = explain(files, inputs_of(example), "main.py")
    assert [(one.kind, one.file, one.line) for one in run.findings] == expected(example, files)
    (found,) = run.findings
    assert example.get("says", "") in f"{found.message} {found.fix} Lesson {with_lesson(found).lesson}."


# Several mistakes have the same good twin, which needs only one run.
GOOD = [*{repr(fixed(EXAMPLES[name])): name for name in EXAMPLES}.values()]


@pytest.mark.parametrize("name", cases(GOOD, [name for name in GOOD if name in FIRST][::8]))
def test_good_code_has_no_finding(explain, header, name):
    files, inputs, graded = fixed(EXAMPLES[name], header)
    run = explain(files, inputs, "main.py", graded=graded)
    assert run.findings == []
    assert run.state == EXAMPLES[name].get("state", "success")


def test_lint_names_the_same_mistake_as_a_run_or_none(header, tmp_path):
    files, allowed = {}, {}
    for name, example in EXAMPLES.items():
        if example.keys().isdisjoint({"files", "inputs", "fixed_inputs", "no_date", "graded"}):
            stem = re.sub(r"\W", "_", name)
            files[f"{stem}.py"] = files_of(example, header)["main.py"]
            allowed[f"{stem}.py"] = example["kind"] if "at" in example else None
            files[f"{stem}_fixed.py"] = fixed(example, header)[0]["main.py"]
    for file, source in files.items():
        (tmp_path / file).write_text(source)
    results = []
    render_each(Request(action="lint", dag_file="", files=files, folder=str(tmp_path)), results.append)
    assert len(results) == len(files)
    assert [fault for result in results for fault in result.finding_faults] == []
    only_in_lint = {rule.name for rule in RULES if rule.scope == "lint"}
    found = {
        (result.file, one.kind)
        for result in results
        for one in result.findings
        if one.kind not in only_in_lint
    }
    assert found - allowed.items() == set()
    assert len(found) > len(allowed) * 2 / 3


def test_every_rule_has_several_examples():
    kinds = [EXAMPLES[name]["kind"] for name in BAD]
    # A request holds only text, so test_guarantees.py has the files that are not UTF-8.
    several = {kind for kind in kinds if kinds.count(kind) > 1} | {"template-file-not-utf8"}
    # test_lint.py has the rules that only `lint` applies.
    assert {rule.name for rule in RULES if rule.scope != "lint"} == several


def new_names(source, elsewhere, draw):
    """For the variables and functions that nothing refers to by text, as a task's id may be."""
    nodes = list(ast.walk(ast.parse(source)))
    methods = {item for node in nodes if isinstance(node, ast.ClassDef) for item in ast.walk(node)}
    own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    own |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    kept = [
        elsewhere,
        *(ast.unparse(node) for node in nodes if isinstance(node, ast.JoinedStr | ast.Constant)),
    ]
    kept += [str(getattr(node, field, "")) for node in nodes for field in ("attr", "arg")]
    kept += [ast.unparse(node) for node in nodes if isinstance(node, ast.alias) or node in methods]
    return {
        name: f"{name}_{draw.choice(WORDS)}" for name in sorted(own - {*re.findall(r"\w+", " ".join(kept))})
    }


def disguised(source, elsewhere, draw):
    """The source with other names, comments and line breaks, and the old line of each new one."""
    try:
        names = new_names(source, elsewhere, draw)
    except SyntaxError:
        names = None
    lines = source.split("\n")
    tokens = [] if names is None else list(tokenize.generate_tokens(io.StringIO(source).readline))
    edits, in_f_string = [], 0
    for token in tokens:
        kind = tokenize.tok_name[token.type]
        in_f_string += (kind == "FSTRING_START") - (kind == "FSTRING_END")
        if kind == "NAME" and token.string in names:
            edits.append((token, names[token.string]))
        elif kind == "NEWLINE" or (token.string == "(" and not in_f_string and draw.random() < 0.5):
            indent = " " * token.start[1] if token.string == "(" else ""
            edits.append((token, f"{token.string.strip()}  # {draw.choice(COMMENTS)}\n{indent}"))
    for token, text in reversed(edits):
        line = lines[token.start[0] - 1]
        lines[token.start[0] - 1] = line[: token.start[1]] + text + line[token.end[1] :]
    lines[0] = f"# {' '.join(COMMENTS)}\n{lines[0]}"
    return "\n".join(lines), [number for number, line in enumerate(lines, 1) for _ in line.split("\n")]


# Every rule has two mistakes in a row, so this has at least one of each.
DISGUISED = BAD[::2]


@pytest.mark.parametrize("name", cases(DISGUISED, random.Random(13).sample(DISGUISED, 8)))
def test_names_comments_and_line_breaks_change_no_finding(explain, header, name):
    example, draw = EXAMPLES[name], random.Random(name)
    files = files_of(example, header)
    elsewhere = json.dumps([example.get("files"), example.get("inputs")])
    source, old_lines = disguised(files["main.py"], elsewhere, draw)
    scripts = {file: f"{text}\n# {' '.join(WORDS)}" for file, text in files.items() if file.endswith(".sh")}
    run = explain(files | scripts | {"main.py": source}, inputs_of(example), "main.py")
    found = [
        (one.kind, one.file, old_lines[one.line - 1] if one.file == "main.py" else one.line)
        for one in run.findings
    ]
    assert found == expected(example, files)
