"""The loop, on the real SDK against a scripted stub. This shows that the loop works, and is no score."""

import json
import os
import subprocess
import sys

import pytest
from mcp import StdioServerParameters

import epistemic
from epistemic import world
from epistemic.agent.ara_tools import ara_tools
from epistemic.agent.claude_play_loop import HANDOFF_TURNS, MOST_IDLE_TURNS
from epistemic.agent.play_session import Player
from epistemic.agent.stuck_hint import stuck_hint
from epistemic.agent.world_tools import MAX_WORLD_REPLY, world_tools
from epistemic.world.observation_text import changes_text, observation_text

# Two levels of a line: walk to the flag. Left of the start is a pit, and the rope ends the process.
LINE = """
import os
from epistemic.world import Step

class Line:
    level = 0

    def reset(self):
        self.at = 0
        return [self.at, 2 + self.level]

    def step(self, action):
        if action == "rope":
            os._exit(9)
        self.at += {"left": -1, "right": 1}[action]
        if self.at == 2 + self.level:
            self.level += 1
            return Step(self.reset(), won=True, over=self.level == 2, new_level=True)
        return Step([self.at, 2 + self.level], over=self.at < 0)
"""
THEORY = """
ACTIONS = ["left", "right"]
def step(s, a): return [max(-1, min(s[0] + (1 if a == "right" else -1), 9)), s[1]]
def is_goal(s): return s[0] == s[1]
"""
PLAY = ("world", "play", "h.jsonl", "--env", "line.py:Line", "--task", "Walk left or right.", "--json")


def commit(*actions, **more):
    return "commit", {"actions": actions, "reason": "To see", "program": "line"} | more


def probe(*actions):
    return commit(*actions, program="", probe=True)


def handoff(hypothesis):
    return "record", {"operations": [{"op": "handoff", "hypothesis": hypothesis}]}


def theorize(source=THEORY, **more):
    return "theorize", {"program": "line", "source": source} | more


def rows_of(file):
    with open(file) as lines:
        return list(map(json.loads, lines))


@pytest.fixture(autouse=True)
def project(example, monkeypatch):
    monkeypatch.chdir(example.parent)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (example.parent / "line.py").write_text(LINE)
    return example.parent


@pytest.fixture
def seat(connect):
    def sit(environment="line.py:Line", ara="ara", max_actions=50, limits=None):
        store = epistemic.open(ara)
        game = world.Playthrough(world.open_environment(environment), "h.jsonl", store)
        player = Player(
            store, game, task="", max_actions=max_actions, limits=limits or world.Limits(seconds=20)
        )
        return connect(ara_tools(store, os.getcwd()) + world_tools(player))

    return sit


def test_two_levels_in_two_contexts(cli, claude):
    claude.says("A look first.", probe("right"))
    claude.says(theorize(THEORY.replace("(1 if", "(2 if")), commit("right"))
    claude.says(theorize("(1 if", replacing="(2 if"), ("plan", {"program": "line"}))
    claude.says(commit("right"), commit("right"))
    claude.says(handoff("The flag lies to the right."))
    claude.says(commit("right", "right", "right"), handoff("It was the same again."))
    outcome = cli(*PLAY)
    assert "C06" in claude.heard(0) and "Walk left or right." in claude.heard(0)
    assert "backtest-failed" in claude.heard(2) and "predicts 1 of 1" in claude.heard(3)
    assert "handoff-due" in claude.heard(4) and "Level 1 is won" in claude.heard(4)
    assert len(claude.requests[5]["messages"]) == 1
    assert "The flag lies to the right." in claude.heard(5) and "line.py" in claude.heard(5)
    counts = {"levels": 2, "actions": 5, "contexts": 2, "input_tokens": 600, "output_tokens": 120}
    assert (outcome.code, outcome.json) == (0, {"outcome": "won", "ledger": "h.ledger.jsonl"} | counts)
    ledger = [(row["context"], row["actions"]) for row in rows_of("h.ledger.jsonl")]
    assert ledger == [(1, 0), (1, 1), (1, 1), (1, 1), (1, 2), (2, 2)]
    assert cli(*PLAY, "--resume").json == outcome.json and len(claude.requests) == 6


@pytest.mark.slow
def test_it_resumes_after_a_kill_in_the_middle_of_a_plan(cli, claude):
    claude.says(probe("right", "rope", "right"))
    assert subprocess.run([sys.executable, "-m", "epistemic", *PLAY], capture_output=True).returncode == 9
    claude.says(probe("right"))
    outcome = cli(*PLAY, "--resume", "--max-tokens", 200).json
    assert "Observation: [1,2]" in claude.heard(1)
    assert (outcome["outcome"], outcome["levels"], outcome["input_tokens"]) == ("out-of-tokens", 1, 200)
    assert [row["run"] for row in rows_of("h.jsonl")] == [1, 1]
    assert "The tokens are spent" in cli("brief").out


def test_a_plan_is_cut_to_the_budget_which_a_new_start_does_not_refill(cli, claude):
    claude.says(probe("right", "left", "right", "left"))
    claude.says(handoff("Back and forth gets nowhere."))
    outcome = cli(*PLAY, "--max-actions", 3)
    assert (outcome.code, outcome.json["outcome"], len(rows_of("h.jsonl"))) == (1, "out-of-actions", 3)
    assert "allowed only 3" in claude.heard()
    assert cli(*PLAY, "--max-actions", 3).json["outcome"] == "out-of-actions" and len(claude.requests) == 2


def test_a_full_context_is_handed_off_within_a_level(cli, claude):
    claude.says(handoff("Too early to count."))
    claude.says(probe("right"), usage=(5000, 10))
    claude.says(probe("right"), handoff("One step short."))
    claude.says(probe("left"), usage=(10**7, 0))
    assert cli(*PLAY, "--context-tokens", 4000).json["contexts"] == 2
    assert "One step short." in claude.heard(3) and "Observation: [1,2]" in claude.heard(3)
    last_handoff = cli("brief").out.split("\n## ")[0]
    assert "left no word" in last_handoff and "One step short." in last_handoff


def test_a_model_that_only_talks_is_stopped(cli, claude):
    claude.says()
    for _ in range(MOST_IDLE_TURNS + HANDOFF_TURNS - 1):
        claude.says("I give up.")
    assert cli(*PLAY).json["outcome"] == "stalled" and not claude.script


def test_a_cut_off_reply_is_paid_for_and_play_goes_on(cli, claude):
    claude.is_cut_off(probe("right"))
    claude.says(probe("right"))
    assert cli(*PLAY, "--max-tokens", 300).json["actions"] == 1
    assert len(rows_of("h.ledger.jsonl")) == 3 and "cut off" in claude.heard()


def test_an_error_leaves_a_handoff(cli, claude):
    claude.says(probe("right"))
    claude.fails(529, times=3)
    error = cli(*PLAY).json["error"]
    assert error["code"] == "no-service" and "--resume" in error["hint"]
    assert "Play stopped with no-service" in cli("brief").out


def test_a_history_and_ledger_may_lie_in_the_ara(cli, claude):
    claude.says(probe("right"))
    assert cli(*PLAY[:2], "ara/evidence/h.jsonl", *PLAY[3:], "--max-tokens", 1).json["actions"] == 1
    assert len(rows_of("ara/evidence/h.ledger.jsonl")) == 1


def test_what_cannot_work_is_refused_before_a_token_is_spent(cli, claude, project):
    (project / "ara/src").mkdir(exist_ok=True)
    (project / "ara/src/line.py").write_text(LINE)
    assert cli(*PLAY, "--env", "ara/src/line.py:Line").json["error"]["code"] == "environment-in-ara"
    assert cli(*PLAY, "--trusted").json["error"]["code"] == "usage"
    assert cli(*PLAY, "--max-actions", 0).json["error"]["code"] == "usage"
    (project / "h.ledger.jsonl").write_text('{"context": 1, "input_tokens": -5, "output_tokens": 0}\n')
    assert cli(*PLAY).json["error"]["code"] == "invalid-ledger"
    assert claude.requests == []


def test_with_no_key_it_points_to_mcp(cli):
    assert "mcp --world" in cli(*PLAY).json["error"]["hint"]


@pytest.mark.slow
def test_an_agent_wins_the_rink_over_mcp(connect, project):
    command = "-m epistemic mcp --ara world/ara --world --env world/rink.py:Rink --history h.jsonl"
    arguments = command.split()
    server = connect(
        StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ), cwd=project)
    )
    listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in server.tools.values()]
    world_only = [
        tool for tool in listed if tool["name"] not in ("query", "brief", "validate", "measure", "record")
    ]
    assert len(world_only) == 8 and len(json.dumps(world_only)) <= 3500
    assert '"#@~.~~.#"' in server.call("look")
    server.call("commit", actions=["right"], reason="What does ice do?", probe=True)
    for name in ("skid", "glide"):
        source = (project / f"world/{name}.py").read_text()
        assert "predicts 1 of 1" in server.call("theorize", program=name, source=source, encodes=["C02"])
    assert "right" in server.call("distinguish", programs=["skid", "glide.py"])
    assert "A surprise" in server.call("commit", program="skid", actions=["right"], reason="Skid or glide?")
    assert "Recorded N" in server.call("backtest", program="glide", record=True)
    assert "down,left" in server.call("plan", program="glide", record=True)
    assert "The game is won" in server.call("commit", program="glide", actions=["down", "left"], reason="Out")
    assert "game-won" in server.call("reset", refused=True)
    assert "down,left" in server.call("query", text="recipes with steps")
    assert 'Action: "right"' in server.call("look", line=2)


@pytest.mark.parametrize(
    "options",
    [["--world"], ["--env", "line.py:Line"], [*PLAY[3:5], "--world", "--history", "h", "--read-only"]],
)
def test_the_world_is_named_whole_at_launch(cli, options):
    assert cli("mcp", *options, "--json").json["error"]["code"] == "usage"


def test_a_client_cannot_leave_the_sandbox(seat, project):
    server = seat()
    server.call("theorize", program="x", source=f"open('touched', 'w').write('x')\n{THEORY}", refused=True)
    assert not (project / "touched").exists() and "none yet" in server.call("look")
    assert "no argument" in server.call("theorize", program="x", source=THEORY, trusted=True, refused=True)
    assert "no argument" in server.call("reset", env="line.py:Line", refused=True)
    for name in ("../../../line.py", str(project / "line.py"), "line.py"):
        assert "class Line" not in server.call("look", program=name, refused=True)


def test_setbacks_in_a_row_bring_the_dead_ends(seat):
    server = seat()
    replies = []
    for _ in range(3):
        replies.append(server.call("commit", actions=["left"], reason='A longer "warmup"', probe=True))
        assert "Call `reset`" in server.call("commit", actions=["left"], reason="x", probe=True, refused=True)
        server.call("reset")
    assert ["setbacks in a row" in reply for reply in replies] == [False, False, True] and "N03" in replies[2]


def test_a_reset_at_the_start_of_a_level_is_refused(seat):
    server = seat()
    assert "nothing-to-reset" in server.call("reset", refused=True)
    server.call("commit", actions=["right", "right"], reason="On", probe=True)
    assert "nothing-to-reset" in server.call("reset", refused=True)


def test_an_action_that_the_environment_rejects_tells_what_was_spent(seat):
    assert "1 spent" in seat().call("commit", actions=["right", "up"], reason="On", probe=True, refused=True)


def test_a_huge_observation_is_cut(seat, project):
    (project / "big.py").write_text(
        "class Big:\n  def reset(self): return 'x' * 10**5\n  def step(self, a): pass"
    )
    reply = seat("big.py:Big").call("look")
    assert len(reply) <= MAX_WORLD_REPLY and "Left out" in reply


def test_gymnasium_tells_its_actions(seat):
    pytest.importorskip("gymnasium")
    assert "Discrete(4)" in seat("gym:FrozenLake-v1").call("look")


def test_a_grid_is_shown_whole_once_and_then_by_its_changes():
    before = [[5] * 64 for _ in range(64)]
    after = [[12 if (row, column) == (3, 1) else 5 for column in range(64)] for row in range(64)]
    assert f"\n 3 5c{'5' * 62}\n" in observation_text(after)
    assert changes_text(before, after) == "as before, but for [3][1] 5→12"
    assert changes_text(before, [[0] * 64] * 64) == observation_text([[0] * 64] * 64)


def test_a_last_reset_is_resumed_and_scored(seat):
    server = seat()
    server.call("commit", actions=["right"], reason="On", probe=True)
    server.call("reset")
    assert "Level 1: 2 actions" in server.call("score", baselines=[2, 3])
    assert world.Playthrough(world.open_environment("line.py:Line"), "h.jsonl", resume=True).observation == [
        0,
        2,
    ]


def test_what_a_program_prints_comes_back_even_if_it_fails(seat):
    server = seat()
    server.call("theorize", program="line", source=f"{THEORY}def ground(s):\n  print('at', s)\n  return s")
    assert "The program printed:\nat [0, 2]" in server.call("plan", program="line")
    assert "printed:\nhi" in server.call("theorize", program="x", source="print('hi')\n1 / 0", refused=True)


def test_no_reply_names_a_command_line_flag(seat):
    server = seat(limits=world.Limits(seconds=0.5, max_states=2, megabytes=16))
    broken = ["import heapq", "open('x')", "while True: pass", "x = [0] * 10**9"]
    replies = [server.call("theorize", program="x", source=source, refused=True) for source in broken]
    server.call("theorize", program="line", source=THEORY)
    replies += [server.call("backtest", program="line", refused=True), server.call("plan", program="line")]
    replies.append(server.call("commit", program="line", actions=["left"], reason="On"))
    replies.append(server.call("plan", program="line", refused=True))
    replies.append(server.call("backtest", program="line", record=True, refused=True))
    replies.append(server.call("score", refused=True))
    assert [reply for reply in replies if "--" in reply or "`world " in reply] == []
    assert "`goals`" in replies[5] and "Call `reset`" in replies[7]


def test_a_grid_comes_as_an_image_on_request(seat, cli, claude):
    server = seat("world/rink.py:Rink", "world/ara")
    text, image = server.contents("look", image=True)
    assert "#@~" in text.text and (image.mime_type, image.data[:5]) == ("image/png", "iVBOR")
    claude.says(("look", {"image": True}))
    claude.says(usage=(10**7, 0))
    cli("world", "play", "h.jsonl", "--env", "world/rink.py:Rink")
    assert claude.requests[1]["messages"][-1]["content"][0]["content"][1]["source"]["data"] == image.data


def test_the_brief_has_the_backtest_of_the_last_theory(seat):
    server = seat()
    server.call("commit", actions=["right"], reason="On", probe=True)
    server.call("theorize", program="line", source=THEORY)
    assert "src/world/line.py predicts 1 of 1 transitions" in server.call("brief")


def test_the_hint_for_being_stuck_is_short_and_about_this_level():
    with epistemic.open("ara") as store:
        details = {"hypothesis": "It opens.", "failure_mode": "It stays shut.", "lesson": "Go round. " * 99}
        titles = ("Push the gate on level 1", "L2: wait at the gate", "Push the gate on level 12")
        log = [{"op": "log", "type": "dead_end", "title": title, **details} for title in titles]
        ids = store.record(log).ids
        hint = stuck_hint(store, 2, "Push the gate")
    assert [id in hint for id in ids] == [False, True, False] and len(hint) < 700
