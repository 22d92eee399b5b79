"""Variables that hold JSON."""

import ast

from daglings.findings.backend import in_secrets_file
from daglings.findings.case import Case
from daglings.findings.code import inside, last_name
from daglings.findings.evidence import Turn
from daglings.findings.kind import Hits, finding
from daglings.findings.lookups import asked_at, missed, on_hand
from daglings.findings.values import ABOUT_TEXT


@finding("task", 6, "`var.json.get('a.b', default)` always gives the default")
def path_as_variable_name(case: Case, turn: Turn) -> Hits:
    """`get` takes a variable's name, and not a path into its JSON."""
    for lookup in missed(turn):
        name, dot, rest = lookup.name.partition(".")
        if (
            dot
            and lookup.what == "variable"
            and rest.partition(".")[0] in str(on_hand(case, "variable").get(name, ""))
        ):
            yield (
                asked_at(case, turn, lookup),
                f"There is no variable called `{lookup.name}`. The variable is `{name}`, and `{rest}` is inside its JSON.",
                f"Get `{name}` first and then the key, as in `var.json.get({name!r}, {{}}).get({rest!r})`.",
            )


@finding("task", 13, "`Variable ... not found`, though it is in the variables file")
def variable_not_text(case: Case, turn: Turn) -> Hits:
    """In a variables file, a JSON value must be written as text, and not as a nested object."""
    for lookup in missed(turn):
        if lookup.what == "variable" and isinstance(
            in_secrets_file(case, "variable").get(lookup.name), dict | list
        ):
            yield (
                asked_at(case, turn, lookup),
                f"The variables file has `{lookup.name}` as a nested object. Airflow needs text there, and "
                "reports anything else as not found.",
                "In the file, write the value as one string of JSON. In YAML, a `|` before the block does that.",
            )


@finding("failure", 6, "`Variable ... not found` from `var.json`, or `string indices must be integers`")
def variable_and_json(case: Case, turn: Turn) -> Hits:
    """A variable is text until it is read as JSON, and one that is not valid JSON is then reported as missing."""
    statement = case.code.statement(case.failure_place(turn)) if turn.lookups else None
    for lookup in (lookup for lookup in turn.lookups if lookup.what == "variable" and lookup.site):
        name, place = lookup.name, asked_at(case, turn, lookup)
        if lookup.as_json and not lookup.found and isinstance(on_hand(case, "variable").get(name), str):
            if not case.evidence.graded:
                yield (
                    place,
                    f"The variable `{name}` exists, but it is not valid JSON, and Airflow reports that as not found.",
                    "Read it as text, with `var.value`, or store JSON, with double quotes.",
                )
        elif lookup.found and not lookup.as_json and statement and ABOUT_TEXT.search(turn.failure.message):
            values = [call for value in case.code.values_of(statement) for call in inside(value, ast.Call)]
            if any(
                case.code.place(call) == place and not isinstance(case.code.parent(call), ast.Call)
                for call in values
                if last_name(call) == "get"
            ):
                yield (
                    place,
                    f"The variable `{name}` is text, and the task uses it as a number, a list or a dict.",
                    "Pass `deserialize_json=True`, or convert it with `int(...)`.",
                )
