"""Jinja in text that is no template field at all."""

from daglings.findings import jinja
from daglings.findings.case import Case
from daglings.findings.code import is_operator, last_name
from daglings.findings.evidence import Turn
from daglings.findings.kind import Hits, finding
from daglings.findings.values import origin, parts, pasted, said, unprotected_literal


@finding("task", 3, "`{{ params.x }}` gives text that still has `{{ ds }}` in it")
def rendered_only_once(case: Case, turn: Turn) -> Hits:
    """Jinja inside a param, or inside what a macro returns, is pasted in as text."""
    if "{{" not in case.all_code:
        return
    texts = [piece.value for rendering in turn.renderings for _, piece in pasted(rendering)]
    texts += [
        part for part in parts(turn.params) if isinstance(part, str) and "{{" in part and part in said(turn)
    ]
    for text, tag in [(one, first) for one in texts for first in jinja.tags(one)[:1]]:
        source = origin(case, turn, text)
        # Tags that are not Airflow's show that the text is some other tool's template.
        is_foreign = not all(map(jinja.is_for_airflow, jinja.EXPRESSION.findall(text)))
        if is_foreign or (source and source.source != "a param"):
            continue
        node = unprotected_literal(case, turn, tag, text)
        same = [one for one, written in case.code.strings.items() if written == text]
        node = next((one for one in same if node and "params" in case.code.keyword_around(one)), node)
        # The task's own code may render the result a second time.
        is_rendered_again = any(text in one.template for one in turn.renderings) and tag not in said(turn)
        if (
            node
            and not is_rendered_again
            and (source or not any(tag in one.template for one in turn.renderings))
        ):
            yield (
                case.line_in(node, tag),
                f"{case.show(tag)} is inside {'a param' if source else 'a value'}. Jinja renders a field once, and "
                "does not render the values that it pastes in.",
                "Keep the value plain, and move the Jinja into the template field itself.",
            )


@finding("task", 9, "A Python task prints or returns `{{ ds }}`")
def jinja_in_python(case: Case, turn: Turn) -> Hits:
    """A string in a function's body is not a template field."""
    if "{{" not in case.all_code or not (function := case.function(turn)):
        return
    output = "\n".join([said(turn), *(lookup.name for lookup in turn.lookups)])
    written = [tag for tag in jinja.tags(case.code.source(function)) if tag in case.written_text]
    for tag in dict.fromkeys([*jinja.tags(output), *written]):
        arrived = any(tag in held.text for held in turn.held) or tag in str(turn.params)
        if arrived or not (node := unprotected_literal(case, turn, tag, output)):
            continue
        around = list(case.code.ancestors(node))
        if function in around:
            templates = {rendering.template for rendering in turn.renderings}
        elif tag in f"{turn.pulls} {[lookup.value for lookup in turn.lookups]}":
            continue
        else:
            templates = case.templates
        is_rendered = any(case.code.strings[node].strip() in template for template in templates)
        if not is_rendered and not any(is_operator(last_name(outer)) for outer in around):
            name = min(jinja.names(tag) & jinja.AIRFLOW_NAMES, default="ds")
            yield (
                case.line_in(node, tag),
                f"{case.show(tag)} is in a string that Python code uses. Airflow renders only template fields, "
                "so it stayed as text.",
                f"Take `{name}` from the context, as an argument of the function or as `context[{name!r}]`, "
                "and use an f-string.",
            )
