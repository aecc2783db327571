"""The templates, and the only two ways that an ARA's text gets into them: escaped, or as inert markdown."""

import hashlib
import re
from base64 import b64encode
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markupsafe import Markup

from epistemic.export.answer_rendering import LINK_WORDS
from epistemic.export.table_rendering import cell, cut, plain, text_of
from epistemic.model.fields import MARKDOWN_FIELDS, Role, Shape, fields_with
from epistemic.model.kinds import LOGIC_KINDS, Trait, kinds_with, plural_of
from epistemic.model.text import counted, shortened
from epistemic.web import growth_charts
from epistemic.web.answer_subgraph import state_of
from epistemic.web.status_icons import icon_of

_LONGEST_PROSE = 20_000
_FRONT_MATTER = re.compile(r"\A---\n(.*?)\n---(?=\n|\Z)", re.DOTALL)
_CODE = re.compile("`([^`]+)`")
_WORD_BEFORE = re.compile(r"[^\s(\[“\"'—–]\Z")


def _make_inert(state: StateCore) -> None:
    """A link or picture keeps its words and loses its address: the page fetches nothing that an ARA names."""
    for block in state.tokens:
        block.attrs.pop("style", None)  # a column's alignment, which the page's policy forbids
        meant: list[bool] = []
        before = ""
        for token in block.children or ():
            if token.tag in ("em", "strong"):
                # `a*b*c`, `runs/*.csv` and `__init__` are not emphasis.
                if token.nesting > 0:
                    meant.append(token.markup[0] == "*" and not _WORD_BEFORE.search(before))
                if not (meant[-1] if token.nesting > 0 else meant.pop()):
                    token.type, token.content = "text", token.markup
            elif token.type in ("link_open", "link_close", "image"):
                token.type = "text"
            before = token.content or before


# With no raw HTML, entities or escapes, what was typed is what is shown.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_MARKDOWN.disable(["entity", "escape", "reference"]).core.ruler.push("inert", _make_inert)


def prose(value: Any) -> Markup:
    """A field's value or a body, as blocks."""
    if isinstance(value, list) and len(value) > 1 and any(" " in text_of(item) for item in value):
        return Markup("<ul>{}</ul>").format(
            Markup().join(Markup("<li>{}</li>").format(phrase(v)) for v in value)
        )
    return Markup(_MARKDOWN.render(_FRONT_MATTER.sub(r"```\n\1\n```", _bounded_text(value))))


def phrase(value: Any) -> Markup:
    return _inline(_bounded_text(value))


@lru_cache(maxsize=2048)  # a title recurs wherever its entry is linked to
def _inline(text: str) -> Markup:
    return Markup(_MARKDOWN.renderInline(text))


def with_code(text: str) -> Markup:
    """One of our own sentences, in which only backticks are markup."""
    parts = enumerate(_CODE.split(text))
    return Markup().join(Markup("<code>{}</code>").format(part) if n % 2 else part for n, part in parts)


def sentence(text: str) -> str:
    """With a capital, unless it starts with a name such as `ls20:C06`."""
    return text[0].upper() + text[1:] if text.partition(" ")[0].isalpha() else text


def _bounded_text(value: Any) -> str:
    text = plain(text_of(value))
    return shortened(text, _LONGEST_PROSE) + "\n\n(The rest is in the file.)" * (len(text) > _LONGEST_PROSE)


@cache
def asset(name: str) -> str:
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")


def policy_hash(source: str) -> str:
    """What lets a Content-Security-Policy allow this inline script or style, and no other."""
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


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
    "with_code": with_code,
    "sentence": sentence,
    "cell": cell,
    "cut": lambda value, width: cut(cell(value), width),
    "words": lambda value: cell(value).replace("_", " "),
    "mark": icon_of,
    "state": state_of,
    "counted": counted,
    "plural": plural_of,
    "number": "{:,}".format,
}
_TEMPLATES.globals |= {
    "CHART": (growth_charts.WIDTH, growth_charts.HEIGHT),
    "COUNTED_KINDS": kinds_with(Trait.COUNTED),
    "LINK_WORDS": LINK_WORDS,
    "LOGIC_KINDS": LOGIC_KINDS,
    "FIELD_GROUPS": {"Scope": fields_with(Role.SCOPE), "Falsifier": fields_with(Role.FALSIFIER)},
    "CODE_FIELDS": [field.name for field in MARKDOWN_FIELDS if field.shape is Shape.CODE],
}
