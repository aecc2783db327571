"""Small reads of the exploration tree, for writes that must not go through all of it."""

from epistemic.store.database import Bindings
from epistemic.store.view import View

_LAST_FIRST = "ORDER BY e.position DESC, e.line DESC"


def last_node_serials(view: View, path: str, count: int) -> list[int]:
    bind = Bindings()
    rows = view.select("e.serial", _nodes_of(path, bind), bind, f"{_LAST_FIRST} LIMIT {count}")
    return [serial for (serial,) in rows]


def node_lines(view: View, path: str, position: int) -> list[tuple[int, int]]:
    """The line and serial of each node of one chunk, in order."""
    bind = Bindings()
    condition = f"{_nodes_of(path, bind)} AND e.position = {bind(position)}"
    return sorted(map(tuple, view.select(f"{view.line()}, e.serial", condition, bind)))


def text_of_last_pivot(view: View, path: str) -> bytes:
    """The lines from the last pivot to the next node, or nothing if the file has no pivot."""
    bind = Bindings()
    condition = f"{_nodes_of(path, bind)} AND e.type = 'pivot'"
    for position, line in view.select(
        f"e.position, {view.line()}", condition, bind, f"{_LAST_FIRST} LIMIT 1"
    ):
        data, first = view.chunk(path, position)
        stop = next((other - first for other, _ in node_lines(view, path, position) if other > line), None)
        return b"\n".join(data.splitlines()[line - first : stop])
    return b""


def _nodes_of(path: str, bind: Bindings) -> str:
    return f"e.file = {bind(path)} AND e.kind = 'node'"
