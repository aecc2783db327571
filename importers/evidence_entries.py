"""A file under `evidence/` as an entry, tied to claims by its own words or by the index."""

import re
from collections.abc import Iterator

from epistemic.importers.id_lists import ids_in_prose, is_slug, looks_like_id, read_id_list
from epistemic.importers.markdown_tables import is_rule, split_row
from epistemic.importers.references import PLACE, Written, references_in
from epistemic.importers.source_text import Source
from epistemic.model.entities import Entry, Reference, make_entry
from epistemic.model.vocabulary import LinkType

_TIE = r"(supports?|verifies|grounds|used by|claims?(?: supported)?|evidence for)"
_TIED_IN_PROSE = re.compile(rf"\b{_TIE}\b[*:\s]*((?:(?!\n\n)[^;|]){{1,300}})", re.I)
_TIE_COLUMN = re.compile(_TIE, re.I)
_LONGEST_NOTE = 2**20
_MOST_TIES = 1000  # on one line, where each file is tied to each id


def read_evidence(path: str, data: bytes) -> Entry:
    name = path.rpartition("/")[2]
    if not name.lower().endswith((".md", ".txt")) or len(data) > _LONGEST_NOTE:
        return make_entry("evidence", path, name, {}, file=path, line=1)
    source = Source(path, data)
    heading = re.search(r"^#+ +(.+)", source.text, re.MULTILINE)
    ties = _index_ties(source) if name.lower() in ("readme.md", "index.md") else _own_ties(source)
    mentions = references_in([Written(source.text, 1, None, source.text)], None, 1, source)
    title = heading[1].strip() if heading else name
    body = source.text.strip()
    return make_entry(
        "evidence", path, title, {}, file=path, line=1, body=body, references=(*ties, *mentions)
    )


def _own_ties(source: Source) -> Iterator[Reference]:
    for tie in _TIED_IN_PROSE.finditer(source.text):
        listed = " ".join(tie[2].split())
        if looks_like_id(re.sub(r"^\W*(\w*).*", r"\1", listed)):
            for id in (id for id in read_id_list(listed).ids if looks_like_id(id) or is_slug(id)):
                yield Reference(LinkType.VERIFIES, id, source.line_at(tie.start()) - 1, required=False)


def _index_ties(source: Source) -> Iterator[Reference]:
    """A line of the index ties the files that it names to the ids that it names."""
    column: int | None = None
    for index, line in enumerate(source.lines):
        if is_rule(line):
            header = split_row(source.lines[index - 1])
            column = next((n for n, cell in enumerate(header) if _TIE_COLUMN.search(cell)), None)
        elif "|" not in line:
            column = None
        tied = line if column is None else "".join(split_row(line)[column : column + 1])
        ids = dict.fromkeys(id for id, _ in ids_in_prose(PLACE.sub(" ", tied)))
        paths = dict.fromkeys(place["path"].lstrip("./") for place in PLACE.finditer(line))
        for path in paths if len(paths) * len(ids) <= _MOST_TIES else ():
            yield from (Reference(LinkType.VERIFIES, id, index, path, required=False) for id in ids)
