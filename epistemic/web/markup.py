"""The templates, and the only two ways that an ARA's text gets into them: escaped, or as inert markdown."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from epistemic.export.tables import cell, cut, plain, text_of
from epistemic.model.vocabulary import plural_of
from epistemic.web import growth, layout
from epistemic.web.marks import mark_of
from epistemic.web.subgraph import state_of

_LONGEST_PROSE = 20_000
_FRONT_MATTER = re.compile(r"\A---\n(.*?)\n---(?=\n|\Z)", re.DOTALL)

# No raw HTML, and no entities, so what was typed is what is shown. `_` and `*` are mostly maths and globs.
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False}).enable("table").disable(["entity", "reference", "escape"])
)


def _drop_tag(*_: Any) -> str:
    return ""


def _alternative_text(renderer: Any, tokens: Any, at: int, *_: Any) -> str:
    return Markup("<em>{}</em>").format(tokens[at].content).__str__()


def _bold_only(renderer: Any, tokens: Any, at: int, *rest: Any) -> str:
    """Emphasis keeps its marks, since `a*b*c` and `__init__` are likelier than italics."""
    token = tokens[at]
    return str(renderer.renderToken(tokens, at, *rest) if token.markup == "**" else token.markup)


def _unaligned(renderer: Any, tokens: Any, at: int, *_: Any) -> str:
    """Alignment would come as a style attribute, which the page's policy forbids."""
    return f"<{tokens[at].tag}>"


# A link or picture keeps its words and loses its address: the page fetches nothing that an ARA names.
for _rule, _tokens in {
    _drop_tag: "link_open link_close",
    _alternative_text: "image",
    _bold_only: "em_open em_close strong_open strong_close",
    _unaligned: "th_open td_open",
}.items():
    for _token in _tokens.split():
        _MARKDOWN.add_render_rule(_token, _rule)


def prose(value: Any) -> Markup:
    """A field's value or a body, as blocks."""
    if isinstance(value, list) and len(value) > 1 and any(" " in text_of(item) for item in value):
        return Markup("<ul>{}</ul>").format(
            Markup().join(Markup("<li>{}</li>").format(phrase(v)) for v in value)
        )
    return Markup(_MARKDOWN.render(_FRONT_MATTER.sub(r"```\n\1\n```", _shortened(value))))


def phrase(value: Any) -> Markup:
    return Markup(_MARKDOWN.renderInline(_shortened(value)))


def _shortened(value: Any) -> str:
    text = plain(text_of(value))
    return text if len(text) <= _LONGEST_PROSE else f"{text[:_LONGEST_PROSE]}…\n\n(The rest is in the file.)"


def counted(count: int, kind: str) -> str:
    return f"{count:,} {kind.replace('_', ' ') if count == 1 else plural_of(kind)}"


@cache
def asset(name: str) -> str:
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")


def render(template: str, **values: Any) -> Markup:
    return Markup(_TEMPLATES.get_template(template).render(values))


_TEMPLATES = Environment(
    loader=PackageLoader("epistemic.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: plain(value) if type(value) is str else value,
)
_TEMPLATES.filters |= {
    "prose": prose,
    "phrase": phrase,
    "cell": cell,
    "cut": lambda value, width: cut(cell(value), width),
    "words": lambda value: cell(value).replace("_", " "),
    "mark": mark_of,
    "state": state_of,
    "counted": counted,
    "plural": plural_of,
    "number": "{:,}".format,
}
_TEMPLATES.globals |= {"CARD": (layout.WIDTH, layout.HEIGHT), "CHART": (growth.WIDTH, growth.HEIGHT)}
