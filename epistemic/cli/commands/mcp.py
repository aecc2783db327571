"""Serve the ARA to an agent, over MCP on standard input and output.

The tools are query, brief, validate and record. `epistemic setup` adds the server to a project.
"""

import sys
from argparse import ArgumentParser, Namespace

from epistemic.cli.options import add_store_options, open_store
from epistemic.cli.output import say


def configure(parser: ArgumentParser) -> None:
    add_store_options(parser)
    add_rights(parser)
    parser.add_argument(
        "--project",
        metavar="DIR",
        help="the only folder from which evidence is read (default: the ARA's project)",
    )


def add_rights(parser: ArgumentParser) -> None:
    rights = parser.add_mutually_exclusive_group()
    rights.add_argument("--read-only", action="store_true", help="offer nothing that writes")
    rights.add_argument(
        "--allow-person", action="store_true", help="let the agent record a person's signals and provenance"
    )


def run(options: Namespace) -> int:
    from epistemic.agent.ara_tools import ara_tools, project_of

    with open_store(options) as store:
        project = project_of(store, options.project)
        tools = ara_tools(store, project, read_only=options.read_only, as_person=options.allow_person)
        _ = store.names  # an unknown --name is refused now, and not at each call
        from epistemic.agent.server import serve, server_for

        if sys.stdin.isatty():
            say("Waiting for an MCP client; Ctrl-D leaves. `epistemic setup` connects one.", sys.stderr)
        serve(server_for(tools))
    return 0
