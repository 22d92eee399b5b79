"""Names the mistakes in a run, from its record, its evidence, and the syntax trees of Python and Jinja."""

import traceback
from importlib import import_module

from msgspec.structs import replace

from daglings.findings.case import Case
from daglings.findings.evidence import Evidence
from daglings.findings.kind import Kind
from daglings.record import GRADER_DAG, Finding, Place, Run

# A line gets one finding, so a family that knows a cause comes before one that sees its effect.
_FAMILIES = (
    *("constructors", "parse_time", "methods", "too_early", "eaten", "template_syntax", "template_files"),
    *("unrendered_fields", "unrendered_text", "backend", "json_variables", "lookups", "params", "overrides"),
    *("undefined", "attributes", "context", "xcom_pulls", "filters", "xcom_values", "rendered_types", "sql"),
    *("shell_text", "shell_lines", "shell_setting", "exit_codes", "sensors", "trigger_rules", "green_runs"),
    *("real_worker", "leftovers"),
)
KINDS = [
    kind
    for family in _FAMILIES
    for kind in vars(import_module(f"{__name__}.{family}")).values()
    if isinstance(kind, Kind)
]


def explain(run: Run, evidence: Evidence) -> Run:
    """The record with its findings. A bug in one kind costs only the findings of that kind."""
    case = Case(run, evidence)
    found: dict[Place, Finding] = {}
    faults = dict.fromkeys(evidence.faults)
    for kind in KINDS:
        if kind.blames_inputs and evidence.graded:
            continue
        try:
            for place, message, fix, *lesson in kind.search(case):
                if place and place.file != GRADER_DAG and place not in found:
                    found[place] = Finding(
                        kind=kind.name,
                        file=place.file,
                        line=place.line,
                        message=evidence.hide_secrets(message),
                        fix=evidence.hide_secrets(fix),
                        lesson=lesson[0] if lesson else kind.lesson,
                    )
        except Exception:
            faults[evidence.hide_secrets(traceback.format_exc())] = None
    findings = sorted(found.values(), key=lambda finding: (finding.file, finding.line))
    return replace(run, findings=findings, finding_faults=list(faults))
