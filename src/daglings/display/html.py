"""HTML from the templates beside this module. Everything that is put into one is escaped."""

import re
from functools import cache, partial
from pathlib import Path
from typing import Any

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, get_lexer_by_name
from pygments.util import ClassNotFound

from daglings.display import marks
from daglings.display.graph import layout

_JINJA_TAG = re.compile(r"(\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\})", re.DOTALL)
_CODE_SPAN = re.compile(r"`([^`]+)`")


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


def _wrap_matches(pattern: re.Pattern[str], tag: str, text: str) -> Markup:
    """Escaped text, with what the pattern's one group matches put in a tag. Markdown would do too much."""
    parts = enumerate(pattern.split(text))
    wrapped = Markup("<{0}>{1}</{0}>")
    return Markup().join(wrapped.format(tag, part) if index % 2 else escape(part) for index, part in parts)


@cache
def _markdown() -> MarkdownIt:
    options = {"html": False, "highlight": lambda text, language, _: str(code(text, language))}
    return MarkdownIt("commonmark", options).enable("table")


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
        jinja_tags=partial(_wrap_matches, _JINJA_TAG, "mark"),
        code_spans=partial(_wrap_matches, _CODE_SPAN, "code"),
        layout=layout,
        repr=repr,
    )
    environment.globals.update(marks=marks, mark=marks.mark)
    return environment


@cache
def _environment() -> jinja2.Environment:
    return new_environment(Path(__file__).with_name("templates"))


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def styled(template: str, **values: Any) -> str:
    """A rendered template that carries the style sheet with it."""
    # The two odd classes stop MathJax from reading a shell's dollar signs as mathematics.
    wrapper = '<style>{}</style><div class="dl mathjax_ignore tex2jax_ignore">{}</div>'
    return wrapper.format(render("style.css"), render(template, **values))
