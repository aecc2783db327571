"""`find "any words"`: the passages that match best, from every kind of entry.

The text index picks a bounded number of entries, and only their passages are scored.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from epistemic.model.answer import Answer, Row
from epistemic.model.diagnostics import EpistemicError, Span
from epistemic.model.entities import Entry
from epistemic.model.fields import Role, fields_with
from epistemic.model.kinds import LinkType, Trait
from epistemic.model.text import counted, shortened
from epistemic.query.engine.listing import row_of
from epistemic.query.foresight import embeddings
from epistemic.query.foresight.answer_builder import listed
from epistemic.query.foresight.csv_passages import CsvPassages
from epistemic.query.foresight.passages import Passage, passages_of
from epistemic.query.foresight.tokenizer import EMPTY_WORDS, as_asked, stems_of, words_in
from epistemic.query.foresight.word_index import MOST_WORDS, WordIndex, words_to_search
from epistemic.query.language import syntax as s
from epistemic.store.text_index import searchable
from epistemic.store.view import View

ROWS = 3

_ENTRIES_READ = 60
_MOST_SCORED_IN_AN_ENTRY = 5000
_MOST_SHOWN_OF_AN_ENTRY = 2
_SAME_ENTRY = 0.75  # for its second passage, which tells less than another entry would
_LONGEST_ROW = 600
_TAIL = 0.33  # of the best score; without a `limit`, weaker passages are left out
# What a word counts for, by where it stands. One in the passage itself counts for 1.
_AROUND = 0.8  # in the entry's title, the heading above, or the field's name
_ELSEWHERE_IN_ENTRY = 0.2
_SHORTEST_ABBREVIATION = 3
_ADJACENT_PAIR = 0.3
_USUAL_WORDS, _LENGTH_EFFECT = 30, 0.1
_ALSO_IN_TITLE = 0.25
_NAMED_CELL = 0.6  # the question has a column's name beside this row's value, as in `seed 2` or `50-layer`
_BELIEF_ON_THE_SUBJECT = 1.2  # its title has every word
# A falsifier says what might be seen and not what was, and bookkeeping says little.
_MINOR_FIELDS = frozenset((*fields_with(Role.FALSIFIER), *fields_with(Role.BOOKKEEPING)))
_BESIDE_THE_POINT = 0.65
_SECOND_HAND = 0.75
_TABLE_TO_CALCULATE_ON = 0.5  # for one row, if the question names a column and asks for rows or a figure
_CALCULATES = re.compile(
    r"[<>=]|\b(?:mean|average|avg|median|std|best|worst|top|(?:high|low|larg|small|bigg)est|rows?|columns?"
    r"|sort(?:ed)?|(?:which|all|many|list) runs?|(?:above|below|under|over|than) \d)|^runs\b",
    re.IGNORECASE,
)
_LEADING_ENTRIES = 6
_WITH_A_NUMBER = 1.2  # when the question asks for an amount
_ASKS_FOR_AN_AMOUNT = re.compile(r"\bhow (?:many|much|large|big|long|often|fast|high|far)\b", re.IGNORECASE)
_IS_A_QUESTION = re.compile(
    r"\s*(?:what|which|who|when|where|why|how|is|are|was|were|do|does|did|can|[cw]ould|should|will)\b",
    re.IGNORECASE,
)
# In a question, these words seldom recur in the answer.
_ASKING_WORDS = re.compile(
    r"\b(?:need(?:s|ed)?|show(?:s|n|ed)?|says?|said|takes?|took|gives?|gave|got"
    r"|tell|think|turn(?:ed)? out|between|enough|exactly|actually|even|ever|matters?)\b",
    re.IGNORECASE,
)
_EMBEDDED, _MEANING = 24, 0.8


class _Scored(NamedTuple):
    has_phrase: bool
    score: float
    passage: Passage


def find(view: View, query: s.Foresight) -> Answer:
    assert query.text
    return _search(view, query.text.text, query.limit, query.text.span)


def passages_for(view: View, question: str, most: int = 3) -> list[Row]:
    """The first rows of `find` for any text; none if the text has no words."""
    try:
        return _search(view, question).rows[:most]
    except EpistemicError:
        return []


def as_answer(view: View, rows: list[Row]) -> Answer:
    """Rows of `find`, ready to be rendered."""
    return Answer(rows, (*["ara"] * (len(view.aras) > 1), "id", "title", "passage"), form="passages")


def _search(view: View, question: str, limit: int | None = None, span: Span | None = None) -> Answer:
    words, notes = words_to_search(_without_framing(question), span)
    index = WordIndex(view)
    compounds = {closed: pair for closed, pair in _compounds(question).items() if index.entries_with(closed)}
    entries = index.best_entries(question, [*words, *compounds], max(_ENTRIES_READ, limit or 0))
    parts = {part for pair in compounds.values() for part in pair}
    tables = CsvPassages(view, words)
    unknown = [
        word for word in words if not index.entries_with(word) and word not in parts | tables.words_found
    ]
    rarity = {word: index.rarity(word) for word in words if word not in unknown}
    for closed, (first, _) in compounds.items():
        rarity[first] = index.rarity(first if index.entries_with(first) else closed)
    ranked = _ranked(question, rarity, entries, tables.by_file) if rarity else []
    ranked = _with_shared_beliefs(view, ranked)
    if ranked and embeddings.is_enabled():
        try:
            ranked = _with_meaning(question, ranked)
        except embeddings.NoModelError as error:
            notes.append(error.note)
    chosen = _varied(ranked) if limit is None else ranked[:limit]
    answer = as_answer(view, [_row(view, each.passage) for each in chosen])
    answer.notes = notes
    if unknown:
        notes.append(f"No entry has these words: {listed(as_asked(unknown, question))}.")
    if tables.unsearched:
        notes.append(
            f"There are too many rows to search, so these files were left out: {listed(tables.unsearched)}."
        )
    if not ranked:
        answer.summary = "no passages"
    elif limit is None and len(ranked) > len(chosen):
        answer.summary = f"The best {counted(len(chosen), 'passage')}. Add `limit 20` for more."
    answer.diagnostics = view.duplicates(
        each.passage.entry.serial for each in chosen if each.passage.entry.duplicate
    )
    return answer


def _without_framing(question: str) -> str:
    """`how many steps does it need` is about steps."""
    if not _IS_A_QUESTION.match(question):
        return question
    rest = _ASKING_WORDS.sub(" ", _ASKS_FOR_AN_AMOUNT.sub(" ", question))
    return rest if set(words_in(rest)) - EMPTY_WORDS else question


def _compounds(question: str) -> dict[str, tuple[str, str]]:
    """`speed up` may be written `speedup`."""
    pairs = pairwise(words_in(question)[:MOST_WORDS])
    return {"".join(pair): pair for pair in pairs if pair[0] not in EMPTY_WORDS and "".join(pair).isalpha()}


def _ranked(
    question: str, rarity: dict[str, float], entries: Sequence[Entry], tables: list[list[Passage]]
) -> list[_Scored]:
    """Best first. A passage that holds the whole question as a phrase comes before all others."""
    starts = re.compile("|".join(re.escape(word[:3]) for word in rarity))
    likely = list(tables)
    tabular = {rows[0].entry.serial for rows in tables}
    for entry in (entry for entry in entries if entry.serial not in tabular):
        # This spares stemming what can't match. The main one stays for a match in the title.
        main = next(iter(entry.main_passage()), None)
        passages = list(passages_of(entry))
        first = next((each for each in passages if each.field == main), passages[0])
        rest = [each for each in passages if each is not first]
        rest = [each for each in rest if starts.search(searchable(f"{each.heading} {each.shown}"))]
        likely.append([first, *rest[:_MOST_SCORED_IN_AN_ENTRY]])
    texts = {text for passages in likely for each in passages for text in _texts_of(each)}
    scorer = _Scorer(question, rarity, texts)
    ranked = _best_first([each for passages in likely for each in scorer.scores(passages)])
    rows = (at for at, each in enumerate(ranked) if scorer.names_a_column(each.passage))
    if _CALCULATES.search(question) and (at := next(rows, None)) is not None:
        ranked[at] = ranked[at]._replace(score=ranked[at].score + _TABLE_TO_CALCULATE_ON)
    return _best_first(ranked)


def _best_first(scored: Sequence[_Scored]) -> list[_Scored]:
    return sorted(scored, key=lambda each: (not each.has_phrase, -each.score, each.passage.entry.place))


def _texts_of(passage: Passage) -> tuple[str, ...]:
    cells = (text for cell in passage.cells for text in cell)
    return passage.field, passage.text, passage.header, passage.heading, _name(passage.entry), *cells


def _is_second_hand(passage: Passage) -> bool:
    """A day's record or an index retells other entries, and a bare heading tells nothing."""
    entry = passage.entry
    is_bare_heading = passage.field == "title" and entry.kind == "section"
    is_index = entry.file == "evidence/README.md" or entry.id.endswith("#layer-index")
    return entry.file.startswith("trace/sessions/") or is_index or is_bare_heading


def _name(entry: Entry) -> str:
    return entry.title if entry.has(Trait.UNNAMED) else f"{entry.id} {entry.title}"


class _Scorer:
    """Scores a passage by the share of the question that it covers, with rare words counting most."""

    def __init__(self, question: str, rarity: dict[str, float], texts: Collection[str]) -> None:
        compounds = _compounds(question)
        words = {
            text: [part for word in words_in(text) for part in compounds.get(word, (word,))]
            for text in (question, *texts)
        }
        self._wants_number = bool(_ASKS_FOR_AN_AMOUNT.search(question))
        stems = stems_of({word for each in words.values() for word in each})
        self._weights = {stems[word]: weight for word, weight in rarity.items()}
        for word, stem in stems.items():  # `err.` and `acc` stand for `error` and `accuracy`
            if len(word) >= _SHORTEST_ABBREVIATION and word.isalpha() and stem not in self._weights:
                longer = (asked for asked in rarity if asked.startswith(word) and word not in EMPTY_WORDS)
                stems[word] = stems[next(longer, word)]
        self._stems = {text: [stems[word] for word in each] for text, each in words.items()}
        asked = self._stems[question]
        self._pairs = {pair for pair in pairwise(asked) if all(stem in self._weights for stem in pair)}
        self._phrase = f" {' '.join(asked)} " if len(asked) > 1 else None

    def scores(self, passages: Sequence[Passage]) -> Iterator[_Scored]:
        """The passages of one entry that have a word of the question. If only its title has, the first."""
        stems, weights = self._stems, self._weights
        title = stems[_name(passages[0].entry)]
        in_entry = {stem for each in passages for stem in stems[each.text]}
        for passage in passages:
            text, header = stems[passage.text], stems[passage.header]
            if named := self._named_cells(passage):  # the row was looked up, so its table's title is about it
                text = [*text, *title]
            around = [*title, *stems[passage.heading], *stems[passage.field] * (passage.field != "body")]
            places = (([*text, *header], 1.0), (around, _AROUND), (in_entry, _ELSEWHERE_IN_ENTRY))
            found = {stem: next((worth for place, worth in places if stem in place), 0) for stem in weights}
            is_first = passage is passages[0]
            if max(found.values()) < (_AROUND if is_first else 1):
                continue
            score = sum(weights[stem] * worth for stem, worth in found.items())
            for first, second in sorted(self._pairs & {*pairwise(text), *pairwise(header), *pairwise(title)}):
                score += _ADJACENT_PAIR * (weights[first] + weights[second]) / 2
            score += _ALSO_IN_TITLE * sum(weights[stem] for stem in weights if stem in title and stem in text)
            score += _NAMED_CELL * sum(weights[stem] for stem in named)
            if passage.entry.has(Trait.ASSERTED) and all(stem in title for stem in weights):
                score *= _BELIEF_ON_THE_SUBJECT
            if passage.field in _MINOR_FIELDS:
                score *= _BESIDE_THE_POINT
            if _is_second_hand(passage):
                score *= _SECOND_HAND
            if self._wants_number and any(stem[0].isdigit() and stem not in weights for stem in text):
                score *= _WITH_A_NUMBER
            length = 1 + _LENGTH_EFFECT * math.log(max(len(text) / _USUAL_WORDS, 1))
            has_phrase = any(map(self._has_phrase, (text, header, title) if is_first else (text, header)))
            yield _Scored(has_phrase, score / sum(weights.values()) / length, passage)

    def names_a_column(self, passage: Passage) -> bool:
        return any(stem in self._weights for stem in self._stems[passage.header])

    def _named_cells(self, passage: Passage) -> list[str]:
        """The words of a row's values that the question has next to a word of their column's name."""
        return [
            word
            for name, value in passage.cells
            for word in self._stems[value]
            if any({(part, word), (word, part)} & self._pairs for part in self._stems[name])
        ]

    def _has_phrase(self, stems: list[str]) -> bool:
        return self._phrase is not None and self._phrase in f" {' '.join(stems)} "


def _with_shared_beliefs(view: View, ranked: list[_Scored]) -> list[_Scored]:
    """Where two leading entries bear on one belief, its statement ranks as high as the better of them."""
    leading: dict[int, float] = {}
    for each in ranked:
        if len(leading) < _LEADING_ENTRIES:
            leading.setdefault(each.passage.entry.serial, each.score)
    supporters: dict[int, set[int]] = defaultdict(set)
    for link in view.links([LinkType.VERIFIES, LinkType.CITES], sources=leading) if leading else ():
        supporters[link.target].add(link.source)
    lifted = {
        target: max(leading[source] for source in sources)
        for target, sources in supporters.items()
        if len(sources) > 1
    }
    for at, each in enumerate(ranked):
        entry = each.passage.entry
        if entry.serial in lifted and entry.has(Trait.ASSERTED) and each.passage.field == "statement":
            ranked[at] = each._replace(score=max(each.score, lifted.pop(entry.serial)))
    return _best_first(ranked)


def _with_meaning(question: str, ranked: list[_Scored]) -> list[_Scored]:
    """Reorders the best by words. Embedding no more than those keeps a first question quick."""
    best = ranked[:_EMBEDDED]
    texts = [f"{each.passage.entry.title}. {each.passage.shown}" for each in best]
    cosines = embeddings.similarities(question, texts)
    best = [
        each._replace(score=each.score + _MEANING * max(cosine, 0))
        for each, cosine in zip(best, cosines, strict=True)
    ]
    return _best_first(best) + ranked[_EMBEDDED:]


def _varied(ranked: Sequence[_Scored]) -> list[_Scored]:
    """The best few, with no text twice and no entry crowding out the others."""
    chosen: dict[str, _Scored] = {}
    shown: Counter[Entry] = Counter()
    for each in ranked:
        entry = each.passage.entry
        is_strong = each.has_phrase or each.score >= _TAIL * ranked[0].score
        if is_strong and shown[entry] < _MOST_SHOWN_OF_AN_ENTRY and each.passage.text not in chosen:
            is_repeat = shown[entry] and not each.passage.header
            chosen[each.passage.text] = each._replace(score=each.score * _SAME_ENTRY) if is_repeat else each
            shown[entry] += 1
    return _best_first(list(chosen.values()))[:ROWS]


def _row(view: View, passage: Passage) -> Row:
    parts = (shortened(part, _LONGEST_ROW) for part in (passage.header, passage.text) if part)
    found = {
        "line": passage.line or _line_of(view, passage),
        "field": passage.field,
        "passage": "\n".join(parts),
    }
    return row_of(passage.entry) | found


def _line_of(view: View, passage: Passage) -> int:
    """Where its opening words stand in the file; failing that, where its entry starts."""
    entry = passage.entry
    data, first = view.within(entry.ara).chunk(entry.file, entry.position)
    text = "\n".join(data.decode(errors="replace").split("\n")[max(entry.line - first, 0) :])
    opening = re.findall(r"\w+", passage.text)[:12]
    found = re.search(r"\b" + r"\W+".join(opening), text) if opening else None
    return entry.line + text.count("\n", 0, found.start()) if found else entry.line
