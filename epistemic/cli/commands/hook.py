"""Answer one of Claude Code's hook events, given as JSON on standard input.

`epistemic setup claude` has Claude Code run this. It gives the brief when a session
starts, and a reminder when a turn changed files and recorded nothing.
It does nothing if EPISTEMIC_HOOKS is `off`. A fault in the event or the ARA never
makes it fail, since exit 2 would stop the agent's work.
"""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from epistemic.cli.ara_options import add_store_options, open_store
from epistemic.cli.output import print_json, refusal_for, say
from epistemic.model.diagnostics import EpistemicError


def configure(parser: ArgumentParser) -> None:
    add_store_options(parser)
    parser.add_argument("--read-only", action="store_true", help="give the brief, and no reminder")


def run(options: Namespace) -> int:
    from epistemic.agent.claude_code_hooks import context_for

    if os.environ.get("EPISTEMIC_HOOKS", "").lower() in ("off", "0", "false", "no"):
        return 0
    name = None
    try:
        event = _read_event()
        name = event["hook_event_name"]
        os.chdir(_project(options))
        if context := context_for(event, lambda: open_store(options), reminds=not options.read_only):
            print_json({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}})
    except Exception as fault:
        if name == "SessionStart":  # the person is told once, and not at every turn
            print_json({"systemMessage": f"epistemic has no brief for this session. {refusal_for(fault)}"})
        else:
            say(str(refusal_for(fault)), sys.stderr)
    return 0


def _project(options: Namespace) -> Path:
    """A hook starts wherever the agent last went, and the session itself may have begun in a subfolder."""
    from epistemic.agent.client_setup import configured_project

    start = Path(os.environ.get("CLAUDE_PROJECT_DIR") or ".").absolute()
    return configured_project(start, {"--ara": options.ara, "--store": options.store}) or start


def _read_event() -> dict[str, Any]:
    try:
        event = None if sys.stdin.isatty() else json.load(sys.stdin.buffer)
    except ValueError:
        event = None
    if not isinstance(event, dict) or "hook_event_name" not in event:
        hint = "Claude Code runs this command, once `epistemic setup claude` has added it."
        raise EpistemicError("usage", "standard input holds no hook event.", hint)
    return event
