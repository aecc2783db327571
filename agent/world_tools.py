"""The tools of the loop: look, theorize, backtest, plan, distinguish, commit, reset and score."""

from functools import partial
from typing import Any

from pydantic import Field

from epistemic.agent.play_session import Player
from epistemic.agent.tool_definition import Arguments, Reply, Tool
from epistemic.agent.world_tool_hints import with_tool_wording

MAX_WORLD_REPLY = 24_000
"""Characters, of a reply that may hold observations or a program."""

METHOD = """\
You are playing an environment whose rules you must find out. Actions are scarce; thinking and searching \
are free. The loop:
1. `look`, and read what the ARA already knows. Probe with a few actions, each for a reason.
2. `theorize`: write the rules as a program. Repair it until it predicts every transition.
3. Where two theories both fit, `distinguish` gives the cheapest experiment.
4. `plan` in the program, and `commit` the plan. It stops at the first surprise; then go back to 2.
5. `record` what you found: rules as claims, linked to the program by `encodes`, and dead ends with their \
lessons. When stuck, `query` whether your idea has been tried.
A program may also define is_over(state); reward(state, action, after); claims_at_risk(state, action), \
the ids of the claims that a step tests, which alone get trials; and, for a quicker search, \
state_key(state), the part that changes, and actions_left(state), a lower bound. For chance, set \
STOCHASTIC = True, have step return [(weight, state), ...], and `commit` with no actions. What a program \
prints comes back to you.
After each level, record a `handoff`: whoever goes on may have only the ARA."""


class LookArguments(Arguments):
    line: int = 0
    program: str = ""
    image: bool = False


class TheorizeArguments(Arguments):
    program: str
    source: str
    replacing: str = ""
    encodes: list[str] = Field([])


class BacktestArguments(Arguments):
    program: str
    record: bool = False


class PlanArguments(BacktestArguments):
    actions: list[Any] = Field([])
    goals: list[str] = Field([])


class DistinguishArguments(Arguments):
    programs: list[str] = Field(max_length=8)


class CommitArguments(Arguments):
    actions: list[Any] | None = None
    reason: str
    program: str = ""
    probe: bool = False
    tests: list[str] = Field([])


class ScoreArguments(Arguments):
    baselines: list[int] = Field([])


def world_tools(player: Player) -> list[Tool]:
    def look(given: LookArguments) -> str | Reply:
        if given.program:
            return player.program(given.program).source
        text = player.transition(given.line) if given.line else player.situation()
        return Reply(text, image=player.image(given.line)) if given.image else text

    writing_tool = partial(Tool, writes=True, room=MAX_WORLD_REPLY)
    tools = [
        Tool(
            "look",
            "The task, observation and budget; or one `line` of the history; or a `program`'s source."
            " `image` adds a picture of a grid.",
            LookArguments,
            look,
            room=MAX_WORLD_REPLY,
        ),
        writing_tool(
            "theorize",
            "Keep a named program, and backtest it. Python: ACTIONS or actions(state), step(state, action),"
            " is_goal(state); optionally ground(observation) and render(state), for hidden state. All are"
            " JSON values. No del, yield, heapq or numpy. With `replacing`, source takes that text's place."
            " `encodes`: claim ids.",
            TheorizeArguments,
            lambda given: player.theorize(given.program, given.source, given.replacing, given.encodes),
        ),
        writing_tool(
            "backtest",
            "Replay the history. `record` makes it evidence on the claims encoded.",
            BacktestArguments,
            lambda given: player.backtest(given.program, given.record),
        ),
        writing_tool(
            "plan",
            "A shortest plan from here. `actions` confines it; `goals` names functions to reach on the way;"
            " `record` keeps the result.",
            PlanArguments,
            lambda given: player.plan(given.program, given.actions, given.goals, given.record),
        ),
        Tool(
            "distinguish",
            "The cheapest experiment from here that tells programs apart.",
            DistinguishArguments,
            lambda given: player.distinguish(given.programs),
        ),
        writing_tool(
            "commit",
            "Spend real actions, until a surprise or a win. Needs a program that passes its backtest,"
            " unless it is a `probe`. With no `actions` it plans them. `tests`: claim ids.",
            CommitArguments,
            lambda given: player.commit(given.program, given.actions, given.reason, given.tests, given.probe),
        ),
        writing_tool("reset", "Start the episode again.", Arguments, lambda _: player.reset()),
        Tool(
            "score",
            "Action efficiency (RHAE) so far. `baselines`: a human's actions for each level, unless known.",
            ScoreArguments,
            lambda given: player.score(given.baselines),
        ),
    ]
    return list(map(with_tool_wording, tools))
