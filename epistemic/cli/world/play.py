"""Have Claude play: observe, revise a program, backtest, plan, commit and record.

epistemic world play history.jsonl --env world/rink.py:Rink --task "Reach E, by up, down, left, right."

It needs ANTHROPIC_API_KEY. After a stop of any kind, --resume goes on. Exits 1 unless the game is won.
"""

import sys
from argparse import ArgumentParser, Namespace

from epistemic.cli.ara_options import add_store_options, open_store
from epistemic.cli.claude_options import add_model_option
from epistemic.cli.output import say, terminal_width
from epistemic.cli.world import _display as display
from epistemic.cli.world._play_options import add_player_options, check_positive, open_player
from epistemic.export.table_rendering import cut, plain
from epistemic.model.diagnostics import EpistemicError

_WIDEST_LINE = 200


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("history", metavar="HISTORY", help="each transition is added to it, and the ledger lies beside it")
    add_player_options(parser)
    add("--max-tokens", type=int, default=2_000_000, metavar="N", help="of the whole ledger (%(default)s)")
    add(
        "--context-tokens", type=int, default=100_000, metavar="N", help="hand off at this size (%(default)s)"
    )
    add_model_option(parser)
    add_store_options(parser)


def run(options: Namespace) -> int:
    from epistemic.agent.claude_client import Claude
    from epistemic.agent.claude_play_loop import Budget, play

    check_positive(options, "max_tokens", "context_tokens")
    claude = Claude.required(options.model, "let your own agent play: `epistemic mcp --world`")
    with open_store(options) as store, open_player(store, options) as player:
        try:
            result = play(player, claude, Budget(options.max_tokens, options.context_tokens), _tell)
        except EpistemicError as error:
            error.hint = f"{error.hint or ''} What was played is kept: go on with --resume.".lstrip()
            raise
    display.report(result, options)
    return int(result.outcome != "won")


def _tell(line: str) -> None:
    say(cut(plain(line), terminal_width() or _WIDEST_LINE), sys.stderr)
