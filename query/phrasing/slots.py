"""The slots whose words no row can list: an ARA's ids, kinds and fields, and dates and topics."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import partial

from epistemic.model.diagnostics import EpistemicError
from epistemic.model.fields import Shape, field_name, known_field
from epistemic.model.ids import slug
from epistemic.model.kinds import KINDS
from epistemic.query.engine.noun_phrase import Noun
from epistemic.query.language.parser import parse_query
from epistemic.query.language.unparse import unparse_column, unparse_value
from epistemic.query.language.unparse_query import unparse_word
from epistemic.query.phrasing.dates import TIME_WORDS, Calendar
from epistemic.query.phrasing.matching import Cost, Match, SlotReader
from epistemic.query.phrasing.table import known_words
from epistemic.query.phrasing.vocabulary import Vocabulary
from epistemic.query.phrasing.words import FUNCTION_WORDS, Word
from epistemic.store.where import Where

SEARCHED_WORD = 2
"""What a word costs a reading that searches for it, where another reading may understand it."""
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
_NUMBER_WORDS = {word: str(number) for number, word in enumerate(_NUMBERS.split(), 1)} | {"twenty": "20"}
_ORDINALS = ("first 1st earliest", "second 2nd", "third 3rd", "fourth 4th", "fifth 5th")
_PLACES = {word: at for at, words in enumerate(_ORDINALS) for word in words.split()}
_PLACES |= dict.fromkeys(("last", "latest", "newest", "final"), -1)
# These name fields too, but in a question they nearly always mean something else.
_NOT_FIELDS = (
    "reason",
    "because",
    "history",
    "source",
    "failure",
    "text",
    "stale",
    "promoted",
    "line",
    "ara",
)
_LIKE_A_DATE = re.compile(r"\d+/\d+(/\d+)?|\d+[-.]\d+[-.]\d.*|\d{4}-\d\d|\d\d?(st|nd|rd|th)")
_LONGEST_NAME = 5
_LONGEST_TOPIC = 5
_MOST_DESCRIBING_WORDS = 6


class Slots:
    """Each reader takes the index of a word, and gives the matches that start there.

    A loose reading gives `search_costs`, one for each word. Its topics have only words that the ARA uses.
    """

    def __init__(
        self, vocabulary: Vocabulary, question: str, words: list[Word], search_costs: Sequence[int] = ()
    ) -> None:
        self._vocabulary, self._question, self._words = vocabulary, question, words
        self._is_loose, self._search_costs = bool(search_costs), search_costs or [SEARCHED_WORD] * len(words)
        self.readers: dict[str, SlotReader] = {
            "id": self._id,
            "kind": partial(self._kind, lambda noun, _: noun.plural),
            "singular kind": partial(self._kind, _plural_if_singular),
            "kind word": partial(self._kind, lambda noun, _: field_name(noun.singular)),
            "status": self._named(lambda text: text if text in vocabulary.statuses else None),
            "field": self._named(self._field),
            "known tag": self._named(lambda text: _spelt(vocabulary.tags.get(slug(text)))),
            "concept": self._named(lambda text: _quoted(vocabulary.concepts.get(slug(text)))),
            "number": self._named(lambda text: text if text.isdecimal() else _NUMBER_WORDS.get(text)),
            "date": self._dated(Calendar.day),
            "start of month": self._dated(Calendar.month),
            "month": self._dated(Calendar.month, '"%Y-%m"'),
            "period": self._dated(Calendar.start_of_period),
            "last week": self._dated(
                lambda days, text: days.day("1 week ago") if text == "last week" else None
            ),
            "quotation": self._quotation,
            "value": self._value,
            "topic": self._topic,
            "topic word": self._topic_word,
            "subject": self._subject,
            "source id": self._source_id,
            "idea": self._idea,
            "described claim": partial(self._described, Where("claim")),
            "described decision": partial(self._described, Where("node", "decision")),
            "described evidence": partial(self._described, Where("evidence")),
            "entry by place": self._guessed(self._entry_by_place),
            "entry by subject": self._entry_by_subject,
            "day by place": self._guessed(self._day_by_place),
            "tag filter": self._tag_filter,
            "opening bracket": partial(self._symbol, "("),
            "closing bracket": partial(self._symbol, ")"),
            "comparison": self._comparison,
            "plain clauses": self._plain_clauses,
            "plain query": self._plain_query,
        }

    def _stretches(self, start: int, longest: int | None = None) -> Iterator[tuple[int, list[Word]]]:
        for length in range(1, len(self._words[start:][:longest]) + 1):
            yield start + length, self._words[start : start + length]

    def _typed(self, words: list[Word]) -> str:
        return self._question[words[0].span.start : words[-1].span.end]

    def _named(self, meaning: Callable[[str], str | None]) -> SlotReader:
        """A reader of a few words, which `meaning` knows or does not."""

        def read(start: int) -> Iterator[Match]:
            for end, words in self._stretches(start, _LONGEST_NAME):
                if not words[-1].text[0].isalnum():  # a name would be the same without a symbol or quotes
                    return
                if text := meaning(" ".join(word.text for word in words)):
                    yield Match(end, text)

        return read

    def _dated(self, read: Callable[[Calendar, str], date | None], format: str = "%Y-%m-%d") -> SlotReader:
        def meaning(text: str) -> str | None:
            day = read(self._vocabulary.calendar, text)
            return day.strftime(format) if day else None

        return self._named(meaning)

    def _id(self, start: int) -> Iterator[Match]:
        """`C04`, or `claim 4`."""
        word, *following = self._words[start : start + 3]
        if id := self._vocabulary.id(word.typed):
            yield Match(start + 1, unparse_word(id))
        number = [each for each in following if each.text not in ("number", "no", "#")][:1]
        if word.text in KINDS and KINDS[word.text].prefix and number and number[0].text.isdecimal():
            id = KINDS[word.text].prefix + number[0].text
            yield Match(start + 2 + following.index(number[0]), unparse_word(self._vocabulary.id(id) or id))

    def _source_id(self, start: int) -> Iterator[Match]:
        """That of a node, an experiment or evidence, which a belief cites and does not depend on."""
        id = self._vocabulary.id(self._words[start].typed)
        if id and any(
            head.kind in ("node", "evidence", "experiment") for head in self._vocabulary.view.find(id)
        ):
            yield Match(start + 1, unparse_word(id))

    def _kind(self, spell: Callable[[Noun, str], str | None], start: int) -> Iterator[Match]:
        """Not a kind that the ARA lacks but may describe in prose, where "none" would mislead."""
        nouns = self._vocabulary.nouns
        for match in self._named(lambda text: name if (name := field_name(text)) in nouns else None)(start):
            noun = nouns[match.text]
            in_prose = noun.kind in ("architecture", "constraint", "problem", "related_work", "evidence")
            is_absent = in_prose and not self._vocabulary.view.count(Where(noun.kind), up_to=1)
            if not is_absent and (text := spell(noun, match.text)):
                yield match._replace(text=text)

    def _field(self, text: str) -> str | None:
        """Not a list of ids: rows ask for those as links."""
        name = field_name(text)
        for spelling in (name, name.removesuffix("s"), name.removesuffix("es"), f"{name}s"):
            field = known_field(spelling)
            is_other_word = spelling in (*_NOT_FIELDS, *FUNCTION_WORDS) or spelling in self._vocabulary.nouns
            if is_other_word or (field and field.shape is Shape.IDS):
                return None
            if field or spelling in self._vocabulary.fields:
                return unparse_column(field.name if field and spelling != "kind" else spelling)
        return None

    def _quotation(self, start: int) -> Iterator[Match]:
        if self._words[start].quoted:
            yield Match(start + 1, unparse_value(self._words[start].typed))

    def _symbol(self, symbol: str, start: int) -> Iterator[Match]:
        if self._words[start].text == symbol:
            yield Match(start + 1, "")

    def _tag_filter(self, start: int) -> Iterator[Match]:
        if self._words[start].text.startswith("tag:"):
            yield Match(start + 1, unparse_word(self._words[start].typed.partition(":")[2]))

    def _value(self, start: int) -> Iterator[Match]:
        word = self._words[start]
        if word.quoted or (word.text[0].isalnum() and word.text not in FUNCTION_WORDS):
            cost = self._search_costs[start] if self._vocabulary.id(word.typed) else SEARCHED_WORD
            yield Match(start + 1, unparse_word(word.typed), Cost(cost))

    def _topic(self, start: int) -> Iterator[Match]:
        """A few words that can only be a subject: no id, no time, and no word that shapes a question."""
        yield from self._quotation(start)
        for end, words in self._stretches(start, _LONGEST_TOPIC):
            last = words[-1]
            if len(words) > 1 and last.text in ("of", "'s"):
                continue
            if last.text in FUNCTION_WORDS or last.text in TIME_WORDS or not last.text[0].isalnum():
                return
            if self._vocabulary.id(last.typed) or _LIKE_A_DATE.fullmatch(last.text):
                return
            if self._is_loose and self._search_costs[end - 1] != SEARCHED_WORD:
                return
            if self._is_loose and not self._vocabulary.uses(last.typed):
                return
            yield self._searched(start, end)

    def _searched(self, start: int, end: int) -> Match:
        text = unparse_value(self._typed(self._words[start:end]))
        return Match(end, text, Cost(sum(self._search_costs[start:end])))

    def _topic_word(self, start: int) -> Iterator[Match]:
        """In `about warmup or refuted`, the last word is no topic."""
        if self._words[start].text not in self._vocabulary.statuses:
            yield from (match for match in self._topic(start) if match.end == start + 1)

    def _subject(self, start: int) -> Iterator[Match]:
        """A topic that needs no `about` before it, since no row has any of its words."""
        for match in self._topic(start):
            last = self._words[match.end - 1].text
            if last in known_words() or last.isdecimal() or last in _NUMBER_WORDS:
                return
            yield match

    def _idea(self, start: int) -> Iterator[Match]:
        """Any words but ids, for the queries that rank by likeness and do not need every word."""
        yield from self._quotation(start)
        for end, words in self._stretches(start):
            if self._vocabulary.id(words[-1].typed):
                return
            if self._is_loose and {words[0].text, words[-1].text} & FUNCTION_WORDS:
                continue
            if any(map(self._names_a_subject, words)):
                yield self._searched(start, end)

    def _names_a_subject(self, word: Word) -> bool:
        """`has every claim been tested` and `did we try anything yesterday` are not about an idea."""
        known = (FUNCTION_WORDS, TIME_WORDS, self._vocabulary.nouns, self._vocabulary.statuses)
        is_number_or_symbol = not re.match(r"[^\W\d]|\d+(?!st$|nd$|rd$|th$)[^\W\d]", word.text)
        is_field = self._field(word.text) is not None
        return not (is_number_or_symbol or is_field) and not any(word.text in words for words in known)

    def _described(self, among: Where, start: int) -> Iterator[Match]:
        """The entry that is most like some words. It is a guess, so it is only ever suggested."""
        for end, words in self._stretches(start):
            if self._vocabulary.id(words[-1].typed):
                return
            if self._is_loose and {words[0].text, words[-1].text} & FUNCTION_WORDS:
                continue
            if content := [word.typed for word in words if self._names_a_subject(word)]:
                for id in self._vocabulary.most_like(" ".join(content[:_MOST_DESCRIBING_WORDS]), among):
                    yield Match(end, unparse_word(id), Cost(sum(self._search_costs[start:end]), 1))

    def _guessed(self, meaning: Callable[[str], str | None]) -> SlotReader:
        read = self._named(meaning)
        return lambda start: (match._replace(cost=Cost(doubt=1)) for match in read(start))

    def _entry_by_place(self, text: str) -> str | None:
        """`second session`, `session 2`, or `the pivot` where there is only one."""
        is_only = text.startswith("the ")
        at, name = (0, text.removeprefix("the ")) if is_only else _place_in(text)
        among = self._one_of(name)
        ids = self._vocabulary.ids_in_order(among) if among and at is not None else []
        is_there = at is not None and (len(ids) == 1 if is_only else len(ids) > max(at, 0))
        return unparse_word(ids[at or 0]) if is_there else None

    def _day_by_place(self, text: str) -> str | None:
        """`first day`, `day 2` or `the 10th`, of those on which something was recorded."""
        if of_month := re.fullmatch(r"(\d\d?)(st|nd|rd|th)", text):
            return next((day for day in self._vocabulary.days[::-1] if day[8:] == of_month[1].zfill(2)), None)
        at, name = _place_in(text)
        if name != "day" or at is None or len(days := self._vocabulary.days) <= max(at, 0):
            return None
        return days[at][:10]

    def _entry_by_subject(self, start: int) -> Iterator[Match]:
        """`warmup dead end`, or `decision to normalize`."""
        texts = [word.text for word in self._words]
        for first in range(start, min(start + _LONGEST_TOPIC, len(texts))):
            for after in range(first + 1, min(first + 2, len(texts)) + 1):
                if not (among := self._one_of(" ".join(texts[first:after]))):
                    continue
                if first > start:
                    found = self._described(among, start)
                    yield from (match._replace(end=after) for match in found if match.end == first)
                elif texts[after : after + 1] in (["about"], ["on"], ["to"], ["that"]):
                    yield from self._described(among, after + 1)

    def _one_of(self, name: str) -> Where | None:
        """The entries of a kind that is named in the singular. `experiment` is one that was run."""
        noun = self._vocabulary.nouns.get(field_name(name))
        if not noun or field_name(name) != field_name(noun.singular) or not (noun.kind or noun.type):
            return None
        return Where("node", noun.type) if noun.type else Where(noun.kind)

    def _comparison(self, start: int) -> Iterator[Match]:
        """An expression in the plain language that starts like `status = …`."""
        if "".join(word.text for word in self._words[start + 1 : start + 2]) in ("=", "!", "<", ">"):
            yield from self._plain(start, "claims where ")

    def _plain_clauses(self, start: int) -> Iterator[Match]:
        if self._words[start].text in ("where", "order", "limit", "hold"):
            yield from self._plain(start, "claims ")

    def _plain(self, start: int, before: str) -> Iterator[Match]:
        for end, words in self._stretches(start):
            if len(words) == 2 and words[0].text == "where":
                continue  # `where status`, with the rest of its test read as something else
            with suppress(EpistemicError):
                parse_query(before + self._typed(words))
                yield Match(end, self._typed(words), Cost(len(words)))

    def _plain_query(self, start: int) -> Iterator[Match]:
        """Any words parse as a kind, so a selection is left to the rows."""
        if start and self._words[start].text in ("count", "show", "path", "history", "explain", "find"):
            yield from self._plain(start, "")


def _place_in(text: str) -> tuple[int | None, str]:
    """The index that `second day` or `day 2` gives, and the noun."""
    (first, _, after), (before, _, last) = text.partition(" "), text.rpartition(" ")
    if first in _PLACES:
        return _PLACES[first], after
    number = _NUMBER_WORDS.get(last, last)
    is_a_place = before in ("day", "session") and re.fullmatch(r"[1-9]\d?", number)
    return int(number) - 1 if is_a_place else None, before


def _plural_if_singular(noun: Noun, typed: str) -> str | None:
    return noun.plural if typed == field_name(noun.singular) else None


def _quoted(text: str | None) -> str | None:
    return text and unparse_value(text)


def _spelt(text: str | None) -> str | None:
    return text and unparse_word(text)
