"""Variables and connections that are not found, or are read in the wrong way. Their values are never shown."""

import contextlib
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml
from jinja2 import nodes

from daglings.findings.analysis import jinja
from daglings.findings.analysis.names import closest
from daglings.findings.analysis.run import Analysis
from daglings.findings.evidence import Lookup, Turn
from daglings.findings.rule import Hits, rule
from daglings.record import Place

_BACKEND = "AIRFLOW__SECRETS__BACKEND"
_OPTIONS = f"{_BACKEND}_KWARGS"
# Airflow's own names that look like those two. Three underscores end a team's name.
_LOOKALIKES = re.compile(rf"{_BACKEND}((_KWARGS)?(_CMD|_SECRET)?|_KWARG__\w+)|AIRFLOW__(WORKERS__|\w+___)\w+")
_PREFIXES = {"variable": "AIRFLOW_VAR_", "connection": "AIRFLOW_CONN_"}


def _mapping(text: str) -> dict[str, Any]:
    with contextlib.suppress(yaml.YAMLError):
        if isinstance(content := yaml.safe_load(text), dict):
            return {str(name): value for name, value in content.items()}
    return {}


def _in_secrets_file(analysis: Analysis, what: str) -> dict[str, Any]:
    """The variables or the connections in the file that the local-filesystem backend serves."""
    environment = analysis.evidence.environment
    if not environment.get(_BACKEND, "").endswith(".LocalFilesystemBackend"):
        return {}
    if not isinstance(path := _mapping(environment.get(_OPTIONS, "")).get(f"{what}s_file_path"), str):
        return {}
    text = analysis.evidence.read(str(Path(path).absolute()))
    return dict(re.findall(r"^([^#=\s]+)=(.*)", text, re.M)) if path.endswith(".env") else _mapping(text)


def _misspelt_settings(analysis: Analysis) -> dict[str, str]:
    """Each environment variable that is a misspelling of a missing backend setting, with that setting."""
    environment = analysis.evidence.environment
    unknown = (name for name in environment if "SECRET" in name.upper() and not _LOOKALIKES.fullmatch(name))
    slips = {name: closest(name, (_BACKEND, _OPTIONS), 0.9) for name in unknown}
    return {name: meant for name, meant in slips.items() if meant and meant not in environment}


@rule("task", "`Variable ... not found`, though a secrets backend has it")
def misspelt_setting(analysis: Analysis, turn: Turn) -> Hits:
    """The name of a setting for the secrets backend is misspelt, and Airflow ignores it."""
    for lookup in [lookup for lookup in turn.lookups if not lookup.found][:1]:
        for name, meant in _misspelt_settings(analysis).items():
            written = (
                Place(file, number)
                for file, text in analysis.run.sources.items()
                for number, line in enumerate(text.split("\n"), start=1)
                if re.search(rf"^[^#]*\b{re.escape(name)}\b", line)
            )
            effect = "the secrets backend is off" if meant == _BACKEND else "the backend has no options"
            yield (
                next(written, None) or analysis.place(turn, lookup.site, lookup.name),
                f"Airflow has no setting called `{name}`, and ignores it. So {effect}, and the {lookup.what} "
                f"{analysis.show(lookup.name)} is not found.",
                f"Write `{meant}`.",
            )


@rule("task", "`var.get('a')`, or `var.json.get('a.b', default)`, always gives the default")
def path_as_variable_name(analysis: Analysis, turn: Turn) -> Hits:
    """`get` belongs after `var.value` or `var.json`. It takes a variable's name, and not a path into its JSON."""
    for rendering in (one for one in turn.renderings if "var" in one.template):
        for call in jinja.tree(rendering.template).find_all(nodes.Call):
            if jinja.path(call) == "var.get()" and call.args[:1] not in (
                [nodes.Const("value")],
                [nodes.Const("json")],
            ):
                yield (
                    analysis.place(turn, rendering.site(call.lineno), "get"),
                    "`var` is a dict that holds only `value` and `json`, so `var.get` never finds a variable.",
                    "Write `var.value.get(...)`.",
                )
    for lookup in _failed_lookups(turn):
        name, dot, rest = lookup.name.partition(".")
        if (
            dot
            and lookup.what == "variable"
            and rest.partition(".")[0] in str(_available(analysis, "variable").get(name, ""))
        ):
            yield (
                _lookup_place(analysis, turn, lookup),
                f"There is no variable called `{lookup.name}`. The variable is `{name}`, and "
                f"`{rest}` is inside its JSON.",
                f"Get `{name}` first and then the key, as in `var.json.get({name!r}, {{}}).get({rest!r})`.",
            )


@rule("task", "`Variable ... not found`, though it is in the variables file")
def variable_not_text(analysis: Analysis, turn: Turn) -> Hits:
    """In a variables file, a JSON value must be written as text, and not as a nested object."""
    for lookup in _failed_lookups(turn):
        if lookup.what == "variable" and isinstance(
            _in_secrets_file(analysis, "variable").get(lookup.name), dict | list
        ):
            yield (
                _lookup_place(analysis, turn, lookup),
                f"The variables file has `{lookup.name}` as a nested object. Airflow needs text there, and "
                "reports anything else as not found.",
                "In the file, write the value as one string of JSON. In YAML, a `|` before the block does that.",
            )


@rule("failure", "`Variable ... not found` from `var.json`, though it exists", blames_inputs=True)
def variable_and_json(analysis: Analysis, turn: Turn) -> Hits:
    """A variable that is not valid JSON is reported as missing when it is read as JSON."""
    for lookup in _failed_lookups(turn):
        if lookup.as_json and isinstance(_available(analysis, "variable").get(lookup.name), str):
            yield (
                _lookup_place(analysis, turn, lookup),
                f"The variable `{lookup.name}` exists, but it is not valid JSON, and Airflow reports that as not found.",
                "Read it as text, with `var.value`, or store JSON, with double quotes.",
            )


def _available(analysis: Analysis, what: str) -> dict[str, Any]:
    """The variables or the connections that the run could have found, by name."""
    prefix, environment = _PREFIXES[what], analysis.evidence.environment
    exported = {
        name.removeprefix(prefix).lower(): value
        for name, value in environment.items()
        if name.startswith(prefix)
    }
    stored: dict[str, Any] = getattr(analysis.evidence.inputs, f"{what}s")
    return stored | exported | _in_secrets_file(analysis, what)


def _failed_lookups(turn: Turn) -> list[Lookup]:
    return [
        lookup
        for lookup in turn.lookups
        if not lookup.found and (lookup.site or f"`{lookup.name}`" in turn.failure.message)
    ]


def _lookup_place(analysis: Analysis, turn: Turn, lookup: Lookup) -> Place | None:
    return analysis.place(turn, lookup.site, lookup.name)


def _exported_at(analysis: Analysis, turn: Turn, what: str, name: str) -> Place | None:
    return analysis.place_of(turn, _PREFIXES[what] + name.upper())


@rule("task", "`Variable gate not found`, for `var.value.gate-colour`")
def hyphen_in_name(analysis: Analysis, turn: Turn) -> Hits:
    """Jinja reads a hyphen as a minus sign."""
    # A placeholder stands for the first part, so the error is about the second.
    is_assumed = turn.is_only_rendered and turn.failure.type == "UndefinedError"
    for lookup in turn.lookups[-1:] if is_assumed else _failed_lookups(turn):
        if whole := jinja.hyphenated(lookup.site.text if lookup.site else "", lookup.name):
            yield (
                _lookup_place(analysis, turn, lookup),
                f"Jinja reads the hyphen in `{whole}` as a minus sign, so it looked for the "
                f"{lookup.what} `{lookup.name}`.",
                f"Put the name in quotes: `.get({whole!r})`.",
            )


@rule("task", "`The conn_id ... isn't defined`, though you set it")
def connection_uri_not_encoded(analysis: Analysis, turn: Turn) -> Hits:
    """A `/`, `?` or `#` in a password splits the URI in the wrong place."""
    for lookup in turn.lookups:
        uri = _available(analysis, "connection").get(lookup.name) if lookup.what == "connection" else None
        if not isinstance(uri, str) or not re.match(r"[\w+-]+://[^:/@]*:[^@]*[/?#][^@]*@", uri):
            continue
        try:
            _ = urlsplit(uri).port
        except ValueError:
            yield (
                _exported_at(analysis, turn, "connection", lookup.name)
                or _lookup_place(analysis, turn, lookup),
                f"The password in the URI of `{lookup.name}` has a character that means something in a URI, "
                "so Airflow cannot read the connection.",
                'Percent-encode it with `urllib.parse.quote(password, safe="")`, or give the connection as JSON.',
            )


@rule("task", "`Variable ... not found`, or `The conn_id ... isn't defined`")
def name_not_found(analysis: Analysis, turn: Turn) -> Hits:
    """The variable or the connection is misspelt, or the run was not given it."""
    for lookup in _failed_lookups(turn):
        name, what = lookup.name, lookup.what
        known = _available(analysis, what)
        if name in known or "{{" in name or name.partition(".")[0] in known or _misspelt_settings(analysis):
            continue
        written = "\n".join([analysis.literals, *analysis.templates])
        is_fatal = name in turn.failure.message and re.search("not found|isn't defined", turn.failure.message)
        unused = [one for one in known if not re.search(rf"(?<![\w-]){re.escape(one)}(?![\w-])", written)]
        meant = closest(name, unused, 0.8 if is_fatal else 0.9) if name in written else None
        other = "variable" if what == "connection" else "connection"
        on_other_side = dict.fromkeys(turn.params, "a param") | dict.fromkeys(
            _available(analysis, other), f"a {other}"
        )
        miscased = [
            key for key in analysis.evidence.environment if key.upper() == _PREFIXES[what] + name.upper()
        ]
        place = _lookup_place(analysis, turn, lookup)
        if name not in analysis.words_at(lookup.site):
            place = analysis.place_of(turn, name) or place
        if is_fatal and what == "connection" and name not in written and not lookup.site:
            message = f"`{turn.task.task_id}` names no connection, so it uses its default, `{name}`, "
            message += "which this run does not have."
            fix = "Give the task the id of a connection that exists, in its `conn_id` or `..._conn_id`."
        elif meant and (is_fatal or not analysis.evidence.graded):
            message = f"There is no {what} called `{name}`, but there is `{meant}`."
            fix = "Use the same name in both places."
        elif is_fatal and name in on_other_side and not analysis.evidence.graded:
            message = f"`{name}` is {on_other_side[name]}, and not a {what}."
            fix = f"Read it as {on_other_side[name]}."
        elif is_fatal and miscased:
            message = f"Airflow looks for `{miscased[0].upper()}`, in capitals."
            fix = "Rename the environment variable."
        elif is_fatal and not analysis.evidence.graded:
            used = analysis.words_at(lookup.site)
            getter = "Variable" if "Variable" in used else "var.json" if lookup.as_json else "var.value"
            default = f" Or give a default: `{getter}.get({name!r}, ...)`." if what == "variable" else ""
            message = f"This run has no {what} called `{name}`."
            fix = f"Supply it with `--{what}s`, or as `{_PREFIXES[what]}{name.upper()}`.{default}"
        else:
            continue
        yield place, message, fix


@rule("task", "A variable keeps its old value, whatever you store", blames_inputs=True)
def shadowed_by_environment(analysis: Analysis, turn: Turn) -> Hits:
    """Airflow reads `AIRFLOW_VAR_` and `AIRFLOW_CONN_` variables before its database."""
    warned = re.findall(
        r"The variable (\S+) is defined in the EnvironmentVariablesBackend", "\n".join(turn.task.log)
    )
    shadowed = [("variable", name, analysis.place_of(turn, name)) for name in warned]
    for lookup in turn.lookups:
        stored = getattr(analysis.evidence.inputs, f"{lookup.what}s").get(lookup.name)
        exported = analysis.evidence.environment.get(_PREFIXES[lookup.what] + lookup.name.upper())
        if stored is not None and exported not in (None, stored):
            shadowed.append((lookup.what, lookup.name, _lookup_place(analysis, turn, lookup)))
    for what, name, place in shadowed:
        yield (
            _exported_at(analysis, turn, what, name) or place,
            f"`{_PREFIXES[what]}{name.upper()}` is set, and Airflow reads it before the database. The stored "
            f"{what} `{name}` is never seen.",
            "Keep it in one place: remove the environment variable, or change it there.",
        )
