"""What the REPL does with a line, wherever the line came from."""

import re
from dataclasses import replace

from epistemic.api import Store
from epistemic.cli import commands
from epistemic.cli.output import print_answer, print_error, refusal_for
from epistemic.cli.repl.partial_parse import is_test, start_rule_of
from epistemic.model.answer import Answer
from epistemic.model.diagnostics import Diagnostic, EpistemicError

PROMPT = "epistemic> "
EXIT_COMMANDS = ("exit", "quit")
_TEST_EXAMPLE = 'test C07 against "runs.csv"'
_HINTS = {
    "query": "Here, type the query alone.",
    "validate": f"`epistemic validate` is a command for the shell. Here, write: {_TEST_EXAMPLE}",
    "measure": 'Here, write: measure mean(loss) from "runs.csv"',
}


class Conversation:
    def __init__(self, store: Store, format: str) -> None:
        self.store, self.format = store, format
        self._shown: set[Diagnostic] = set()

    def reply(self, line: str, prompt: str = "") -> bool:
        """Print the answer, or the refusal: an error never ends the conversation. True if it was answered."""
        as_json = self.format == "json"
        try:
            word, _, topic = _command_in(line).partition(" ")
            if word in ("help", "?"):
                from epistemic.cli.repl.help import print_help

                print_help(self.store, topic.strip(), as_json=as_json, in_repl=True)
            elif is_test(line):
                from epistemic.cli.commands.validate import run_test

                run_test(self.store, line, as_json)
            elif start_rule_of(line) == "measure":
                from epistemic.cli.commands.measure import run_measure

                run_measure(line, self.format)
            elif (question := question_in(line)) is not None:
                from epistemic.cli.commands.ask import run_ask

                run_ask(self.store, question, as_json)
            else:
                answer = self.store.query(line)
                print_answer(answer if as_json else self._without_repeated_warnings(answer), self.format)
        except BrokenPipeError:
            raise
        except Exception as fault:
            error = _with_hint_about_the_repl(refusal_for(fault), line)
            print_error(error, as_json=as_json, text=line, prompt=prompt)
            return False
        return True

    def _without_repeated_warnings(self, answer: Answer) -> Answer:
        """A warning is spelt out once. While it lasts, later answers only count it."""
        unseen = [diagnostic for diagnostic in answer.diagnostics if diagnostic not in self._shown]
        self._shown.update(unseen)
        notes = answer.notes
        if old := len(answer.diagnostics) - len(unseen):
            notes = [*notes, f"{old} earlier warning{' still applies' if old == 1 else 's still apply'}."]
        return replace(answer, diagnostics=unseen, notes=notes)


def _with_hint_about_the_repl(error: EpistemicError, line: str) -> EpistemicError:
    """Shows how the line is typed here, if it is a misspelt `test` or a command for the shell."""
    if is_test(line) and error.code == "syntax":
        error.hint = f"{error.hint or ''} The form is: {_TEST_EXAMPLE}".lstrip()
    words = line.split()
    name = next((word for word in words[:2] if word != "epistemic"), "")
    if (
        (error.span or error.suggestions is not None)
        and name in commands.NAMES
        and start_rule_of(line) == "query"
    ):
        error.hint = _HINTS.get(name, f"`epistemic {name}` is a command for the shell; `exit` goes there.")
        if error.suggestions is not None:  # they would be a search for the command's words
            error.suggestions, error.passages = [], []
    return error


def is_blank_or_comment(line: str) -> bool:
    """Blank lines and comments get no reply."""
    return line.strip()[:1] in ("", "#")


def question_in(line: str) -> str | None:
    """What follows `ask`, without the quotes around it, if it has them."""
    if not (asked := re.fullmatch(r"""\s*ask(?![^\s"'“])\s*(.*?)\s*""", line, re.IGNORECASE | re.DOTALL)):
        return None
    quoted = re.fullmatch(r"""(?:"([^"]*)"|'([^']*)'|“([^”]*)”)[?;]?""", asked[1])
    return "".join(filter(None, quoted.groups())) if quoted else asked[1]


def is_exit_command(line: str) -> bool:
    return _command_in(line) in EXIT_COMMANDS


def _command_in(line: str) -> str:
    """The line without the punctuation of other shells' commands: `.exit`, `:help` and `quit()`."""
    return line.strip().lstrip(".:\\").rstrip(";").removesuffix("()").casefold()
