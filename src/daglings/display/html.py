"""HTML from the templates beside this module. Everything that is put into one is escaped."""

import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, get_lexer_by_name
from pygments.util import ClassNotFound

from daglings.display import labels
from daglings.display.graph import layout
from daglings.display.mail import mail_sections
from daglings.display.rows import run_rows, task_rows
from daglings.display.runs import listed_and_folded, overview, shown_runs

# The group matches a Jinja tag, or a «placeholder» from `rows`. The other branches skip raw and literal text.
_FILLED_IN = re.compile(
    r"""(?<=\braw %\}).+?(?=\{%-? *endraw)|literal\((?:'.*?'|".*?")\)"""
    r"|(\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|«[^«»\n]+»)",
    re.DOTALL,
)
_CODE_SPAN = re.compile(r"`([^`]+)`")
_LABEL = re.compile(r"\S.{0,14}? {2,}| *")
_LONGEST_UNBROKEN = 32


def code(text: str, language: str) -> Markup:
    """Highlighted code. JupyterLab's theme colours what is inside the class `highlight`."""
    try:
        lexer = get_lexer_by_name(language)
    except ClassNotFound:
        lexer = TextLexer()
    spans = highlight(text, lexer, HtmlFormatter(nowrap=True))
    return Markup('<pre class="highlight dl-code">{}</pre>').format(Markup(spans))


def markdown(text: str) -> Markup:
    return Markup(_markdown().render(text))


def _wrap_matches(pattern: re.Pattern[str], wrap: Callable[[str], Markup], text: str) -> Markup:
    """Escape the text, and pass each match of the pattern's group through `wrap`."""
    parts, at = list[str](), 0
    for found in pattern.finditer(text):
        if found[1]:
            parts += [text[at : found.start()], wrap(found[1])]
            at = found.end()
    return Markup().join([*parts, text[at:]])


def _code_span(text: str) -> Markup:
    """Inline code. Short code is not wrapped, since a line break would hide a space in it."""
    is_kept_whole = len(text) <= _LONGEST_UNBROKEN and re.search(r"[ -]", text)
    return Markup('<code class="dl-whole">{}</code>' if is_kept_whole else "<code>{}</code>").format(text)


def _tab_stop(text: str) -> Markup:
    """An attribute for a block that may be long enough to scroll, so that the keyboard can reach it."""
    return Markup(' tabindex="0"' if text.count("\n") + len(text) // 30 > 15 else "")


def _hanging(text: str) -> Markup:
    """Give each line a hanging indent, so that a long value wraps under itself and not under its label."""
    line = Markup('<span style="--dl-hang: {}ch">{}</span>')
    indents = ((_LABEL.match(one), one) for one in text.split("\n"))
    return Markup().join(line.format(min(label.end(), 20) if label else 0, one) for label, one in indents)


@cache
def _markdown() -> MarkdownIt:
    options = {"html": False, "highlight": lambda text, language, _: str(code(text, language))}
    parser = MarkdownIt("commonmark", options).enable("table")
    parser.add_render_rule("code_inline", lambda _, tokens, at, *rest: str(_code_span(tokens[at].content)))
    return parser


def new_environment(templates: Path) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(templates),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        markdown=markdown,
        inline=lambda text: Markup(_markdown().renderInline(text)),
        code=code,
        jinja_tags=partial(_wrap_matches, _FILLED_IN, Markup("<mark>{}</mark>").format),
        code_spans=partial(_wrap_matches, _CODE_SPAN, _code_span),
        hanging=_hanging,
        tab_stop=_tab_stop,
        layout=layout,
        listed_and_folded=listed_and_folded,
        mail_sections=mail_sections,
        overview=overview,
        run_rows=run_rows,
        shown_runs=shown_runs,
        task_rows=task_rows,
    )
    environment.globals.update(labels=labels, state_label=labels.state_label)
    return environment


@cache
def _environment() -> jinja2.Environment:
    return new_environment(Path(__file__).with_name("templates"))


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def styled(template: str, **values: Any) -> str:
    """Render a template, and put the style sheet in front of it."""
    # The last two classes stop MathJax from reading a shell's dollar signs as mathematics.
    wrapper = '<style>{}</style><div class="dl mathjax_ignore tex2jax_ignore">{}</div>'
    return wrapper.format(render("style.css"), render(template, **values))
