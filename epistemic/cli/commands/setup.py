"""Add the MCP server to this project, for Claude Code, Codex or Cursor.

epistemic setup claude
epistemic setup codex cursor --read-only

Run it in the project's folder. It adds a short guide for the agent too.
What is in the project's files stays, and a second run changes nothing.
Exits 1 if an earlier entry differs and was kept.
"""

import os
import re
import sys
from argparse import ArgumentParser, Namespace

from epistemic.cli.commands.mcp import add_rights
from epistemic.cli.options import add_store_options, open_store, store_location
from epistemic.cli.output import plain, print_json, say
from epistemic.model.diagnostics import EpistemicError, did_you_mean

CLIENTS = ("claude", "codex", "cursor")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("clients", nargs="*", metavar="CLIENT", help="claude, codex or cursor (default: those in use here)")
    add_store_options(parser)
    add_rights(parser)
    add("--command", metavar="PATH", help="how the client starts epistemic (default: as it is installed)")
    add("--replace", action="store_true", help="replace an earlier entry of epistemic's that differs")
    add("--dry-run", action="store_true", help="say what would change, and change nothing")


def run(options: Namespace) -> int:
    from pathlib import Path

    from epistemic.agent.setup import changes_for, found_clients, write

    project = Path.cwd()
    clients = list(map(_client, options.clients)) or found_clients(project) or ["claude"]
    rights = [*["--read-only"] * options.read_only, *["--allow-person"] * options.allow_person]
    program = [options.command] if options.command else _program()
    launch = [*program, "mcp", *_source(options), "--project", "{project}/.", *rights]
    changes = changes_for(project, clients, launch, read_only=options.read_only, replace=options.replace)
    if not options.dry_run:
        write(project, changes)
    kept = any(change.outcome == "kept" for change in changes)
    if options.json:
        print_json({"clients": clients, "files": [{"file": c.file, "outcome": c.outcome} for c in changes]})
        return int(kept)
    for change in changes:
        say(f"{change.outcome:9}  {change.file}")
    if kept:
        say("What was kept differs from what you asked for. --replace would update it.")
    if options.dry_run:
        say("A dry run: nothing was written.")
    elif any(change.outcome in ("created", "updated") for change in changes):
        say(f"Restart {' and '.join(clients)} in this folder, and approve the server if asked.")
        if len(program) > 1:
            say(plain(f"It starts {program[0]}. For files that others share, give --command epistemic."))
    return int(kept)


def _client(word: str) -> str:
    client = re.sub(r"[-_ ]?code$", "", word.lower())
    if client not in CLIENTS:
        hint = did_you_mean(client, CLIENTS, f"There are {', '.join(CLIENTS)}.")
        raise EpistemicError("usage", f"there is no client `{word}`.", hint)
    return client


def _program() -> list[str]:
    """A client does not start its servers in the environment that is active now."""
    from shutil import which

    if which("epistemic") and not (os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")):
        return ["epistemic"]
    return [sys.executable, "-P", "-m", "epistemic"]  # -P, or the project's own mcp.py would be imported


def _source(options: Namespace) -> list[str]:
    location = store_location(options)
    if location and re.search(r"://[^/@]*:.*@|password=", location):
        hint = "Leave it out of the URL, and keep it in ~/.pgpass."
        raise EpistemicError("secret-in-config", "the store's password would go into a shared file.", hint)
    with open_store(options) as store:
        origin, _ = store.workspace.origin, store.names
    if origin:
        return ["--ara", _portable(origin.path)]
    place = location if location and "://" in location else _portable(str(location))
    return ["--store", place, *(("--name", options.name) if options.name else ())]


def _portable(path: str) -> str:
    """From the project, if it is in the project, so that the files work in any clone."""
    from pathlib import Path

    real, project = Path(path).expanduser().resolve(), Path.cwd().resolve()
    return (
        f"{{project}}/{real.relative_to(project).as_posix()}" if real.is_relative_to(project) else str(real)
    )
