"""Add the MCP server to this project, for a coding agent such as Claude Code.

epistemic setup claude
epistemic setup codex cursor gemini opencode --read-only

Run it in the project's folder. It adds a short guide for the agent too.
Claude Code also gets hooks: the brief at the start, and a reminder to record.
What is in the project's files stays, and a second run changes nothing.
Exits 1 if an earlier entry differs and was kept.
"""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from epistemic.agent import client_setup
from epistemic.cli.ara_options import add_store_options, open_store, store_location
from epistemic.cli.commands.mcp import add_rights
from epistemic.cli.output import plain, print_json, say


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "clients",
        nargs="*",
        metavar="CLIENT",
        help=f"{', '.join(client_setup.CLIENTS)} (default: those in use here)",
    )
    add_store_options(parser)
    add_rights(parser)
    add("--command", metavar="PATH", help="how the client starts epistemic (default: as it is installed)")
    add("--no-hooks", action="store_true", help="give Claude Code no hooks, and remove any of epistemic's")
    add("--replace", action="store_true", help="replace an earlier entry of epistemic's that differs")
    add("--dry-run", action="store_true", help="say what would change, and change nothing")


def run(options: Namespace) -> int:
    project = Path.cwd()
    clients = (
        list(map(client_setup.client_named, options.clients))
        or client_setup.found_clients(project)
        or ["claude"]
    )
    program = [_from_any_folder(options.command)] if options.command else client_setup.installed_command()
    client_setup.refuse_password(location := store_location(options))
    with open_store(options) as store:
        ara_options = client_setup.ara_options(store, location, project)
    launch = client_setup.Launch(program, ara_options, options.read_only, options.allow_person)
    changes = client_setup.changes_for(
        project, clients, launch, hooks=not options.no_hooks, replace=options.replace
    )
    if not options.dry_run:
        client_setup.write(project, changes)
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
        if "claude" in clients and not options.no_hooks:
            say("Claude Code's hooks run in sessions started in this folder. --no-hooks removes them.")
        if len(program) > 1:
            say(plain(f"It starts {program[0]}. For files that others share, give --command epistemic."))
    return int(kept)


def _from_any_folder(command: str) -> str:
    """A client may start it in a subfolder, where a relative path would not be found."""
    is_relative_path = os.path.dirname(command) and os.path.isfile(command)
    return os.path.abspath(command) if is_relative_path else command
