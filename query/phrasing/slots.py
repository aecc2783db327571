"""The slots whose words no row can list: an ARA's ids, kinds and fields, and dates and topics."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from functools import cached_property, partial

from epistemic.model.diagnostics import EpistemicError
from epistemic.model.fields import Shape, field_name, known_field
from epistemic.model.ids import slug
from epistemic.model.kinds import KINDS
from epistemic.model.status import PROVENANCES, STANDINGS, STATUSES
from epistemic.query.engine.noun_phrase import Noun, nouns_in_use
from epistemic.query.language.parser import parse_query
from epistemic.query.language.unparse import unparse_column, unparse_value
from epistemic.query.language.unparse_query import unparse_word
from epistemic.query.phrasing.dates import TIME_WORDS, Calendar
from epistemic.query.phrasing.matching import Cost, Match, SlotReader
from epistemic.query.phrasing.words import FUNCTION_WORDS, Word
from epistemic.store.view import View
from epistemic.store.where import Where

SEARCHED_WORD = 2
"""What a word costs a reading that searches for it, where another reading may understand it."""
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
_NUMBER_WORDS = {word: str(number) for number, word in enumerate(_NUMBERS.split(), 1)} | {"twenty": "20"}
_PREFIXES = "|".join(kind.prefix for kind in KINDS.values() if kind.prefix)
_LIKE_AN_ID = re.compile(rf"(\w[\w-]*:)?({_PREFIXES})-?[oil]?\d[\doil]{{0,5}}", re.IGNORECASE)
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


class Vocabulary:
    """The words of one ARA, each read when it is first needed."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._ids: dict[str, str | None] = {}
        self._likest: dict[tuple[Where, str], list[str]] = {}

    @cached_property
    def nouns(self) -> dict[str, Noun]:
        return nouns_in_use(self.view)

    @cached_property
    def statuses(self) -> set[str]:
        in_use = (status for status in self.view.values_of("status") if status.isalpha())
        known = set(STATUSES) - {"confirmed"}  # where no entry has that status, people mean `supported`
        return {*known, *STANDINGS, *PROVENANCES, *in_use, "live", "stale"} - FUNCTION_WORDS

    @cached_property
    def fields(self) -> set[str]:
        return {*map(field_name, self.view.field_names()), "standing", "standing_reason"}

    @cached_property
    def tags(self) -> dict[str, str]:
        return {slug(tag): tag for tag in self.view.values_of("tags")}

    @cached_property
    def concepts(self) -> dict[str, str]:
        heads = self.view.heads_where(Where("concept"))
        return {
            slug(name): head.title for head in heads for name in (head.title.partition("(")[0], head.title)
        }

    @cached_property
    def calendar(self) -> Calendar:
        days = sorted(day for day, _ in self.view.count_by(["day"]) if day and day[0].isdigit())
        return Calendar(date.today(), (days[0], days[-1]) if days else ("", ""))

    def id(self, word: str) -> str | None:
        """The id that a word is. One that only looks like an id counts, so that it is refused as unknown."""
        if word not in self._ids:
            self._ids[word] = self._find_id(word) if re.search(r"[\d./-]", word) else None
        return self._ids[word]

    def most_like(self, words: str, among: Where) -> list[str]:
        """The id of the entry that matches the words best, if any does."""
        if (among, words) not in self._likest:
            serials = self.view.matches(words, among, every=False, best=True, limit=1)
            self._likest[among, words] = [self.view.name_of(head) for head in self.view.heads(serials)]
        return self._likest[among, words]

    def _find_id(self, word: str) -> str | None:
        if word.isdigit():
            return None
        ara, _, id = word.rpartition(":")
        for head in self.view.find(id) if not ara or ara in self.view.aras else ():
            if head.kind != "concept":
                return f"{ara}:{head.id}".removeprefix(":")
        if re.search(r"\.[a-z]+$", word):
            files = self.view.column("id", Where("evidence"))
            return next((file for file in files if file.endswith(f"/{word}")), None)
        return word if _LIKE_AN_ID.fullmatch(word) else None


class Slots:
    """Each reader takes the index of a word, and gives the matches that start there."""

    def __init__(self, vocabulary: Vocabulary, question: str, words: list[Word]) -> None:
        self._vocabulary, self._question, self._words = vocabulary, question, words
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
            "day": self._dated(Calendar.day),
            "start of month": self._dated(Calendar.month),
            "month": self._dated(Calendar.month, '"%Y-%m"'),
            "period": self._dated(Calendar.start_of_period),
            "last week": self._dated(
                lambda days, text: days.day("1 week ago") if text == "last week" else None
            ),
            "quotation": self._quotation,
            "value": self._value,
            "topic": self._topic,
            "idea": self._idea,
            "described claim": partial(self._described, Where("claim")),
            "described decision": partial(self._described, Where("node", "decision")),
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
        word, *following = self._words[start : start + 2]
        if id := self._vocabulary.id(word.typed):
            yield Match(start + 1, unparse_word(id))
        if word.text in KINDS and KINDS[word.text].prefix and following and following[0].text.isdecimal():
            id = KINDS[word.text].prefix + following[0].text
            yield Match(start + 2, unparse_word(self._vocabulary.id(id) or id))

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
            yield Match(start + 1, unparse_word(word.typed), Cost(SEARCHED_WORD))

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
            yield Match(end, unparse_value(self._typed(words)), Cost(SEARCHED_WORD * len(words)))

    def _idea(self, start: int) -> Iterator[Match]:
        """Any words but ids, for the queries that rank by likeness and do not need every word."""
        yield from self._quotation(start)
        for end, words in self._stretches(start):
            if self._vocabulary.id(words[-1].typed):
                return
            if any(map(self._names_a_subject, words)):
                yield Match(end, unparse_value(self._typed(words)), Cost(SEARCHED_WORD * len(words)))

    def _names_a_subject(self, word: Word) -> bool:
        """`has every claim been tested` and `did we try anything yesterday` are not about an idea."""
        known = (FUNCTION_WORDS, TIME_WORDS, self._vocabulary.nouns, self._vocabulary.statuses)
        is_number_or_symbol = not re.match(r"[^\W\d]|\d+(?!st$|nd$|rd$|th$)[^\W\d]", word.text)
        return not is_number_or_symbol and not any(word.text in words for words in known)

    def _described(self, among: Where, start: int) -> Iterator[Match]:
        """The entry that is most like some words. It is a guess, so it is only ever suggested."""
        for end, words in self._stretches(start):
            if content := [word.typed for word in words if word.text not in FUNCTION_WORDS]:
                for id in self._vocabulary.most_like(" ".join(content[:_MOST_DESCRIBING_WORDS]), among):
                    yield Match(end, unparse_word(id), Cost(SEARCHED_WORD * len(words), 1))

    def _comparison(self, start: int) -> Iterator[Match]:
        """An expression in the plain language that starts like `status = …`."""
        if "".join(word.text for word in self._words[start + 1 : start + 2]) in ("=", "!", "<", ">"):
            yield from self._plain(start, "claims where ")

    def _plain_clauses(self, start: int) -> Iterator[Match]:
        if self._words[start].text in ("where", "order", "limit", "hold"):
            yield from self._plain(start, "claims ")

    def _plain(self, start: int, before: str) -> Iterator[Match]:
        for end, words in self._stretches(start):
            with suppress(EpistemicError):
                parse_query(before + self._typed(words))
                yield Match(end, self._typed(words), Cost(len(words)))

    def _plain_query(self, start: int) -> Iterator[Match]:
        """Any words parse as a kind, so a selection is left to the rows."""
        if start and self._words[start].text in ("count", "show", "path", "history", "explain", "find"):
            yield from self._plain(start, "")


def _plural_if_singular(noun: Noun, typed: str) -> str | None:
    return noun.plural if typed == field_name(noun.singular) else None


def _quoted(text: str | None) -> str | None:
    return text and unparse_value(text)


def _spelt(text: str | None) -> str | None:
    return text and unparse_word(text)
