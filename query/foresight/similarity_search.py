"""Ranks entries by their similarity to an idea, which may be put in other words.

The text index only finds the candidates. They are scored in Python, so that every engine gives the
same order. With the `semantic` extra, meaning adds to the score.
"""

from collections.abc import Sequence
from typing import NamedTuple

from epistemic.model.diagnostics import Span
from epistemic.model.entities import Entry
from epistemic.model.fields import TEXT_COLUMNS, Role, fields_with
from epistemic.model.text import one_line
from epistemic.query.foresight import embeddings
from epistemic.query.foresight.answer_builder import listed
from epistemic.query.foresight.bm25 import EntryText, Scorer
from epistemic.query.foresight.tokenizer import as_asked, words_in
from epistemic.query.foresight.word_index import MOST_WORDS, WordIndex, words_to_search
from epistemic.store.view import View
from epistemic.store.where import Where

_LONGEST_TEXT = 4000
_IDEA = ("hypothesis", "statement", "question", "choice", "alternatives", "from", "content", "definition")
_NOT_SEARCHED = frozenset((*_IDEA, *fields_with(Role.BOOKKEEPING)))
_EMBEDDED_FAILURES, _EMBEDDED_OTHERS = 200, 20  # by title
_EMBEDDED_WHOLE = 12
_MEANING = 1.0
_NOISE = 0.1  # the cosine of any two texts
# Cosines of MiniLM: below the first, texts are unrelated; at the second, one rewords the other.
UNRELATED, REWORDED = 0.25, 0.6
PARTIAL, CLOSE = 0.25, 0.5  # of `Match.closeness`


class Match(NamedTuple):
    entry: Entry
    score: float
    share: float
    """How much of the question its words cover, from 0 to 1, with rare words counting most."""
    words: list[str]
    similarity: float | None
    question: str

    @property
    def closeness(self) -> float:
        """From 0 to 1, by words or by meaning."""
        return max(self.share, ((self.similarity or 0) - UNRELATED) / (1 - UNRELATED))

    @property
    def explanation(self) -> str:
        """Why it is taken to match."""
        parts = [f"shares “{listed(as_asked(self.words, self.question)[:4])}”"] * bool(self.words)
        if self.similarity is not None and self.similarity >= UNRELATED:
            parts.append(f"meaning {self.similarity:.2f}")
        return ", ".join(parts)


class SearchResult(NamedTuple):
    matches: list[Match]
    """Best first."""
    words: list[str]
    """The words of the question that carry meaning."""
    unknown: list[str]
    """Those that no entry holds, in any form."""
    notes: list[str]

    @property
    def is_unrelated(self) -> bool:
        """Most of the question's words are in no entry, so any match is by chance."""
        unknown = 2 * len(self.unknown) > len(self.words)
        titled = (set(match.words) & set(words_in(match.entry.title)) for match in self.matches)
        return unknown and all(match.closeness < PARTIAL for match in self.matches) and not any(titled)


def find_similar(view: View, question: str, pools: Sequence[Where], span: Span | None = None) -> SearchResult:
    """Each pool gives its own candidates, so that a large one hides no other."""
    words, notes = words_to_search(question, span)
    index = WordIndex(view)
    entries = list(
        {entry.serial: entry for pool in pools for entry in index.candidates(pool, words)}.values()
    )
    entries.sort(key=lambda entry: entry.place)
    if not entries:
        return SearchResult([], words, [word for word in words if not index.entries_with(word)], notes)
    texts = list(map(text_of, entries))
    scorer = Scorer(words_in(question)[: 4 * MOST_WORDS], words, texts)
    if index.sampled:
        scorer.judge_rarity_by(index.entries_with, index.size)
    scores = dict(zip(entries, scorer.scores(), strict=True))
    cosines: dict[Entry, float] = {}
    if embeddings.is_enabled():
        try:
            cosines = _cosines(question, {entry: score.value for entry, score in scores.items()})
        except embeddings.NoModelError as error:
            notes.append(error.note)
    matches = []
    for entry, (value, share, shared) in scores.items():
        cosine = cosines.get(entry, 0)
        if shared or cosine >= UNRELATED:
            score = value + _MEANING * max(cosine - _NOISE, 0)
            matches.append(Match(entry, score, share, shared, cosines.get(entry), question))
    matches.sort(key=lambda match: -match.score)
    return SearchResult(
        matches, words, [word for word in scorer.unmatched() if not index.entries_with(word)], notes
    )


def text_of(entry: Entry) -> EntryText:
    idea = [entry.title, *entry.passages(*_IDEA).values()]
    if entry.is_dead_end and "hypothesis" not in entry.fields:
        idea.append(one_line(entry.description))
    names = sorted(dict.fromkeys(["body", *entry.fields]), key=lambda name: name not in TEXT_COLUMNS)
    rest = entry.passages(*(name for name in names if name not in _NOT_SEARCHED)).values()
    return EntryText(". ".join(idea)[:_LONGEST_TEXT], " ".join(rest)[:_LONGEST_TEXT])


def _cosines(question: str, scores: dict[Entry, float]) -> dict[Entry, float]:
    """Embedding takes time by the word. So titles are compared first, and only the best few entries whole.

    What an entry proposes and what came of it are compared apart: together, each blurs the other.
    """
    ranked = sorted(scores, key=lambda entry: -scores[entry])
    entries = [entry for entry in ranked if entry.is_failure][:_EMBEDDED_FAILURES]
    entries += [entry for entry in ranked if not entry.is_failure][:_EMBEDDED_OTHERS]
    titles = [entry.title[:_LONGEST_TEXT] for entry in entries]
    cosines = dict(zip(entries, embeddings.similarities(question, titles), strict=True))
    best = sorted(entries, key=lambda entry: -scores[entry] - _MEANING * cosines[entry])[:_EMBEDDED_WHOLE]
    ideas = [text_of(entry).idea for entry in best]
    outcomes = [f"{entry.title} {entry.main_text}"[:_LONGEST_TEXT] for entry in best]
    whole = embeddings.similarities(question, ideas + outcomes)
    return cosines | dict(zip(best, map(max, whole[: len(best)], whole[len(best) :]), strict=True))
