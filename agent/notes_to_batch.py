"""`record --from`: Claude turns notes into a batch, which is tried and never written."""

from typing import Any, NamedTuple

from epistemic.agent import language_prompts
from epistemic.agent.ara_tools import Batch, briefing_text, query_tool
from epistemic.agent.claude_client import Claude, Dialogue, as_data, is_cut_off, text_of
from epistemic.agent.tool_definition import Tool
from epistemic.api import Store
from epistemic.importers.batch_files import utf8_text
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.receipt import Receipt
from epistemic.workspace.batch_recording import record

MAX_NOTES_BYTES = 400_000
MAX_TURNS = 8
_TASK = """\
You keep a project's research record, an ARA. From the notes or transcript, propose one batch that records \
what is new in them. A person will review it.

Record only what the notes say, with their own figures. What was run, decided or abandoned is a fact: log \
it. What someone made of it is an interpretation: observe it, and crystallize it only if the notes show \
closure. Query the ARA to link to the entries concerned, and to leave out what it already holds. End by \
calling `propose`, with no operations if nothing is new. If it is refused, mend it and propose again."""


class Proposal(NamedTuple):
    operations: list[dict[str, Any]]
    receipt: Receipt
    """Of the dry run."""


def read_notes(name: str, data: bytes) -> str:
    if len(data) > MAX_NOTES_BYTES:
        message = f"notes may hold up to {MAX_NOTES_BYTES:,} bytes."
        raise EpistemicError("past-limit", message, "Split them, and record each part.", file=name)
    text = utf8_text(name, data)
    if "\0" in text:
        line, hint = text.count("\n", 0, text.index("\0")) + 1, "Save the notes as plain text, in UTF-8."
        raise EpistemicError("no-notes", "this holds a null character.", hint, file=name, line=line)
    if not text.strip():
        raise EpistemicError("no-notes", "there is no text here.", "Give notes as plain UTF-8.", file=name)
    return text


def check_writable(store: Store) -> None:
    """Refuses an archive, or a store with no one ARA picked, before any tokens are paid for."""
    record(store.workspace, [], dry_run=True)


def propose(store: Store, notes: str, claude: Claude) -> Proposal:
    """A batch that passes the rules of writing, and uses no signal or provenance of a person."""
    check_writable(store)
    passed: list[Proposal] = []

    def try_batch(batch: Batch) -> str:
        receipt = record(store.workspace, batch.operations, dry_run=True, as_person=False)
        passed.append(Proposal(batch.operations, receipt))
        return "It passes."

    proposing = Tool(
        "propose", f"Propose the whole batch, once. {language_prompts.OPERATIONS}", Batch, try_batch
    )
    dialogue = Dialogue(claude, _TASK, [query_tool(store), proposing])
    dialogue.add_text(f"The brief:\n{as_data(briefing_text(store))}")
    dialogue.add_text(f"The notes:\n{as_data(notes)}")
    last_remark, was_cut_off = "", False
    for _ in range(MAX_TURNS):
        passed.clear()
        message = dialogue.next_reply()
        if is_cut_off(message) and not was_cut_off:
            was_cut_off = True
            dialogue.add_text("Your reply was cut off. Think less, and keep the batch's texts short.")
            continue
        replies = dialogue.run_tools(message)
        refusals = [reply.text for reply in replies if reply.refused]
        if len(passed) == 1 and not refusals:
            return passed[0]
        last_remark = refusals[-1] if refusals else text_of(message) or last_remark
        if passed or not replies:  # a batch in parts would lose all but one of them
            dialogue.add_text("Call `propose` once, with the whole batch.")
    message_text = f"Claude made no batch that passes, in {MAX_TURNS} turns."
    raise EpistemicError(
        "no-proposal", message_text, f"It ended with: {last_remark[:500]}" if last_remark else None
    )
