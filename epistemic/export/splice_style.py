"""Works out, from one entry, how its file spells headings and fields."""

import re

from epistemic.export.markdown_text import OFFICIAL, Style
from epistemic.importers.markdown_fields import ParsedField
from epistemic.importers.markdown_headings import Block
from epistemic.importers.markdown_outline import Outline


def style_of(block: Block) -> Style:
    outline, lines, below = block.outline, block.outline.lines, block.start + 1
    style = OFFICIAL._replace(
        below_heading=below < block.stop - 1 and not lines[below].strip(),
        bracketed=(block.text_of("depends_on") or "[").startswith("["),
    )
    if heading := _heading_template(lines[block.start], block):
        underline = lines[below] if below in outline.hidden else ""
        style = style._replace(heading=f"{heading}\n{underline}" if underline else heading)
    leading = [f for n, f in enumerate(block.fields) if not n or f.first > block.fields[n - 1].last]
    plain = [
        f
        for f in leading
        if f.label.known and not f.label.qualifier and f.label.style not in ("table", "paragraph")
    ]
    if not plain:
        return style
    model = next((found for found in plain if found.name == "status"), plain[0])
    return style._replace(
        label=_literal(prefix_of(outline, model)).replace(model.label.text, "{label}", 1),
        spaced=len(leading) > 1 and not lines[leading[1].first - 1].strip(),
    )


def prefix_of(outline: Outline, found: ParsedField) -> str:
    """The bullet and label that stand before the value of a field."""
    prefix = outline.lines[found.first][: found.label.end]
    if found.lines[0].strip():
        return prefix
    # A label with its value below. With a colon, the value may as well stand beside it.
    return f"{prefix.rstrip()} " if re.search("[:：]", prefix) else f"{prefix.rstrip()}\n"


def with_tags_as_in(model: Block, text: str, tags: object) -> str:
    """Puts the tags in `text` between brackets, if those of the `model` entry are."""
    if not isinstance(tags, list) or not (model.text_of("tags") or "").startswith("["):
        return text
    listed = ", ".join(map(str, tags))
    before, found, after = text.rpartition(f" {listed}\n")
    return f"{before} [{listed}]\n{after}" if found and re.fullmatch(r"[\w, -]+", listed) else text


def _heading_template(line: str, block: Block) -> str | None:
    if not block.id:
        return f"{'#' * block.heading.level} {{id}}: {{title}}"
    before, id, after = line.rstrip().partition(block.id)
    if not id:
        return None
    if block.title and block.title not in after and block.title in before:  # `Tea cools (C01)`
        marks, _, between = before.rpartition(block.title)
        return f"{_literal(marks)}{{title}}{_literal(between)}{{id}}{_literal(after)}"
    between, title, closing = after.rpartition(block.title) if block.title else ("", "", "")
    if not title:
        between, closing = f"{after.rstrip(':： ')}: ", ""
    if re.search(r"\w", between + closing):  # as in `C01 (main): t`, that is the entry's own
        return None
    return f"{_literal(before)}{{id}}{_literal(between)}{{title}}{_literal(closing)}"


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
