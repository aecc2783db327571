"""`world play`: Claude runs the loop, in a fresh context for each level."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from epistemic.agent.ara_tools import Recording, briefing_text, query_tool, record_tool
from epistemic.agent.claude_client import Claude, Dialogue, Usage, as_data
from epistemic.agent.play_session import Player
from epistemic.agent.tool_definition import Reply, Tool, clipped
from epistemic.agent.usage_log import UsageLog
from epistemic.agent.world_tools import MAX_WORLD_REPLY, METHOD, world_tools
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.fields import as_text
from epistemic.query.foresight.project_state import last_handoff

Outcome = Literal["won", "out-of-actions", "out-of-tokens", "stalled"]

MOST_IDLE_TURNS = 3
"""In a row, without a call. Then Claude has nothing more to try."""
HANDOFF_TURNS = 3
_ENDINGS = {
    "won": "The game is won",
    "out-of-actions": "The actions are spent",
    "out-of-tokens": "The tokens are spent",
    "stalled": "Claude stopped playing",
}


class Budget(NamedTuple):
    tokens: int
    """In all, those in the ledger included."""
    context_tokens: int
    """A context that has grown to this is handed off."""


class Result(NamedTuple):
    outcome: Outcome
    levels: int
    actions: int
    contexts: int
    input_tokens: int
    output_tokens: int
    ledger: str

    def to_json(self) -> dict[str, Any]:
        return self._asdict()

    def __str__(self) -> str:
        return (
            f"{_ENDINGS[self.outcome]}. Levels won: {self.levels}. Actions: {self.actions:,}."
            f" Contexts: {self.contexts}. Tokens: {self.input_tokens:,} in, {self.output_tokens:,} out."
        )


def play(player: Player, claude: Claude, budget: Budget, tell: Callable[[str], None]) -> Result:
    """`tell` is called with a line of progress for each context and tool call."""
    usage_log = UsageLog(player.store, player.game.history.file)
    while not (outcome := _ending(player, usage_log, budget)):
        if _Context(player, claude, usage_log, budget, tell).run() == _ENDINGS["stalled"]:
            outcome = "stalled"
            break
    spent = (player.actions, usage_log.context, usage_log.input_tokens, usage_log.output_tokens)
    return Result(outcome, player.levels, *spent, usage_log.file)


def _ending(player: Player, usage_log: UsageLog, budget: Budget) -> Outcome | None:
    if player.has_won:
        return "won"
    if usage_log.tokens >= budget.tokens:
        return "out-of-tokens"
    return None if player.actions_left else "out-of-actions"


class _Context:
    """One conversation with Claude. It starts from the brief, and ends by recording a handoff."""

    def __init__(
        self, player: Player, claude: Claude, usage_log: UsageLog, budget: Budget, tell: Callable[[str], None]
    ) -> None:
        self._player, self._model, self._usage_log, self._budget = player, claude.model, usage_log, budget
        self._tell, self._number, self._levels = tell, usage_log.context + 1, player.levels
        self._idle = self._size = 0
        self._closing = self._handed_off = self._has_acted = False
        tools = [query_tool(player.store), self._noting_handoffs(record_tool(player.store))]
        tools += (
            self._refused_after_level(t) if t.name in ("commit", "reset") else t for t in world_tools(player)
        )
        self._dialogue = Dialogue(claude, METHOD, tools, self._log_usage)

    def run(self) -> str:
        """Gives the reason that it ended."""
        player = self._player
        self._tell(f"Context {self._number}, at level {player.levels + 1}")
        self._dialogue.add_text(f"The brief:\n{as_data(briefing_text(player.store))}")
        self._dialogue.add_text(f"Where you are:\n{as_data(clipped(player.situation(), MAX_WORLD_REPLY))}")
        self._dialogue.add_text(f"Play on. Your task, from the person: {player.task or 'win the game.'}")
        try:
            while not (reason := self._reason_to_end()):
                if self._idle:
                    self._dialogue.add_text(
                        "Nobody will answer, and the game is not won. Go on with your tools."
                    )
                self._turn()
            self._hand_off(reason)
        except EpistemicError as error:
            if self._has_acted and not self._handed_off:
                with suppress(EpistemicError):  # the first error is the one to report
                    player.store.record([self._fallback_handoff(f"Play stopped with {error.code}")])
            raise
        return reason

    def _reason_to_end(self) -> str | None:
        if ending := _ending(self._player, self._usage_log, self._budget):
            return _ENDINGS[ending]
        if self._player.levels > self._levels:
            return f"Level {self._player.levels} is won"
        if self._idle >= MOST_IDLE_TURNS:
            return _ENDINGS["stalled"]
        return "This context is full" if self._size >= self._budget.context_tokens else None

    def _turn(self) -> None:
        message = self._dialogue.next_reply()
        if message.stop_reason == "model_context_window_exceeded" and self._has_acted:
            self._size = self._budget.context_tokens
        elif message.stop_reason == "max_tokens":
            self._tell("  A reply was cut off; nothing in it was run.")
            self._dialogue.add_text("Your reply was cut off, and none of it was run. Take a smaller step.")
            self._idle += 1
        else:
            replies = self._dialogue.run_tools(message, self._narrate)
            self._idle = 0 if replies else self._idle + 1
            self._has_acted |= bool(replies)

    def _log_usage(self, usage: Usage) -> None:
        """Called before the reply is acted on, so that its tokens are counted even after a kill."""
        player = self._player
        self._usage_log.add(self._number, self._model, usage, actions=player.actions, levels=player.levels)
        self._size = usage.input + usage.output

    def _hand_off(self, reason: str) -> None:
        self._closing = True
        for _ in range(HANDOFF_TURNS):
            if self._handed_off or self._usage_log.tokens >= self._budget.tokens:
                break
            self._dialogue.add_text(
                f"{reason}, and your context ends here. Call `record` now, with what is not yet in the ARA"
                " and then a `handoff`: your hypothesis, the next tries, and what is ruled out."
            )
            self._turn()
        if not self._handed_off:
            self._player.store.record([self._fallback_handoff(reason)])
        self._tell(f"{reason}; handed off{'' if self._handed_off else ' with no word from Claude'}.")

    def _fallback_handoff(self, reason: str) -> dict[str, Any]:
        """Repeats the previous handoff's content, because the brief shows only the newest handoff."""
        with self._player.store.workspace.reading() as view:
            earlier = last_handoff(view)
            known = earlier.fields if earlier else {}
        news = f"{reason}, and that context left no word. Levels won: {self._player.levels}."
        return {
            "op": "handoff",
            "hypothesis": as_text(known.get("hypothesis")) or "None yet.",
            "next_tries": [f"{news} Read the newest experiments, and backtest the programs in src/world/."],
            "ruled_out": as_text(known.get("ruled_out")) or [],
            "provenance": "ai-executed",
        }

    def _narrate(self, tool: str, reply: Reply) -> None:
        first_line = reply.text.partition("\n")[0]
        self._tell(f"  {tool}{' refused' * reply.refused}: {first_line}")

    def _refused_after_level(self, tool: Tool) -> Tool:
        """Refuses the tool once this context has won a level or begun its handoff."""

        def run(arguments: Any) -> str | Reply:
            if self._closing or self._player.levels > self._levels:
                raise EpistemicError("handoff-due", "this context may act no more.", "Record a handoff.")
            return tool.run(arguments)

        return replace(tool, run=run)

    def _noting_handoffs(self, tool: Tool) -> Tool:
        def run(given: Recording) -> str | Reply:
            reply = tool.run(given)
            if not given.dry_run and any(operation["op"] == "handoff" for operation in given.operations):
                self._handed_off = self._closing or self._reason_to_end() is not None  # else it will be stale
            return reply

        return replace(tool, run=run)
