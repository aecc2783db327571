"""Try it on a small example ARA: one verdict and one answer, then the REPL."""

import os
from argparse import ArgumentParser, Namespace

from epistemic.cli.output import REFUSED, paint, plain, say, terminal_width
from epistemic.cli.progress import progress_line
from epistemic.example import FOLDER, copy_example
from epistemic.export.ownership import give_tree_to_owner_of, make_folders

QUESTION = "which claims depend on C06"
NOISY_CLAIM = "C09"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("dir", nargs="?", metavar="DIR", help="copy the example here first, to play with")


def run(options: Namespace) -> int:
    from epistemic.api import Store
    from epistemic.cli.repl.input_loop import has_terminal, read_lines
    from epistemic.cli.repl.line_handling import PROMPT, Conversation
    from epistemic.falsify.report_text import render_verdict

    if options.dir:
        _copy_for_folder_owner(options.dir)
    with Store.for_ara(os.path.join(options.dir or FOLDER, "ara"), progress=progress_line) as store:
        conversation = Conversation(store, "json" if options.json else "table")
        if not options.json:
            say("The example: a made-up study of why a small language model's training diverges.")
            if options.dir:
                say(plain(f"Your copy is in {options.dir}. Edit it, and the next answer follows."))
            say(f"\n{paint('$ ', 'heading')}epistemic validate --only {NOISY_CLAIM}")
            verdict = store.validate(only=NOISY_CLAIM)[NOISY_CLAIM]
            say(render_verdict(verdict, width=terminal_width(), paint=paint))
            say(f"\n{paint(PROMPT, 'heading')}{QUESTION}")
        answered = conversation.reply(QUESTION)
        if has_terminal() and not options.json:
            say("")
            read_lines(conversation)
    return 0 if answered else REFUSED


def _copy_for_folder_owner(dest: str) -> None:
    if not os.path.lexists(dest):
        make_folders(dest)
    copy_example(dest)
    give_tree_to_owner_of(os.path.realpath(dest), os.path.realpath(dest))
