"""Variables and connections that are not found, or are not the ones meant. No value of theirs is ever shown."""

import re
from typing import Any
from urllib.parse import urlsplit

from daglings.findings import jinja
from daglings.findings.backend import in_secrets_file, misspelt_settings
from daglings.findings.case import Case, closest
from daglings.findings.evidence import Lookup, Turn
from daglings.findings.kind import Hits, finding
from daglings.record import Place

_PREFIXES = {"variable": "AIRFLOW_VAR_", "connection": "AIRFLOW_CONN_"}


def on_hand(case: Case, what: str) -> dict[str, Any]:
    prefix, environment = _PREFIXES[what], case.evidence.environment
    exported = {
        name.removeprefix(prefix).lower(): value
        for name, value in environment.items()
        if name.startswith(prefix)
    }
    stored: dict[str, Any] = getattr(case.evidence.inputs, f"{what}s")
    return stored | exported | in_secrets_file(case, what)


def missed(turn: Turn) -> list[Lookup]:
    return [lookup for lookup in turn.lookups if not lookup.found and lookup.site]


def asked_at(case: Case, turn: Turn, lookup: Lookup) -> Place | None:
    return case.place(turn, lookup.site, lookup.name)


def _exported_at(case: Case, turn: Turn, what: str, name: str) -> Place | None:
    return case.place_of(turn, _PREFIXES[what] + name.upper())


@finding("task", 6, "`Variable gate not found`, for `var.value.gate-colour`")
def hyphen_in_name(case: Case, turn: Turn) -> Hits:
    """Jinja reads a hyphen as a minus sign."""
    for lookup in missed(turn):
        if whole := jinja.hyphenated(lookup.site.text if lookup.site else "", lookup.name):
            yield (
                asked_at(case, turn, lookup),
                f"Jinja reads the hyphen in `{whole}` as a minus sign, so it looked for the {lookup.what} `{lookup.name}`.",
                f"Put the name in quotes: `.get({whole!r})`.",
            )


@finding("task", 6, "`The conn_id ... isn't defined`, though you set it")
def connection_uri_not_encoded(case: Case, turn: Turn) -> Hits:
    """A `/`, `?` or `#` in a password splits the URI in the wrong place."""
    for lookup in turn.lookups:
        uri = on_hand(case, "connection").get(lookup.name) if lookup.what == "connection" else None
        if not isinstance(uri, str) or not re.match(r"[\w+-]+://[^:/@]*:[^@]*[/?#][^@]*@", uri):
            continue
        try:
            _ = urlsplit(uri).port
        except ValueError:
            yield (
                _exported_at(case, turn, "connection", lookup.name) or asked_at(case, turn, lookup),
                f"The password in the URI of `{lookup.name}` has a character that means something in a URI, "
                "so Airflow cannot read the connection.",
                'Percent-encode it with `urllib.parse.quote(password, safe="")`, or give the connection as JSON.',
            )


@finding("task", 6, "`Variable ... not found`, or `The conn_id ... isn't defined`")
def name_not_found(case: Case, turn: Turn) -> Hits:
    """The variable or the connection is misspelt, or the run was not given it."""
    for lookup in missed(turn):
        name, what = lookup.name, lookup.what
        known = on_hand(case, what)
        if name in known or "{{" in name or name.partition(".")[0] in known or misspelt_settings(case):
            continue
        written = "\n".join([case.all_code, *case.templates])
        is_fatal = name in turn.failure.message and re.search("not found|isn't defined", turn.failure.message)
        unused = [
            other for other in known if not re.search(rf"(?<![\w-]){re.escape(other)}(?![\w-])", written)
        ]
        meant = closest(name, unused, 0.8 if is_fatal else 0.9) if name in written else None
        miscased = [key for key in case.evidence.environment if key.upper() == _PREFIXES[what] + name.upper()]
        place = asked_at(case, turn, lookup)
        if name not in case.site_text(lookup.site):
            place = case.place_of(turn, name) or place
        if meant and (is_fatal or not case.evidence.graded):
            yield (
                place,
                f"There is no {what} called `{name}`, but there is `{meant}`.",
                "Use the same name in both places.",
            )
        elif is_fatal and miscased:
            yield (
                place,
                f"Airflow looks for `{miscased[0].upper()}`, in capitals.",
                "Rename the environment variable.",
            )
        elif is_fatal and not case.evidence.graded:
            getter = re.search(r"var\.(value|json)|Variable(?=\.get)", case.site_text(lookup.site))
            default = (
                f" Or give a default: `{getter[0]}.get({name!r}, ...)`."
                if getter and what == "variable"
                else ""
            )
            yield (
                place,
                f"This run has no {what} called `{name}`.",
                f"Supply it with `--{what}s`, or as `{_PREFIXES[what]}{name.upper()}`.{default}",
            )


@finding("task", 6, "A variable keeps its old value, whatever you store", blames_inputs=True)
def shadowed_by_environment(case: Case, turn: Turn) -> Hits:
    """Airflow reads `AIRFLOW_VAR_` and `AIRFLOW_CONN_` variables before its database."""
    warned = re.findall(
        r"The variable (\S+) is defined in the EnvironmentVariablesBackend", "\n".join(turn.task.log)
    )
    shadowed = [("variable", name, case.place_of(turn, name)) for name in warned]
    for lookup in turn.lookups:
        stored = getattr(case.evidence.inputs, f"{lookup.what}s").get(lookup.name)
        exported = case.evidence.environment.get(_PREFIXES[lookup.what] + lookup.name.upper())
        if stored is not None and exported not in (None, stored):
            shadowed.append((lookup.what, lookup.name, asked_at(case, turn, lookup)))
    for what, name, place in shadowed:
        yield (
            _exported_at(case, turn, what, name) or place,
            f"`{_PREFIXES[what]}{name.upper()}` is set, and Airflow reads it before the database. The stored "
            f"{what} `{name}` is never seen.",
            "Keep it in one place: remove the environment variable, or change it there.",
        )
