"""Answers about the shape of the dependencies: `path` and `cycles`."""

from epistemic.audit.dependency_cycles import dependency_cycles
from epistemic.model.answer import Answer
from epistemic.model.entities import EntryHeader
from epistemic.model.fields import field_name
from epistemic.model.kinds import LinkType
from epistemic.query.engine.entry_names import caveats_of
from epistemic.query.engine.listing import columns_for, row_of
from epistemic.query.engine.noun_phrase import Noun
from epistemic.query.engine.selection_compiler import heads_of, view_as_of
from epistemic.query.engine.show import add_fields
from epistemic.query.language import syntax as s
from epistemic.store.link_traversal import walk
from epistemic.store.view import View


def find_path(view: View, path: s.Path) -> Answer:
    view = view_as_of(view, path.as_of)
    starts, ends = heads_of(view, path.start), heads_of(view, path.end)
    chain = _shortest_chain(view, starts, ends)
    rows = [row_of(head) | {"depth": depth} for depth, head in enumerate(chain)]
    add_fields(view, chain, rows, path.fields)
    columns = columns_for(view, rows, ["depth"], [field_name(name.text) for name in path.fields])
    answer = Answer(rows, columns, " → ".join(_names(view, chain)) or "no chain of dependencies")
    answer.diagnostics = view.duplicates(head.serial for head in chain if head.duplicate)
    answer.notes += caveats_of(view, (head.serial for head in chain), ["claim"])
    if not chain and (back := _shortest_chain(view, ends, starts)):
        answer.notes.append(
            f"It runs the other way. Try: path from {view.name_of(back[0])} to {view.name_of(back[-1])}"
        )
    return answer


def _names(view: View, heads: list[EntryHeader]) -> list[str]:
    """Bare ids, unless the entries are not all in one ARA of the view."""
    own = heads[0].ara if len({head.ara for head in heads}) == 1 else ""
    return [view.name_beside(own, head.ara, head.id) for head in heads]


def _shortest_chain(view: View, starts: list[EntryHeader], ends: list[EntryHeader]) -> list[EntryHeader]:
    if both := [head for head in starts if head in ends]:
        return both[:1]
    reach = walk(view, [LinkType.DEPENDS_ON], [head.serial for head in starts], forward=True)
    reached = [head.serial for head in ends if head.serial in reach.depth]
    if not reached:
        return []
    chain = [min(reached, key=reach.depth.__getitem__)]
    for _ in range(reach.depth[chain[0]]):
        chain.append(reach.via[chain[-1]][0])
    heads = view.heads_by_serial(chain)
    return [heads[serial] for serial in reversed(chain)]


def find_cycles(view: View, cycles: s.Cycles) -> Answer:
    view = view_as_of(view, cycles.as_of)
    rows = [
        {
            "ids": _names(view, cycle),
            "size": len(cycle),
            "ara": cycle[0].ara,
            "file": cycle[0].file,
            "line": cycle[0].line,
        }
        for cycle in dependency_cycles(view)
    ]
    columns = ("ara", "size", "ids") if len(view.aras) > 1 else ("size", "ids")
    return Answer(rows, columns, Noun("cycle", "cycles").counted(len(rows)), caveats_of(view, (), ["claim"]))
