"""The rules about what entries point to: ids, sources and recorded evidence."""

import hashlib
import re
from collections.abc import Iterator

from epistemic.audit.check_codes import finding
from epistemic.audit.citation_parser import (
    CitedPlace,
    ParsedSource,
    is_pending,
    parse_source,
    places_in,
    without_quotes,
)
from epistemic.audit.citation_resolver import CitationResolver
from epistemic.audit.quote_verification import QuoteCheck, Verifier
from epistemic.audit.quoted_numbers import numbers_not_quoted
from epistemic.audit.recorded_verdicts import recorded_files
from epistemic.model.diagnostics import Diagnostic, did_you_mean
from epistemic.model.entities import Entry, EntryHeader
from epistemic.model.ids import NUMBERED_ID
from epistemic.model.text import shortened
from epistemic.model.upstream_names import split_foreign_id
from epistemic.store.slice_notice import left_out_counts
from epistemic.store.view import View
from epistemic.store.where import BELIEF, Not, Where

_LONGEST_QUOTE = 81
_VERBS = {"depends_on": "depends on", "child_of": "is a child of", "bound_to": "is bound to"}
_VERBS |= {"promoted_to": "was promoted to"}
_ENTRY_PLACE = re.compile(rf"(trace|logic/.*\.md|.*(exploration_tree|observations)\.yaml)[:#]{NUMBERED_ID}")


def dangling_references(view: View) -> Iterator[Diagnostic]:
    """An id in a proof counts only if it is spelt as this ARA's are, since `L2` may be no id at all."""
    for entry, (link, target, offset, source, required) in view.dangling_references():
        name = (target if source and target and view.find(source) else source or target) or ""
        id = name.rpartition("#")[2]
        if foreign := split_foreign_id(name):
            if view.aras_named(foreign[0]) or link != "cites":
                verb = "names" if source else _VERBS.get(link, link)
                yield _dangling_foreign_id(view, entry, verb, *foreign, entry.line + offset)
                continue
            name = id = foreign[1]
        elif link == "depends_on" and name.count(":") > 1 and view.aras_named(name.partition(":")[0]):
            message = f"depends on {name}, but only a query can name an entry of a pin's pin."
            hint = f"Pin that ARA too: epistemic use SOURCE --as {name.split(':')[-2]}"
            yield finding("dangling-ref", entry, message, hint, entry.line + offset)
        is_premise_elsewhere = link == "depends_on" and "#" in name
        is_itself = not is_premise_elsewhere and any(other.serial == entry.serial for other in view.find(id))
        if ":" in name or is_itself:
            continue  # no id, or the entry itself
        if required or (
            link in ("cites", "promoted_to") and not view.find(id) and _is_spelt_like_an_id(view, name)
        ):
            verb = "names" if source else _VERBS.get(link, link)
            elsewhere = view.find(id)
            hint = (
                f"There is one in {elsewhere[0].file}." if elsewhere else "Correct the id, or add the entry."
            )
            message = f"{verb} {name.replace('#', ':')}, which does not exist."
            found = finding("dangling-ref", entry, message, hint, entry.line + offset)
            yield found if required else found._replace(severity="warning")


def _dangling_foreign_id(
    view: View, entry: EntryHeader, verb: str, ara: str, id: str, line: int
) -> Diagnostic:
    if not (aras := view.aras_named(ara)):
        why = f"{ara} is neither pinned nor in the store"
        hint = did_you_mean(ara, view.pin_names(), f"Pin it: epistemic use SOURCE --as {ara}")
    elif left_out_counts(view.within(aras[0])):
        why, hint = f"{ara} is a slice that does not hold it", "Ask its authors for a slice that does."
    else:
        why, hint = f"{ara} has no {id}", "Correct the id or, if the entry is gone, revise what rests on it."
    return finding("dangling-ref", entry, f"{verb} {ara}:{id}, but {why}.", hint or "", line)


def _is_spelt_like_an_id(view: View, name: str) -> bool:
    if not (spelt := re.fullmatch(r"([A-Z]+)[0-9]{2,}", name)):
        return False
    prefix = spelt[1].lower()
    return view.count(Where(Not("section"), key_between=(f"{prefix}00", f"{prefix}9")), up_to=1) > 0


def false_sources(view: View) -> Iterator[Diagnostic]:
    verifier, resolver = Verifier(view), CitationResolver(view)
    with_sources = view.read(Where(BELIEF, has=("sources",)), only=("proof", "sources"))
    with_paths = view.read(Where(BELIEF, contains=("proof", "/"), lacks="sources"), only=("proof",))
    for entry in with_sources + with_paths:
        proof, sources = entry.proof, list(map(parse_source, entry.sources))
        yield from _unquoted_numbers(view, entry, sources)
        checks = [check for source in sources for check in verifier.check(source)]
        cited = places_in(without_quotes(proof)) if proof and not is_pending(proof) else []
        checks += [
            QuoteCheck(place.text, None, "missing-place")
            for place in cited
            if place.path and resolver.locate(place).kind == "missing"
        ]
        for check in dict.fromkeys(checks):
            if problem := _describe(check):
                yield finding(problem[0], entry, *problem[1:], _line_of(view, entry, check))


def _unquoted_numbers(view: View, entry: Entry, sources: list[ParsedSource]) -> Iterator[Diagnostic]:
    for source in sources:
        if numbers := numbers_not_quoted(source):
            place, quote = next((c.places[0].text, c.quote) for c in source.citations if c.quote)
            message = f"reports {', '.join(numbers)}, which is not in its quote from {place or 'no place'}."
            hint = "Correct the number, or quote the words that hold it."
            line = _line_of(view, entry, QuoteCheck(place, quote, "verified"))
            yield finding("number-not-in-quote", entry, message, hint, line)


def _describe(check: QuoteCheck) -> tuple[str, str, str] | None:
    """The code, message and hint for a source that is not in order."""
    quote = f"«{shortened(check.quote or '', _LONGEST_QUOTE)}»"
    instead = check.found_at and f"The words stand in {check.found_at}."
    names_entry = _ENTRY_PLACE.fullmatch(check.place) or split_foreign_id(check.place)
    if check.outcome == "not-found":
        hint = instead or "Copy the exact words; `...` skips some."
        return "quote-not-found", f"quotes {quote}, which is not in {check.place}.", hint
    if check.outcome == "missing-place" and not names_entry:  # that is a dangling-ref
        hint = instead or "Correct the path, or add the file."
        return "missing-source", f"cites {check.place}, which is not in the ARA.", hint
    if check.outcome == "external" and check.quote:
        hint = "If it is a text file on this machine, --root says where its path starts."
        return "external-source", f"quotes {check.place or 'no place'}, which can't be read from here.", hint
    return None


def _line_of(view: View, entry: Entry, check: QuoteCheck) -> int:
    data, first = view.chunk(entry.file, entry.position)
    lines = [line.decode(errors="replace") for line in bytes(data).splitlines()]
    for sought in (f"«{(check.quote or '»')[:20]}", check.place):
        for number, line in enumerate(lines, first):
            if number >= entry.line and sought in line:
                return number
    return entry.line


def changed_evidence(view: View) -> Iterator[Diagnostic]:
    """Recorded evidence whose bytes have changed. Lines that were only appended are no change."""
    resolver = CitationResolver(view)
    intact: dict[tuple[str, str], bool] = {}
    for node in view.entries_where(Where(kind="node", has=("evidence_files",))):
        for path, digest in ((f.path, f.sha256) for f in recorded_files(node) if f.path and f.sha256):
            location = resolver.locate(CitedPlace(path, path))
            if location.kind == "file" and (path, digest) not in intact:
                file = view.file(location.path)
                intact[path, digest] = file is not None and _starts_with(file.data, digest)
            if location.kind == "missing" or not intact.get((path, digest), True):
                fate = "is gone" if location.kind == "missing" else "has changed since"
                hint = "Restore it. New results belong in a new file."
                yield finding("evidence-changed", node, f"was judged on {path}, which {fate}.", hint)


def _starts_with(data: bytes, digest: str) -> bool:
    """Whether the data, or its first lines, have this hash with either line end. Git may change those."""
    if hashlib.sha256(data).hexdigest() == digest:
        return True
    bare = data.replace(b"\r\n", b"\n")
    for spelling in dict.fromkeys((data, bare, bare.replace(b"\n", b"\r\n"))):
        running = hashlib.sha256()
        for line in spelling.splitlines(keepends=True):
            running.update(line)
            if running.hexdigest() == digest:
                return True
    return False
