"""Decides which entries a slice holds: those chosen, and all that their argument needs."""

import re
from collections.abc import Iterable

from epistemic.model.entities import EntryHeader
from epistemic.model.kinds import LinkType
from epistemic.store.entry_rows import indexed_text
from epistemic.store.link_traversal import closure, walk
from epistemic.store.text_index import searchable, words_of
from epistemic.store.view import View
from epistemic.store.where import Where

_NAMES_OF_A_TERM = re.compile(r" / |\s*[(（].*")  # `Bin / Step count (the metric)` goes by either
_IMAGE_SUFFIXES = {"png", "jpg", "jpeg", "gif", "svg", "webp", "pdf"}

_RESTS_ON = (LinkType.DEPENDS_ON, LinkType.CITES)
_FOR_OR_AGAINST = (LinkType.PROMOTED_TO, LinkType.VERIFIES, LinkType.CONTRADICTS, LinkType.SUPERSEDES)


def entries_needed(view: View, chosen: list[EntryHeader]) -> set[int]:
    """The serials of the chosen entries, and of those that they bring along."""
    needed = closure(view, [LinkType.DEPENDS_ON], [head.serial for head in chosen], forward=True)
    _add_with_grounds(view, needed, needed | _one_step(view, _RESTS_ON, needed))
    for_or_against = walk(view, _FOR_OR_AGAINST, needed, forward=False, directly=True).depth.keys()
    _add_with_grounds(view, needed, for_or_against - needed)
    _add_with_grounds(view, needed, _one_step(view, [LinkType.BOUND_TO], needed) - needed)
    return needed | _concepts_used(view, needed) | _figures_and_descriptions(view, needed)


def _add_with_grounds(view: View, needed: set[int], new: set[int]) -> None:
    """A belief brings all that it rests on. A node brings only what it can't be read without.

    If a node brought its premises too, the whole journey would come along.
    """
    while new:
        needed |= new
        beliefs = {head.serial for head in view.heads(new) if head.file.lower().startswith("logic/")}
        cited = view.heads(_one_step(view, [LinkType.CITES], new - beliefs))
        files = {head.serial for head in cited if head.kind == "evidence"}
        new = (_one_step(view, _RESTS_ON, beliefs) | files | _linked_in_prose(view, new)) - needed


def _one_step(view: View, types: Iterable[LinkType], serials: set[int]) -> set[int]:
    return set(walk(view, types, serials, forward=True, directly=True).depth)


def _linked_in_prose(view: View, serials: set[int]) -> set[int]:
    """The ends of links that can't be cut out of a list: `trace:N08` in a source, `superseded by C09`."""
    return {
        serial
        for link, source, target, _, owner, required in view.links_stated_by(serials)
        if required and (link == LinkType.CITES or (link == LinkType.SUPERSEDES and target == owner))
        for serial in (source, target)
    }


def _concepts_used(view: View, serials: set[int]) -> set[int]:
    """The concepts whose terms these entries use.

    A concept that rests on other entries stays behind, or one word would bring a whole argument along.
    """
    texts = (text for entry in view.entries(list(serials)) for text in indexed_text(entry))
    used = f" {' | '.join(map(_singular_words, texts))} "
    terms = {
        head.serial
        for head in view.heads_where(Where("concept"))
        if any(
            f" {name} " in used for name in map(_singular_words, _NAMES_OF_A_TERM.split(head.title)) if name
        )
    }
    grounded = view.links(set(LinkType) - {LinkType.MENTIONS}, sources=terms)
    return terms - {link.source for link in grounded}


def _singular_words(text: str) -> str:
    return " ".join(word.removesuffix("s") for word in words_of(searchable(text)).split())


def _figures_and_descriptions(view: View, serials: set[int]) -> set[int]:
    """A figure and the markdown file of the same name go together."""
    files = {head.serial: head.file.lower().rpartition(".") for head in view.heads_where(Where("evidence"))}
    kept = [files[serial] for serial in serials & files.keys()]
    described = {stem for stem, _, suffix in kept if suffix == "md"}
    pictured = {stem for stem, _, suffix in kept if suffix in _IMAGE_SUFFIXES}
    return {
        serial
        for serial, (stem, _, suffix) in files.items()
        if (suffix in _IMAGE_SUFFIXES and stem in described) or (suffix == "md" and stem in pictured)
    }
