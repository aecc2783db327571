"""Guides to the jobs that need the agent's own model, offered as MCP prompts. Tests run their examples."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from epistemic.agent.mcp_resources import CHECK_URI
from epistemic.model.diagnostics import EpistemicError, did_you_mean


class Prompt(NamedTuple):
    description: str
    argument: str
    argument_description: str
    default: str
    task: str
    """It holds `{}` where the argument goes."""
    steps: tuple[str, ...]
    operations: str
    """What to record in the end."""


PROMPTS = {
    "record-conversation": Prompt(
        "Record this conversation's experiments, decisions and dead ends",
        "topic",
        "the part to record (default: all of it)",
        "all of it",
        "Add this conversation to the research record: {}.",
        (
            "List what happened, in order: questions, experiments with their results, decisions with their"
            " alternatives, and failures with their lessons. Leave out routine edits. Copy numbers exactly.",
            '`query` each, as in `has "longer warmup" been tried`, and drop what is there already.',
            "Keep facts apart from what you make of them. An interpretation is an observation. It becomes a"
            " claim only if this conversation gave it a closure signal.",
        ),
        "a `log` for each fact, an `observe` for each interpretation, a `refute` for each claim that a result"
        " went against, and a `handoff` that says what to try next",
    ),
    "write-falsifiers": Prompt(
        "Write falsifiers that `validate` can run for these claims",
        "claims",
        "ids, such as C06,C07 (default: the live claims that have none)",
        "the live claims that have none",
        "Write falsifiers that can be run, for {}.",
        (
            "Read the claims with `query`: `show C06`, or `live claims where falsified_when is missing with"
            " statement, conditions, falsification`.",
            "Find the files of results. Call `measure` with only `evidence`, which lists their columns.",
            "Translate each claim's conditions into `holds_when`, and its falsification criteria into"
            " `falsified_when`. Take thresholds from the claim, never from the results. If the claim gives no"
            " threshold, or no column measures it, skip it and say why.",
            "Try the clauses: call `validate` with `evidence` and `checks`, which writes nothing. Mend a"
            " clause that is refused or matches no row. Never loosen one because it falsifies the claim.",
        ),
        'for each claim, `{"op":"revise","id":"C06","set":{"holds_when":"lr <= 0.01","falsified_when":'
        '"max_logit > 50","tested_on":"runs.csv"},"signal":"artifact-commitment"}`',
    ),
    "compile-ara": Prompt(
        "Compile a paper or a repository into this ARA",
        "source",
        "a path or address (default: this repository)",
        "this repository",
        "Compile {} into the research record.",
        (
            "Call `brief`, so that you add nothing twice. Then read the whole source with your own tools,"
            " appendices, configurations and results included.",
            "Copy each table of results exactly, as CSV. Note where it stands in the source.",
            "List the questions, experiments, decisions and failures that the source reports. Invent no"
            " history: where it gives no reason or alternative, leave that out.",
            "List its claims, each with a statement, the conditions under which it was tested, and what would"
            " falsify it. A claim is `supported` only if `because` names an experiment that the source"
            " reports. Give `falsified_when` and `tested_on` where a table can test it.",
        ),
        'the tables, `{"op":"attach","path":"evidence/tables/table1.csv","text":"arm,loss\\na,2.1\\n"}`; a'
        ' `log` for each step of the work; and the claims, `{"op":"add","kind":"claim","signal":'
        '"artifact-commitment","title":"…","statement":"…","conditions":"…","falsification":"…"}`',
    ),
    "review-rigor": Prompt(
        "Review how well this ARA's evidence bears out its claims",
        "claims",
        "ids, such as C06,C07 (default: all live claims)",
        "all live claims",
        "Review the rigor of the research record, for {}.",
        (
            "Call `brief`. Then `query`: `undermined claims`, `contested claims`, and for each claim"
            " `why C06`.",
            "Read the evidence that each claim cites. Does it measure what the claim states? Are the"
            " conditions wider than what was tested? Are there baselines, repeated seeds and a spread? Could"
            " the falsification criteria ever be met? Does a dead end speak against it?",
            "Report the weaknesses, the gravest first. Give each one's id, file and line, the words at fault,"
            " and the experiment or rewording that would mend it. A review changes no claim's status.",
        ),
        "an `observe` for each weakness, and a `log` of type `question` for each experiment that is missing",
    ),
}


def prompt_text(name: str, arguments: Mapping[str, str], tool_names: Collection[str]) -> str:
    if name not in PROMPTS:
        hint = did_you_mean(name, PROMPTS, f"There are {', '.join(PROMPTS)}.")
        raise EpistemicError("unknown-prompt", f"there is no prompt {name}.", hint)
    prompt = PROMPTS[name]
    if unknown := next((given for given in arguments if given != prompt.argument), None):
        hint = f"{name} takes {prompt.argument}."
        raise EpistemicError("invalid-arguments", f"there is no argument `{unknown}`.", hint)
    task = prompt.task.format(arguments.get(prompt.argument, "").strip() or prompt.default)
    steps = (*prompt.steps, *_closing_steps(prompt.operations, can_record="record" in tool_names))
    numbered = (f"{number}. {step}" for number, step in enumerate(steps, 1))
    return "\n".join((f"{task} Use the `epistemic` tools, and don't edit the ARA's files.", "", *numbered))


def _closing_steps(operations: str, *, can_record: bool) -> tuple[str, str, str]:
    check = f"Read the resource {CHECK_URI}, or run `epistemic check` in a shell."
    if can_record:
        return (
            f"Call `record` with one batch: {operations}. If it is refused, follow the hint.",
            "Call `validate`, and tell the person which claims it falsifies or could not test.",
            f"{check} Mend what your batch caused, and report the rest.",
        )
    return (
        "This server is read-only, so write nothing. Give the person a JSON list of operations, which they"
        f" can pass to `epistemic record`: {operations}. Each is an object that names its kind in `op`.",
        "Call `validate`, and tell the person which of the present claims it falsifies or could not test.",
        f"{check} Report what it finds.",
    )
