"""Adapts the world tools' replies to a model: hints name tool arguments, and a program's prints come back.

Messages of epistemic.world name command-line flags only in their hints, so only hints are replaced.
"""

from dataclasses import replace
from typing import Any

from epistemic.agent.tool_definition import Reply, Tool, clipped
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.world.driver_launch import Listener, listening
from epistemic.world.program_errors import OR_TRUST

_MAX_PRINTED = 4_000
_ASK_THE_PERSON = "Tell the person who started this game."
_HINTS = {
    "backtest-failed": "Repair it with `theorize`, or commit with `probe`.",
    "empty-history": "Gather some: `commit` with `probe`.",
    "episode-over": "Call `reset`.",
    "no-claims": "Link them: `theorize` with `encodes`.",
    "program-memory": "Look for a value that grows without end.",
    "program-timeout": "Look for a loop that never ends.",
    "run-restarted": "The levels must be won again.",
    "same-seed": "After a `reset`, begin with other actions.",
    "search-limit": "Define state_key or actions_left, confine `actions`, or plan by way of `goals`.",
    "win-not-reported": _ASK_THE_PERSON,
    "environment-differs": _ASK_THE_PERSON,
}


def tool_hint(code: str, hint: str | None) -> str | None:
    return _HINTS.get(code) or (hint and hint.removesuffix(OR_TRUST).rstrip())


def diagnostic_text(diagnostic: Diagnostic) -> str:
    return str(diagnostic._replace(hint=tool_hint(diagnostic.code, diagnostic.hint)))


def with_tool_wording(tool: Tool) -> Tool:
    def run(arguments: Any) -> str | Reply:
        printed: list[str] = []
        try:
            with listening(Listener(on_print=printed.append)):
                reply = tool.run(arguments)
        except EpistemicError as refusal:
            notes = "".join(getattr(refusal, "__notes__", ()))
            refusal.hint = f"{tool_hint(refusal.code, refusal.hint) or ''}{notes}{_printed_text(printed)}"
            raise
        return reply + _printed_text(printed) if isinstance(reply, str) else reply

    return replace(tool, run=run)


def _printed_text(printed: list[str]) -> str:
    return f"\nThe program printed:\n{clipped(''.join(printed).rstrip(), _MAX_PRINTED)}" if printed else ""
