"""A selection or a count as text, in the plain form that answers and hints quote."""

import re

from epistemic.query.language import syntax as s
from epistemic.query.language.unparse import unparse, unparse_value

# A link after a plural subject, and its passive if the grammar has one.
_VERBS = {
    "depends_on": ("depend on", None),
    "child_of": ("children of", None),
    "cites": ("cite", "cited by"),
    "verifies": ("verify", "verified by"),
    "bound_to": ("bound to", None),
    "promoted_to": ("promoted to", None),
    "contradicts": ("contradict", "contradicted by"),
    "supersedes": ("supersede", "superseded by"),
    "mentions": ("mention", "mentioned by"),
}
_AFTER_ARE = ("child_of", "bound_to", "promoted_to")
_BARE_WORD = re.compile(r"\w+([-:.]\w+)*")
_KEYWORD = re.compile("and|or|not|is|are|was|were|that|with|where|missing|null|true|false", re.IGNORECASE)


def unparse_word(text: str) -> str:
    """An id, a tag or a value: bare, or in quotes if it has to be."""
    return text if _BARE_WORD.fullmatch(text) and not _KEYWORD.fullmatch(text) else unparse_value(text)


def unparse_query(query: s.Selection | s.Count) -> str:
    if isinstance(query, s.Selection):
        text = _selection(query)
        stranded = re.fullmatch(r"(what|which [\w ]+) does (\w+) (children of|bound to|promoted to)", text)
        return (
            "{} is {} {}".format(*stranded.groups()).replace("children of", "a child of")
            if stranded
            else text
        )
    groups = [f"by {_listed(query.by)}"] if query.by else []
    return " ".join([f"count {_selection(query.selection)}", *groups, *_order_and_limit(query)])


def unparse_condition(condition: s.Condition) -> str:
    """As it stands after a kind."""
    negation = "not " if isinstance(condition, s.Excluding) else ""
    test = condition.condition if isinstance(condition, s.Excluding) else condition
    match test:
        case s.Where():
            return f"where {unparse(test.expression, spell=_as_typed)}"
        case s.HoldsWhen():
            return f"that hold when {unparse(test.situation, spell=_as_typed)}"
        case s.InState():
            return f"that are {negation}{' or '.join(word.text for word in test.words)}"
        case s.Tagged():
            return f"{negation}tagged {', '.join(unparse_word(tag.text) for tag in test.tags)}"
        case s.About():
            return f"{negation}about {' or '.join(unparse_value(each.text) for each in test.texts)}"
        case s.ChangedSince():
            return f"{negation}changed since {unparse_word(test.when.text)}"
    return _linked(test, negation)


def _linked(linked: s.Linked, negation: str) -> str:
    verb, passive = _VERBS[linked.link]
    targets = ", ".join(
        f"({_selection(t)})" if isinstance(t, s.Selection) else _as_typed(t) for t in linked.targets
    )
    directly = "directly " * linked.directly
    if linked.inverse and passive:
        return f"{negation}{directly}{passive} {targets}"
    if linked.inverse:
        return f"does {targets} {negation}{directly}{verb}"
    auxiliary = "are " if linked.link in _AFTER_ARE else "do " * bool(negation)
    return f"that {auxiliary}{negation}{directly}{verb} {targets}"


def _selection(selection: s.Selection) -> str:
    clauses = [unparse_condition(each) for each in selection.conditions if not isinstance(each, s.Where)]
    if isinstance(selection.subject, s.Selection):
        subject = f"({_selection(selection.subject)})"
    else:
        subject = " ".join(word.text for word in selection.subject) or "entries"
        for clause in list(clauses):
            if adjective := re.fullmatch(r"that are (\S+)", clause):
                subject = f"{adjective[1]} {subject}"
                clauses.remove(clause)
        clauses.sort(key=lambda clause: not clause.startswith("does "))
        if clauses and clauses[0].startswith("does "):
            subject = "what" if subject == "entries" else f"which {subject}"
    if tests := tuple(each.expression for each in selection.conditions if isinstance(each, s.Where)):
        every = s.Operation("and", tests, tests[0].span) if len(tests) > 1 else tests[0]
        clauses.append(unparse_condition(s.Where(every)))
    clauses += _order_and_limit(selection)
    clauses += [f"with {_listed(selection.fields)}"] if selection.fields else []
    clauses += [f"as of {unparse_word(selection.as_of.text)}"] if selection.as_of else []
    return " ".join([subject, *clauses])


def _order_and_limit(query: s.Selection | s.Count) -> list[str]:
    keys = [unparse(order.expression, spell=_as_typed) + " desc" * order.descending for order in query.order]
    return [f"order by {', '.join(keys)}"] * bool(keys) + [f"limit {query.limit}"] * (query.limit is not None)


def _listed(names: tuple[s.Name, ...]) -> str:
    return ", ".join(map(_as_typed, names))


def _as_typed(term: s.Name | s.Constant) -> str:
    """In a query, brackets tell a field from a value, and `010` keeps its spelling."""
    if isinstance(term, s.Name):
        return f"[{term.text}]" if term.bracketed else term.text
    is_bare = not isinstance(term.value, str) or re.fullmatch(r"\d{4}-\d\d-\d\d", term.text)
    return term.text if is_bare else unparse_value(term.text)
