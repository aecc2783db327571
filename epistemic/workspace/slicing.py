"""A part of an ARA that stands alone: the entries chosen, and all that their argument needs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from epistemic.export.canonical import canonical_file, has_dialect
from epistemic.export.markdown_text import escape, section_text
from epistemic.importers.id_lists import read_id_list
from epistemic.model.ara_files import File, Mode
from epistemic.model.code_refs import code_refs
from epistemic.model.diagnostics import Diagnostic
from epistemic.model.entities import Entry, EntryHeader
from epistemic.model.fields import YAML_FIELDS, Shape, as_text
from epistemic.model.ids import index_key, match_key
from epistemic.model.vocabulary import LinkType, Syntax, home_of, plural_of
from epistemic.store.link_traversal import closure, walk
from epistemic.store.rows import indexed_text
from epistemic.store.text_index import searchable, words_of
from epistemic.store.view import View
from epistemic.store.where import Where

NOTE = "PAPER.md"
_MOST_IDS = 60
_ID_FIELDS = {field.name for field in YAML_FIELDS if field.shape is Shape.IDS} | {"promoted_to"}
_FIELD_FOR = {f.link: f.name for f in reversed(YAML_FIELDS) if f.shape is Shape.IDS and not f.inverse}

_NAMES_OF_A_TERM = re.compile(r" / |\s*[(（].*")  # `Bin / Step count (the metric)` goes by either

# What an argument rests on, and what speaks for or against it.
_RESTS_ON = (LinkType.DEPENDS_ON, LinkType.CITES)
_SPEAKS_OF = (LinkType.PROMOTED_TO, LinkType.VERIFIES, LinkType.CONTRADICTS, LinkType.SUPERSEDES)


def slice_files(view: View, query: str, chosen: list[EntryHeader], found: list[Diagnostic]) -> Iterator[File]:
    needed = _needed(view, chosen)
    kept = view.heads(needed | _terms_used(view, needed))
    serials = {head.serial for head in kept}
    left = [head for head in view.heads_where() if head.serial not in serials]
    absent = {match_key(head.id) for head in left} - {match_key(head.id) for head in kept}
    edges = _edges(view)
    entries = [
        _without_links_to(_stating(entry, edges[head.serial]), absent)
        for head, entry in zip(kept, view.entries([head.serial for head in kept]), strict=True)
    ]
    paths = view.paths()
    written = {NOTE}
    note = _note(view, query, chosen, kept, left)
    for path, within in groupby(entries, lambda entry: entry.file):
        own, home = list(within), home_of(path)
        assert home
        if has_dialect(path, own) and home.syntax is not Syntax.RECORD:
            file, altered = canonical_file(path, own)
            if altered:
                message = f"{altered.id} has no official form, so it may read differently in the slice."
                found.append(Diagnostic("not-canonical", message, path, altered.line))
            yield file
        elif home.syntax in (Syntax.ENTRIES, Syntax.PROSE):
            text = "\n".join(section_text(entry, 2) for entry in own)
            if path == NOTE:
                note += f"\n{text}"
            else:
                yield File(path, text.encode())
        else:
            for whole in _with_figures(path, paths):
                if whole not in written and (copy := view.file(whole)):
                    written.add(whole)
                    yield copy
    for path in sorted({path for entry in entries for path in code_refs(entry.fields)} - written):
        if paths.get(path) in (Mode.FILE, Mode.EXECUTABLE) and (code := view.file(path)):
            yield code
    yield File(NOTE, note.encode())


def _needed(view: View, chosen: list[EntryHeader]) -> set[int]:
    needed = closure(view, [LinkType.DEPENDS_ON], [head.serial for head in chosen], forward=True)
    _add_grounds(view, needed, needed | _one_step(view, _RESTS_ON, needed))
    speaking = walk(view, _SPEAKS_OF, needed, forward=False, directly=True).depth.keys() - needed
    _add_grounds(view, needed, speaking)
    _add_grounds(view, needed, _one_step(view, [LinkType.BOUND_TO], needed) - needed)
    return needed


def _terms_used(view: View, serials: set[int]) -> set[int]:
    """The concepts that these entries name, without which a stranger can't read them.

    One that rests on something stays behind, or a word would bring a whole argument along.
    """
    texts = (text for entry in view.entries(list(serials)) for text in indexed_text(entry))
    used = f" {' | '.join(map(_words, texts))} "
    heads = view.heads_where(Where("concept"))
    terms = {
        head.serial
        for head in heads
        if any(f" {name} " in used for name in map(_words, _NAMES_OF_A_TERM.split(head.title)) if name)
    }
    grounded = view.links(set(LinkType) - {LinkType.MENTIONS}, sources=terms)
    return terms - {link.source for link in grounded}


def _words(text: str) -> str:
    return " ".join(word.removesuffix("s") for word in words_of(searchable(text)).split())


def _add_grounds(view: View, needed: set[int], new: set[int]) -> None:
    """Beliefs bring all that they rest on. A node brings only what it can't be read without.

    Were it to bring its premises too, the whole journey would come along.
    """
    while new:
        needed |= new
        beliefs = {head.serial for head in view.heads(new) if head.file.lower().startswith("logic/")}
        cited = view.heads(_one_step(view, [LinkType.CITES], new - beliefs))
        files = {head.serial for head in cited if head.kind == "evidence"}
        new = (_one_step(view, _RESTS_ON, beliefs) | files | _named_in_prose(view, new)) - needed


def _one_step(view: View, types: Iterable[LinkType], serials: set[int]) -> set[int]:
    return set(walk(view, types, serials, forward=True, directly=True).depth)


def _named_in_prose(view: View, serials: set[int]) -> set[int]:
    """The ends of links that can't be cut out of a list: `trace:N08` in a source, `superseded by C09`."""
    return {
        end
        for link, source, target, _, owner, required in view.links_stated_by(serials)
        if required and (link == LinkType.CITES or (link == LinkType.SUPERSEDES and target == owner))
        for end in (source, target)
    }


def _edges(view: View) -> dict[int, list[tuple[str, str]]]:
    """By its source, the field and id for each link in a tree's list of `edges`, which stays behind."""
    lists = [head.serial for head in view.find("#edges")]
    edges = defaultdict(list)
    for link, source, _, id, *_ in view.links_stated_by(lists):
        edges[source].append((_FIELD_FOR.get(LinkType(link), link), id))
    return edges


def _stating(entry: Entry, edges: list[tuple[str, str]]) -> Entry:
    fields = dict(entry.fields)
    for name, id in edges:
        ids = fields.get(name) or []
        ids = ids if isinstance(ids, list) else [ids]
        fields[name] = ids if id in ids else [*ids, id]
    return replace(entry, fields=fields)


def _without_links_to(entry: Entry, absent: set[str]) -> Entry:
    """A link to what stays behind would dangle, so its id moves to `left_out`."""
    fields, dropped = dict(entry.fields), []
    for name in fields.keys() & _ID_FIELDS:
        items = fields[name] if isinstance(fields[name], list) else [fields[name]]
        ids = [id for item in items for id in read_id_list(as_text(item) or "").ids]
        if gone := [id for id in ids if match_key(id.rpartition("#")[2]) in absent]:
            dropped += gone
            fields[name] = [id for id in ids if id not in gone]
            if not fields[name]:
                del fields[name]
    if entry.status == "promoted" and "promoted_to" not in fields:
        fields.setdefault("promoted", True)
    if dropped:
        fields["left_out"] = ", ".join(sorted(set(dropped), key=index_key))
    return replace(entry, fields=fields)


def _with_figures(path: str, paths: dict[str, Mode]) -> list[str]:
    """A figure and its description share a name."""
    stem = path.rpartition(".")[0] + "."
    alike = [
        other for other in paths if other == path or (path.startswith("evidence/") and other.startswith(stem))
    ]
    return [other for other in alike if paths[other] is not Mode.UNREAD]


def _note(
    view: View, query: str, chosen: list[EntryHeader], kept: list[EntryHeader], left: list[EntryHeader]
) -> str:
    picked = set(chosen)
    parts = [
        f"# A slice of {escape(view.only_ara())}\n",
        f"This is part of a larger ARA{_titled(view)}. It was cut with the query\n",
        f"    {escape(' '.join(query.split()))}\n",
        "It holds the entries chosen, their premises, the nodes, observations and evidence behind them, and\n"
        "the concepts that they use. An id under `left_out` was a link to an entry that stayed behind.\n",
        _listing("Chosen", chosen),
        _listing("Brought along", [head for head in kept if head not in picked]),
        _listing("Left out", left),
    ]
    return "\n".join(parts)


def _titled(view: View) -> str:
    title = view.title()
    return f", “{escape(title)}”" if title else ""


def _listing(heading: str, heads: list[EntryHeader]) -> str:
    by_kind = defaultdict(list)
    for head in heads:
        by_kind[head.kind].append(head.id)
    lines = []
    for kind, ids in by_kind.items():
        named = "" if kind in ("section", "revision") else ": " + escape(", ".join(ids[:_MOST_IDS]))
        lines.append(
            f"- {plural_of(kind)} ({len(ids)}){named}{', …' if named and len(ids) > _MOST_IDS else ''}\n"
        )
    return f"## {heading}\n\n" + ("".join(lines) or "Nothing.\n")
