"""Serve the ARA to an agent, over MCP on standard input and output.

The tools are query, brief, validate and record. `epistemic setup` adds the server to a project.
With --world, --env and --history, the agent also gets the tools of `world play`.
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from epistemic.cli.ara_options import add_store_options, open_store
from epistemic.cli.output import say
from epistemic.cli.world._play_options import add_player_options, open_player
from epistemic.model.diagnostics import EpistemicError


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_store_options(parser)
    add_rights(parser)
    add(
        "--project", metavar="DIR", help="the only folder in which evidence is read (default: around the ARA)"
    )
    add("--world", action="store_true", help="let the agent play; the options below go with this")
    add("--history", metavar="FILE", help="each transition is added to it")
    add_player_options(parser, required=False)


def add_rights(parser: ArgumentParser) -> None:
    rights = parser.add_mutually_exclusive_group()
    rights.add_argument("--read-only", action="store_true", help="offer nothing that writes")
    rights.add_argument(
        "--allow-person", action="store_true", help="let the agent record a person's signals and provenance"
    )


def run(options: Namespace) -> int:
    from epistemic.agent.ara_tools import ara_tools, project_of
    from epistemic.agent.client_setup import configured_project

    if len({options.world, bool(options.env), bool(options.history)}) > 1:
        hint = "As in: epistemic mcp --world --env game.py:Game --history history.jsonl"
        raise EpistemicError("usage", "--world, --env and --history go together.", hint)
    if options.world and options.read_only:
        raise EpistemicError("usage", "playing writes to the ARA.", "Leave out --read-only, or --world.")
    paths = {"--ara": options.ara, "--store": options.store, "--project": options.project}
    if folder := configured_project(Path.cwd(), paths):
        os.chdir(folder)
    with open_store(options) as store, ExitStack() as stack:
        project = project_of(store, options.project)
        tools = ara_tools(store, project, read_only=options.read_only, as_person=options.allow_person)
        _ = store.names  # an unknown --name is refused now, and not at each call
        method = ""
        if options.world:
            from epistemic.agent.world_tools import METHOD, world_tools

            tools += world_tools(stack.enter_context(open_player(store, options)))
            method = METHOD
        from epistemic.agent.mcp_server import serve, server_for

        if sys.stdin.isatty():
            say("Waiting for an MCP client; Ctrl-D leaves. `epistemic setup` connects one.", sys.stderr)
        serve(server_for(tools, method, store))
    return 0
