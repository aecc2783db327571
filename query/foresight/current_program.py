"""The world program that was last kept or used, and how its last backtest went, from the trace's nodes."""

from typing import NamedTuple

from epistemic.store.view import View
from epistemic.store.where import Where

_NODES_READ = 200


class CurrentProgram(NamedTuple):
    text: str
    ids: tuple[str, ...]


def current_program(view: View) -> CurrentProgram | None:
    """Nothing is run: `world keep`, `commit` and `backtest --record` leave these fields on their nodes."""
    nodes = view.read(Where("node", has=("program_sha256", "history_head")), "newest", _NODES_READ)
    newest = next((node for node in nodes if node.text("program_sha256")), None)
    if newest is None:
        return None
    path = newest.text("world_program") or newest.code_ref
    version = newest.text("program_sha256")
    for at, node in enumerate(nodes):
        if node.text("program_sha256") == version and (result := node.text("backtest")):
            text = f"{path} {result} ({node.id})."
            heads = (None, node.history_head)
            if later := [each.id for each in nodes[:at] if each.history_head not in heads]:
                text += f" More was played since ({later[0]}): backtest it again."
            return CurrentProgram(text, (node.id,))
    return CurrentProgram(f"{path} ({newest.id}). Backtest it: how it stands is not noted.", (newest.id,))
