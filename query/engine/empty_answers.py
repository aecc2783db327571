"""Says which condition emptied a selection, and which nearby query has rows."""

from collections.abc import Iterator

from epistemic.model.diagnostics import EpistemicError
from epistemic.model.kinds import LinkType
from epistemic.query.engine.noun_phrase import ANY
from epistemic.query.engine.selection_compiler import Plan
from epistemic.query.language import syntax as s
from epistemic.query.language.unparse import unparse_value
from epistemic.query.language.unparse_query import unparse_condition, unparse_query
from epistemic.store.database import Bindings
from epistemic.store.link_traversal import walk
from epistemic.store.view import View

_MOST_CONDITIONS = 6  # each costs one more query
_MOST_BLAMED = 2


def notes_on_empty(view: View, plan: Plan, selection: s.Selection) -> list[str]:
    """`view` is the present one, whatever time the plan is about."""
    if selection.limit == 0:
        return []
    return [*_other_links(plan), *_blamed_conditions(view, plan, selection), *_other_searches(selection)]


def _blamed_conditions(view: View, plan: Plan, selection: s.Selection) -> Iterator[str]:
    conditions = [part for each in (*plan.adjectives, *selection.conditions) for part in _conjuncts(each)]
    kind = selection.subject if isinstance(selection.subject, s.Selection) else plan.kind_words
    bare = s.Selection(kind, as_of=selection.as_of)
    if not (total := _count(view, bare)):
        if isinstance(kind, s.Selection):
            yield from notes_on_empty(view, Plan(view, kind), kind)
        elif plan.noun is not ANY and not selection.as_of:
            tally = "count nodes by type" if plan.noun.type else "count by kind"
            yield f"There are no {plan.noun.plural} at all. Try: {tally}"
        return
    for linked, named in plan.links:
        if not named and isinstance(inner := linked.targets[0], s.Selection):
            yield f"`{unparse_query(inner)}` has no rows, so nothing is linked to it."
            return
    if len(conditions) > _MOST_CONDITIONS:
        return
    blamed = 0
    for at, condition in enumerate(conditions):
        rest = bare._replace(conditions=(*conditions[:at], *conditions[at + 1 :]))
        if blamed < _MOST_BLAMED and (count := _count(view, rest) if rest.conditions else total):
            blamed += 1
            cause = f"`{_label(condition)}` leaves none of {plan.noun.counted(count)}."
            yield f"{cause} Try: {unparse_query(rest)}"
    if len(conditions) > 1 and not blamed:
        yield f"More than one of the conditions leaves nothing. Try: {unparse_query(bare)}"
    if plan.noun is not ANY and any(isinstance(each, s.Linked | s.About | s.Tagged) for each in conditions):
        any_kind = bare._replace(subject=(), conditions=tuple(conditions))
        if not isinstance(kind, s.Selection) and (count := _count(view, any_kind)):
            yield f"It holds for {ANY.counted(count)} of other kinds. Try: {unparse_query(any_kind)}"


def _conjuncts(condition: s.Condition) -> list[s.Condition]:
    match condition:
        case s.Where(s.Operation("and", operands)):
            return [s.Where(operand) for operand in operands]
    return [condition]


def _label(condition: s.Condition) -> str:
    return unparse_condition(condition).removeprefix("that ").removeprefix("are ")


def _count(view: View, selection: s.Selection) -> int:
    """0 if it can't be asked, as when `depth` is left without the `depend on` that gives it."""
    try:
        plan = Plan(view, selection)
    except EpistemicError:
        return 0
    return int(plan.rows("count(*)", rest="")[0][0])


def _other_links(plan: Plan) -> Iterator[str]:
    """An ARA may name in prose what it does not list as a dependency, a citation or a test."""
    view = plan.view
    for linked, named in plan.links:
        if linked.link == LinkType.MENTIONS or not named:
            continue
        if linked.link == LinkType.DEPENDS_ON and not _lists_dependencies(view, named[0].kind):
            yield f"No {named[0].kind} here lists any Dependencies; only `mentions` tells what leans on what."
        id, types = view.name_of(named[0]), [LinkType.MENTIONS, LinkType.CITES]
        if len(named) == 1 and (
            count := len(walk(view, types, [named[0].serial], forward=linked.inverse, directly=True).depth)
        ):
            if linked.inverse:
                yield f"{id} names {count} in other ways. Try: what does {id} mention"
            else:
                yield f"{id} is named by {count} in other ways. Try: what mentions {id}"


def _lists_dependencies(view: View, kind: str) -> bool:
    bind = Bindings()
    stated = "SELECT 1 FROM link AS l WHERE l.ara = e.ara AND l.type = 'depends_on' AND l.source = e.serial"
    return bool(view.select("1", f"e.kind = {bind(kind)} AND EXISTS ({stated})", bind, "LIMIT 1"))


def _other_searches(selection: s.Selection) -> Iterator[str]:
    for condition in selection.conditions:
        if isinstance(condition, s.About) and any(len(each.text.split()) > 1 for each in condition.texts):
            words = " ".join(each.text for each in condition.texts)
            yield f"`about` needs every word. Try: find {unparse_value(words)}"
