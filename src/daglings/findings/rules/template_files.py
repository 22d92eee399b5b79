"""Template files that are not found or not rendered, and values that are taken for their names."""

import re

from daglings.findings.analysis import jinja
from daglings.findings.analysis.data_flow import parts, task_text
from daglings.findings.analysis.names import closest
from daglings.findings.analysis.python import mentioned, texts_in
from daglings.findings.analysis.run import Analysis, class_name
from daglings.findings.evidence import Turn
from daglings.findings.rule import Hits, rule
from daglings.record import Place

_FILE_NAME = re.compile(r"[\w./-]+\.[a-z]\w{0,4}\b")


def _missing(turn: Turn) -> str:
    return turn.failure.subject if turn.failure.type == "TemplateNotFound" else ""


def _where(analysis: Analysis, turn: Turn, name: str) -> Place | None:
    if turn.failure.site and turn.failure.site.template:
        return analysis.failure_place(turn, name)
    endings = (name, re.split(r"[\s/]", name)[-1], name[name.rfind(".") :])
    return next(filter(None, (analysis.place_of(turn, ending, name) for ending in endings)), turn.task.place)


def _is_plain_value(turn: Turn, name: str) -> bool:
    if turn.failure.site and turn.failure.site.template:
        return False
    return bool(re.search(r"\s|\{\{", name)) or _is_in_env(turn, name)


def _is_in_env(turn: Turn, name: str) -> bool:
    return "BashOperator" in turn.task.lineage and name in parts(turn.task.templates.get("env"))


@rule("failure", "`TemplateNotFound` for a value that is no file name at all")
def template_ext_is_text(analysis: Analysis, turn: Turn) -> Hits:
    """`template_ext` is a string, so each of its letters counts as an ending."""
    if _missing(turn) and isinstance(ending := turn.task.settings.get("template_ext"), str):
        yield (
            analysis.code.place(analysis.code.member(class_name(turn.task), "template_ext")),
            f"`template_ext` is a string, so any value that ends in a letter of `{ending}` is read as a file's name.",
            f'Make it a tuple, with a comma: `("{ending}",)`.',
        )


@rule("failure", "`TemplateNotFound: 'bash run.sh'`")
def value_taken_for_file(analysis: Analysis, turn: Turn) -> Hits:
    """A value that ends in one of the operator's `template_ext` is the name of a template to load."""
    name = _missing(turn)
    if name and _is_plain_value(turn, name) and not isinstance(turn.task.settings.get("template_ext"), str):
        ending = name[name.rfind(".") :]
        if ending in texts_in(analysis.code.member(class_name(turn.task), "template_ext")):
            fix = f"Take `{ending}` out of `template_ext`, or do not end a template field's value with it."
        elif "{{" in name and not re.search(r"\s", jinja.EXPRESSION.sub("x", name)):
            fix = (
                "A template's file name is not rendered. Choose a file with `{% include %}`. If this is "
                f"not a template's name, write its ending as Jinja, as in `{{{{ {ending!r} }}}}`."
            )
        elif " " in name and ("{{" in name or not _is_in_env(turn, name)):
            fix = "End the value with a space, or give only the file's name to have it rendered."
        else:
            fix = "Wrap the value in `literal()`."
        yield (
            _where(analysis, turn, name),
            f"{analysis.show(name)} ends in `{ending}`, so Airflow read all of it as the name "
            "of a template file.",
            fix,
        )


@rule("failure", "`TemplateNotFound: 'load.sql'`")
def template_file_not_found(analysis: Analysis, turn: Turn) -> Hits:
    """Airflow looks only in the DAG file's folder and in `template_searchpath`."""
    name = _missing(turn)
    if not name or _is_plain_value(turn, name) or isinstance(turn.task.settings.get("template_ext"), str):
        return
    searched = analysis.run.settings.get("template_searchpath") or []
    relative = [path for path in parts(searched) if isinstance(path, str) and not path.startswith("/")]
    place, message = _where(analysis, turn, name), f"Airflow cannot find the template {analysis.show(name)}."
    if found := analysis.files_named(name):
        if name.startswith("/"):
            message += " It reads even an absolute path as relative to the folders that it searches."
        elif relative and found[0].startswith(relative[0].strip("./")):
            place = analysis.place_of(turn, relative[0]) or place
            message += f" `{relative[0]}` in `template_searchpath` is relative, and not to the DAG file."
        else:
            message += f" The file is at `{found[0]}`, and sub-folders are not searched."
        fix = (
            f"Write `{found[0]}`, or put the absolute path of its folder in the DAG's `template_searchpath`."
        )
    elif meant := closest(name, analysis.evidence.file_names()):
        fix = f"Write `{meant}`."
    elif analysis.evidence.graded and name not in analysis.literals:
        return
    else:
        fix = "Put the file beside the DAG file. If the value is not a template's name, end it with a space."
    yield place, message, fix


def _unrendered_files(analysis: Analysis, text: str) -> dict[str, list[str]]:
    """The files that some text names and that Jinja never saw, with the tags that they hold."""
    names = {name for word in _FILE_NAME.findall(text[:10_000]) for name in analysis.files_named(word)}
    texts = {name: analysis.evidence.read(name) for name in sorted(names) if not name.endswith(".py")}
    return {
        name: tags
        for name, body in texts.items()
        if body not in analysis.templates and (tags := jinja.tags(body))
    }


@rule("task", "The task gets a file's name, and not its rendered text")
def template_ext_missing(analysis: Analysis, turn: Turn) -> Hits:
    """The operator's `template_ext` does not list the file's ending."""
    for rendering in turn.renderings:
        name = rendering.template
        if rendering.result != name or not _FILE_NAME.fullmatch(name) or turn.shell:
            continue
        owner = class_name(turn.task)
        used = mentioned(*analysis.own_code(turn))
        is_sql = (
            name.endswith(".sql") and analysis.files_named(name) and used.isdisjoint({"open", "read_text"})
        )
        if used & jinja.RENDERERS or not (is_sql or _unrendered_files(analysis, name)):
            continue
        ending, declared = name[name.rfind(".") :], analysis.code.member(owner, "template_ext")
        declared = declared or analysis.code.member(owner, "template_fields")
        if turn.function and not (name in task_text(turn) or jinja.tags(task_text(turn))):
            continue
        yield (
            analysis.code.place(declared) or analysis.place_of(turn, name),
            f"`{turn.task.operator}` does not list `{ending}` in `template_ext`, so the task got the name "
            f"`{name}`, and not the file's rendered text.",
            f'Pass `templates_exts=["{ending}"]`.'
            if turn.function
            else f'Set `template_ext = ("{ending}",)` on the class.',
        )


@rule("task", "A script prints `{{ ds }}`", blames_inputs=True)
def file_not_rendered(analysis: Analysis, turn: Turn) -> Hits:
    """A file that the shell runs, or that Python reads, never passes through Jinja."""
    if not (leaked := set(jinja.tags(task_text(turn)))):
        return
    mentions = turn.shell.command if turn.shell else analysis.literals
    for name, tags in _unrendered_files(analysis, mentions).items():
        included = any(name in jinja.references(template) for template in analysis.templates)
        readers = turn.script.running("cat", "grep", "head", "tail", "sed") if turn.script else []
        shown = any(word.endswith(name) for command in readers for word in command.words)
        if (
            leaked.intersection(tags)
            and not included
            and not shown
            and not jinja.has_raw_block(analysis.evidence.read(name))
        ):
            yield (
                analysis.place_of(turn, name.rpartition("/")[2], mentions),
                f"`{name}` is read directly from disk by {'the shell' if turn.shell else 'Python'}, so its "
                f"{analysis.show(tags[0])} was never rendered.",
                f'Give a template field just the name, `"{name}"`, with nothing before it and no space after it.',
            )
