"""`ask`: Claude reads the ARA and answers; code then checks what it cites."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from epistemic.agent.answer_text import answer_text
from epistemic.agent.ara_tools import briefing_text, query_tool
from epistemic.agent.claude_client import Claude, Dialogue, as_data
from epistemic.api import Store
from epistemic.audit.citation_resolver import CitationResolver
from epistemic.audit.quote_matching import TokenizedText, fragments_of
from epistemic.audit.standing import standings
from epistemic.model.answer import Answer
from epistemic.model.diagnostics import EpistemicError, Span
from epistemic.model.entities import EntryHeader
from epistemic.model.text import one_line
from epistemic.query.engine.entry_names import entries_named
from epistemic.query.language.syntax import Name
from epistemic.store.view import View

MAX_QUESTION = 3_000
MAX_TURNS = 8
_BRIEF_TOKENS = 2_000
_ID_IN_PROSE = re.compile(r"(?<![\w:-])([A-Z]{1,4})\d+\b")
_TASK = """\
You answer one question from a project's research record, an ARA. You are given its brief and the entries \
nearest to the question. If they don't settle it, run queries: few, and several at once.

Keep what the record shows apart from what you guess. Mind each claim's conditions, and its status: a \
refuted or undermined claim is no support. Weigh the dead ends as much as the claims. Where the record is \
silent, say so and lower your confidence. Every id and quote will be checked against the files, so copy \
quotes exactly, from the entry that you cite, and put them in `basis` only."""


class Citation(BaseModel):
    id: str = Field(description="an entry's id")
    quote: str = Field(description="the words in that entry that matter, exactly; ... marks a gap")


class Contradiction(BaseModel):
    ids: list[str]
    reason: str


class Forecast(BaseModel):
    """The answer, in the form that Claude must give it."""

    basis: list[Citation]
    inference: str = Field(description="what follows from the basis alone")
    leap: str | None = Field(description="what you assume beyond the record; null if nothing")
    answer: str = Field(pattern=r"\S", description="one sentence that stands without the question")
    confidence_reason: str
    confidence: float = Field(ge=0, le=1, description="the probability that the answer is right")
    falsifier: str = Field(pattern=r"\S", description="an observation that would show the answer wrong")
    contradictions: list[Contradiction] = Field(description="entries that you found to disagree")


class CheckedCitation(NamedTuple):
    """A citation, with the result of looking for its entry and its quote."""

    id: str
    quote: str
    outcome: Literal["verified", "unquoted", "quote-not-found", "unknown-id", "ambiguous-id"]
    status: str | None = None
    standing: str | None = None
    file: str | None = None
    line: int | None = None

    @property
    def is_false(self) -> bool:
        return self.outcome not in ("verified", "unquoted")


@dataclass(frozen=True)
class CheckedAnswer:
    question: str
    forecast: Forecast
    basis: list[CheckedCitation]
    unknown_ids: list[str]
    """Named in its prose or its contradictions, and not in the ARA."""

    @property
    def has_false_citations(self) -> bool:
        return bool(self.unknown_ids) or any(citation.is_false for citation in self.basis)

    def as_prediction(self) -> dict[str, Any]:
        """The `predict` operation that records the answer, without the false citations."""
        return {
            "op": "predict",
            "question": self.question,
            "statement": self.forecast.answer,
            "confidence": self.forecast.confidence,
            "falsifier": self.forecast.falsifier,
            "basis": list(dict.fromkeys(citation.id for citation in self.basis if not citation.is_false)),
        }

    def to_json(self) -> dict[str, Any]:
        checked = {"basis": [citation._asdict() for citation in self.basis], "unknown_ids": self.unknown_ids}
        return {"question": self.question} | self.forecast.model_dump() | checked


def related_entries(store: Store, question: str) -> Answer:
    """The answer of `predict` for the question. It needs no model."""
    if not any(map(str.isalnum, question)):
        raise EpistemicError("usage", "there is no question.", 'Write: ask "will it diverge at 48 layers?"')
    if len(question) > MAX_QUESTION:
        raise EpistemicError("past-limit", f"a question has at most {MAX_QUESTION:,} characters.")
    return store.query(f'predict "{as_words(question)}"')


def as_words(text: str) -> str:
    """The text without the characters that would end a quoted string in a query."""
    return one_line(re.sub(r'["\\]', " ", text))


def ask(store: Store, question: str, claude: Claude) -> CheckedAnswer:
    """Claude's one tool is `query`, so nothing that it reads can make it write."""
    grounds = answer_text(related_entries(store, question))
    dialogue = Dialogue(claude, _TASK, [query_tool(store)])
    dialogue.add_text(f"The brief:\n{as_data(briefing_text(store, _BRIEF_TOKENS, question))}")
    dialogue.add_text(f"The nearest entries:\n{as_data(grounds)}")
    dialogue.add_text(f"The question: {question}")
    forecast = dialogue.typed_answer(Forecast, MAX_TURNS)
    with store.workspace.reading() as view:
        basis = [_checked_citation(view, citation) for citation in forecast.basis]
        return CheckedAnswer(question, forecast, basis, list(dict.fromkeys(_unknown_ids(view, forecast))))


def _checked_citation(view: View, citation: Citation) -> CheckedCitation:
    try:
        heads = _entries_with_id(view, citation.id)
    except EpistemicError as error:
        return CheckedCitation(
            citation.id, citation.quote, "ambiguous-id" if error.code == "ambiguous-id" else "unknown-id"
        )
    own = view.within(heads[0].ara)
    fragments, resolver = fragments_of(citation.quote), CitationResolver(own)
    holding = [
        head
        for head in heads
        if fragments and any(TokenizedText(text).find(fragments) for text in resolver.texts_of(head))
    ]
    head = (holding or heads)[0]
    standing = standings(own, [head.serial]).get(head.serial)
    return CheckedCitation(
        view.name_of(head),
        citation.quote,
        "verified" if holding else "quote-not-found" if citation.quote.strip() else "unquoted",
        head.status,
        standing.word if standing else None,
        head.file,
        head.line,
    )


def _unknown_ids(view: View, forecast: Forecast) -> Iterator[str]:
    """In prose, a word is an id only if the ARA has others like it: L2 may be a level, or a norm."""
    prose = (forecast.answer, forecast.inference, forecast.leap or "", forecast.confidence_reason)
    named = [id for contradiction in forecast.contradictions for id in contradiction.ids]
    for word in _ID_IN_PROSE.finditer(" ".join((*prose, forecast.falsifier))):
        if any(re.fullmatch(rf"{word[1]}\d+", id) for id, _, _ in view.titles(word[1], 20)):
            named.append(word[0])
    for id in named:
        try:
            _entries_with_id(view, id)
        except EpistemicError as error:
            if error.code != "ambiguous-id":
                yield id


def _entries_with_id(view: View, id: str) -> list[EntryHeader]:
    return entries_named(view, Name(id.strip(), False, Span(0, len(id))))
