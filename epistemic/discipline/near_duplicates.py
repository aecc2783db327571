"""Warns of a new entry that nearly repeats an old one.

The cost does not grow with the ARA. It looks up the newest matches for each of a few long words, which
for a rare word are all of them, and compares only the entries that matched the most words.
"""

from collections import Counter

from epistemic.discipline.entry_lookup import entries_with_id
from epistemic.model.diagnostics import Diagnostic
from epistemic.model.entities import Entry
from epistemic.store.text_index import searchable, words_of
from epistemic.store.view import View
from epistemic.store.where import Where

_MAIN_FIELDS = ("statement", "content", "rationale", "hypothesis", "result", "description", "choice", "body")
_WORDS_LOOKED_UP = 8
_MATCHES_PER_WORD = 40
_ENTRIES_COMPARED = 12
_LEAST_OVERLAP = 0.6  # the share of their words that two texts have in common
_FEWEST_WORDS = 3


def find_near_duplicate(view: View, entry: Entry) -> Diagnostic | None:
    """`entry` must be in the store already. It is compared with the entries that were stored before it."""
    own = _word_sets(entry)
    stored = entries_with_id(view, entry.file, entry.id)
    if not own or not stored:
        return None
    longest = sorted(own[-1], key=lambda word: (-len(word), word))[:_WORDS_LOOKED_UP]
    matches = Counter(view.newest_matches(longest, stored[-1].serial, _MATCHES_PER_WORD))
    candidates = Where(serial=[serial for serial, _ in matches.most_common(_ENTRIES_COMPARED)])
    scored = [
        (len(ours & theirs) / len(ours | theirs), other)
        for other in view.read(candidates, only=_MAIN_FIELDS)
        if other.kind == entry.kind
        for theirs in _word_sets(other)
        for ours in own
    ]
    overlap, old = max(scored, key=lambda pair: (pair[0], -pair[1].line, pair[1].id), default=(0, entry))
    if overlap < _LEAST_OVERLAP:
        return None
    status = f" ({old.status})" if old.status else ""
    message = f"{entry.id} nearly repeats {old.id}{status}: “{old.title[:120]}”."
    hint = "If they say the same, build on that one."
    return Diagnostic("near-duplicate", message, old.file, old.line, hint=hint)


def _word_sets(entry: Entry) -> list[frozenset[str]]:
    """The words of its main text, without and then with those of its title."""
    main = next(filter(None, map(entry.text, _MAIN_FIELDS)), "")[:2000]
    sets = [
        frozenset(word.removesuffix("s") or word for word in words_of(searchable(text)).split())
        for text in (main, f"{entry.title} {main}")
    ]
    return [words for words in dict.fromkeys(sets) if len(words) >= _FEWEST_WORDS]
