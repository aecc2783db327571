"""A part of an ARA that stands alone: the entries chosen, and all that their argument needs."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from epistemic.export.canonical import canonical_file, has_dialect
from epistemic.export.markdown_text import escape, section_text
from epistemic.model.code_refs import code_refs
from epistemic.model.diagnostics import Diagnostic
from epistemic.model.entities import Entry
from epistemic.model.fields import YAML_FIELDS, Shape
from epistemic.model.files import File, Mode
from epistemic.model.ids import match_key
from epistemic.model.vocabulary import LinkType, Syntax, home_of, plural_of
from epistemic.store.database import Bindings
from epistemic.store.view import Head, View
from epistemic.store.walk import walk

NOTE = "PAPER.md"
_MOST_IDS = 60
_ID_FIELDS = (*(field.name for field in YAML_FIELDS if field.shape is Shape.IDS), "superseded_by")

# What an argument rests on, and what speaks for or against it.
_RESTS_ON = (LinkType.DEPENDS_ON, LinkType.CITES)
_SPEAKS_OF = (LinkType.PROMOTED_TO, LinkType.VERIFIES, LinkType.CONTRADICTS, LinkType.SUPERSEDES)


def slice_files(view: View, query: str, chosen: list[Head], found: list[Diagnostic]) -> Iterator[File]:
    kept = view.heads(_needed(view, chosen))
    serials = {head.serial for head in kept}
    left = [head for head in view.heads_where("TRUE", Bindings()) if head.serial not in serials]
    absent = {match_key(head.id) for head in left} - {match_key(head.id) for head in kept}
    entries = [_without_links_to(entry, absent) for entry in view.entries([head.serial for head in kept])]
    paths = view.paths()
    written = {NOTE}
    note = _note(view.only_ara(), query, chosen, kept, left)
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


def _needed(view: View, chosen: list[Head]) -> set[int]:
    """Beliefs bring their own premises and sources along. A cited node does not, or the whole journey would."""
    needed = {head.serial for head in chosen}
    needed |= walk(view, [LinkType.DEPENDS_ON], needed, forward=True).depth.keys()
    arguing = set(needed)
    while arguing:
        reached = set(walk(view, _RESTS_ON, arguing, forward=True, directly=True).depth) - needed
        needed |= reached
        arguing = {head.serial for head in view.heads(reached) if head.file.lower().startswith("logic/")}
    speaking = view.heads(walk(view, _SPEAKS_OF, needed, forward=False, directly=True).depth)
    needed |= {head.serial for head in speaking}
    return needed | walk(view, [LinkType.BOUND_TO], needed, forward=True, directly=True).depth.keys()


def _without_links_to(entry: Entry, absent: set[str]) -> Entry:
    """A link to what stays behind would dangle, so its id moves to `left_out`."""
    fields, dropped = dict(entry.fields), []
    for name in _ID_FIELDS:
        if isinstance(ids := fields.get(name), list):
            gone = [id for id in ids if isinstance(id, str) and match_key(id.rpartition("#")[2]) in absent]
            fields[name] = [id for id in ids if id not in gone]
            dropped += gone
            if gone and not fields[name]:
                del fields[name]
    if dropped:
        fields["left_out"] = ", ".join(dict.fromkeys(dropped))
    return entry.model_copy(update={"fields": fields})


def _with_figures(path: str, paths: dict[str, Mode]) -> list[str]:
    """A figure and its description share a name."""
    stem = path.rpartition(".")[0] + "."
    alike = [
        other for other in paths if other == path or (path.startswith("evidence/") and other.startswith(stem))
    ]
    return [other for other in alike if paths[other] is not Mode.UNREAD]


def _note(ara: str, query: str, chosen: list[Head], kept: list[Head], left: list[Head]) -> str:
    picked = set(chosen)
    parts = [
        f"# A slice of {escape(ara)}\n",
        "This is part of a larger ARA. It was cut with the query\n",
        f"    {escape(' '.join(query.split()))}\n",
        "It holds the entries chosen, their premises, and the nodes, observations and evidence behind them.\n"
        "An id under `left_out` was a link to an entry that stayed behind.\n",
        _listing("Chosen", chosen),
        _listing("Brought along", [head for head in kept if head not in picked]),
        _listing("Left out", left),
    ]
    return "\n".join(parts)


def _listing(heading: str, heads: list[Head]) -> str:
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
