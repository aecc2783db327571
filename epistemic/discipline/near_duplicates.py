"""Warns of a new entry that nearly repeats an old one.

The cost does not grow with the ARA: each of a few long words brings only its newest matches, which
for a rare word is all of them, and only the entries that most words brought are read.
"""

from collections import Counter

from epistemic.discipline.entry_lookup import placed_in
from epistemic.model.diagnostics import Diagnostic
from epistemic.model.entities import Entry
from epistemic.model.fields import as_text
from epistemic.store.database import Bindings
from epistemic.store.text_index import searchable, words_of
from epistemic.store.view import SERIALS_PER_ARA, View

_TELLING = ("statement", "content", "rationale", "hypothesis", "result", "description", "choice")
_PROBES = 8
_MATCHES_PER_PROBE = 40
_READ = 12
_ALIKE = 0.6  # the share of their words that two texts have in common
_FEWEST_WORDS = 3


def echo_of(view: View, entry: Entry) -> Diagnostic | None:
    """`entry` is in the store by now, and only those from before it count."""
    own = _word_sets(entry.title, [as_text(entry.fields.get(name)) for name in _TELLING] + [entry.body])
    stored = placed_in(view, entry.file, id=entry.id)
    if not own or not stored:
        return None
    bind = Bindings()
    columns = ", ".join(f"e.{name}" for name in ("id", "status", "title", *_TELLING, "body"))
    candidates = view.db.among("e.serial", _candidates(view, own[-1], stored[-1].serial), bind)
    rows = view.select(f"e.kind, e.file, {view.line()}, {columns}", candidates, bind)
    scored = [
        (len(ours & theirs) / len(ours | theirs), -line, id, status, title, file)
        for kind, file, line, id, status, title, *texts in rows
        if kind == entry.kind
        for theirs in _word_sets(title, texts)
        for ours in own
    ]
    if not scored or (best := max(scored, key=lambda score: score[:3]))[0] < _ALIKE:
        return None
    _, line, id, status, title, file = best
    message = f"{entry.id} nearly repeats {id}{f' ({status})' if status else ''}: “{title[:120]}”."
    return Diagnostic("near-duplicate", message, file, -line, hint="If they say the same, build on that one.")


def _word_sets(title: str, texts: list[str | None]) -> list[frozenset[str]]:
    """The words of its main text, and those with its title's."""
    main = next(filter(None, texts), "")[:2000]
    sets = [
        frozenset(w.removesuffix("s") or w for w in words_of(searchable(t)).split())
        for t in (main, f"{title} {main}")
    ]
    return [words for words in dict.fromkeys(sets) if len(words) >= _FEWEST_WORDS]


def _candidates(view: View, words: frozenset[str], before: int) -> list[int]:
    bind = Bindings()
    first, last = bind(before - before % SERIALS_PER_ARA), bind(before - 1)
    probes = (
        f"SELECT serial FROM (SELECT serial FROM ({view.db.holding(word, bind)}) AS found"
        f" WHERE serial BETWEEN {first} AND {last} ORDER BY serial DESC LIMIT {_MATCHES_PER_PROBE}) AS newest"
        for word in sorted(words, key=lambda word: (-len(word), word))[:_PROBES]
    )
    votes = Counter(view.db.column(" UNION ALL ".join(probes), bind))
    return [serial for serial, _ in votes.most_common(_READ)]
