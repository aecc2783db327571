"""Reads a file under `evidence/` as an entry, linked to the claims that it or the index names."""

import re
from collections.abc import Iterator

from epistemic.importers.id_lists import ids_in_prose, is_slug, looks_like_id, read_id_list
from epistemic.importers.markdown_tables import is_rule, split_row
from epistemic.importers.references import PLACE, RawField, references_in
from epistemic.importers.source_text import Source
from epistemic.model.entities import Entry, Reference, make_entry
from epistemic.model.kinds import LinkType
from epistemic.model.text import one_line

_LINK_WORD = r"(supports?|verifies|grounds|used by|claims?(?: supported)?|evidence for)"
_LINK_IN_PROSE = re.compile(rf"\b{_LINK_WORD}\b[*:\s]*((?:(?!\n\n)[^;|]){{1,300}})", re.I)
_LINK_COLUMN = re.compile(_LINK_WORD, re.I)
_LONGEST_NOTE = 2**20
_MOST_LINKS = 1000  # on one line, where each file is linked to each id


def read_evidence(path: str, data: bytes) -> Entry:
    name = path.rpartition("/")[2]
    if not name.lower().endswith((".md", ".txt")) or len(data) > _LONGEST_NOTE:
        return make_entry("evidence", path, name, {}, file=path, line=1)
    source = Source(path, data)
    heading = re.search(r"^#+ +(.+)", source.text, re.MULTILINE)
    links = _links_in_index(source) if name.lower() in ("readme.md", "index.md") else _links_in_prose(source)
    mentions = references_in([RawField(source.text, 1, None, source.text)], None, 1, source)
    title = heading[1].strip() if heading else name
    body = source.text.strip()
    return make_entry(
        "evidence", path, title, {}, file=path, line=1, body=body, references=(*links, *mentions)
    )


def _links_in_prose(source: Source) -> Iterator[Reference]:
    for link in _LINK_IN_PROSE.finditer(source.text):
        listed = one_line(link[2])
        if looks_like_id(re.sub(r"^\W*(\w*).*", r"\1", listed)):
            for id in (id for id in read_id_list(listed).ids if looks_like_id(id) or is_slug(id)):
                yield Reference(LinkType.VERIFIES, id, source.line_at(link.start()) - 1, required=False)


def _links_in_index(source: Source) -> Iterator[Reference]:
    """Each line of the index links the files that it names to the ids that it names."""
    column: int | None = None
    for index, line in enumerate(source.lines):
        if is_rule(line):
            header = split_row(source.lines[index - 1])
            column = next((n for n, cell in enumerate(header) if _LINK_COLUMN.search(cell)), None)
        elif "|" not in line:
            column = None
        linked = line if column is None else "".join(split_row(line)[column : column + 1])
        ids = dict.fromkeys(id for id, _ in ids_in_prose(PLACE.sub(" ", linked)))
        paths = dict.fromkeys(place["path"].lstrip("./") for place in PLACE.finditer(line))
        for path in paths if len(paths) * len(ids) <= _MOST_LINKS else ():
            yield from (Reference(LinkType.VERIFIES, id, index, path, required=False) for id in ids)
