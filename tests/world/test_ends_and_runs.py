"""Ends of episodes, resets, and which environment and run a history belongs to."""

import json
from pathlib import Path

import pytest

from epistemic import world
from epistemic.world.history import chain_hash

# Two levels of a line: walk to the flag. Left of the start is a pit.
GAME = """
from epistemic.world import Step

class Line:
    level = 0

    def __init__(self, flag=2):
        self.flag = flag

    def reset(self):
        self.at = 0
        return [self.at, self.flag + self.level]

    def step(self, by):
        self.at += by
        if self.at == self.flag + self.level:
            self.level += 1
            return Step(self.reset(), won=True, over=self.level == 2, new_level=True, frames=[[9, 9]])
        return Step([self.at, self.flag + self.level], over=self.at < 0, reward=-1)

class Other(Line):
    pass
"""
THEORY = "ACTIONS = [1, -1]\ndef step(s, by): return [s[0] + by, s[1]]\ndef is_goal(s): return s[0] == s[1]\n"
ENDS = "def is_over(s): return s[0] < 0\n"
CLIFF = """
ACTIONS = [0, 1, 2, 3]
def is_goal(cell): return cell == 47
def step(cell, action):
    down, right = [(-1, 0), (0, 1), (1, 0), (0, -1)][action]
    cell = min(max(cell // 12 + down, 0), 3) * 12 + min(max(cell % 12 + right, 0), 11)
    return 36 if 36 < cell < 47 else cell
"""


@pytest.fixture
def run(cli, rink):
    """`run(subcommand, …)` on h.jsonl, in the line game unless another --env follows."""
    Path("line.py").write_text(GAME)
    Path("p.py").write_text(THEORY)

    def run(subcommand, *arguments, program="p.py"):
        start = [program, "h.jsonl", "--reason", "x"] if subcommand == "commit" else ["h.jsonl"]
        return cli("world", subcommand, *start, "--env", "line.py:Line", *arguments, "--json").json

    return run


def codes(reply):
    return [reply["error"]["code"]] if "error" in reply else [each["code"] for each in reply["diagnostics"]]


def commit(source, plan):
    play = world.Playthrough(world.open_environment("line.py:Line"), "h.jsonl")
    return play.commit(world.Program("p.py", source), plan, reason="x")


def test_an_end_that_a_program_can_not_predict_is_not_called_predicted(run):
    blind = commit(THEORY, [-1])
    assert (blind.outcome, blind.predicted, codes(blind.to_json())) == ("over", False, ["end-not-predicted"])
    assert "All went as" not in str(blind) and "did not predict this end" in str(blind)
    assert "All went as" in str(commit(THEORY + ENDS, [-1, -1]))
    result = world.backtest(world.Program("p.py", THEORY), world.read_history("h.jsonl"))
    assert result.passed and codes(result.to_json()) == ["end-not-predicted"]


@pytest.mark.parametrize(
    ("function", "plan", "told"),
    [
        ("def is_over(s): return False", [-1], "the episode ended, and is_over says False"),
        ("def is_over(s): return s[0] == 1", [1], "the episode went on, and is_over says True"),
        ("def reward(s, by, after): return -2", [1], "the reward was -1, and reward says -2"),
    ],
)
def test_a_wrong_end_or_reward_is_a_surprise(run, function, plan, told):
    assert commit(THEORY + function, plan).surprise.details() == [told]


def test_a_time_limit_refutes_no_program_and_is_not_called_predicted(run):
    pytest.importorskip("gymnasium")
    Path("c.py").write_text(CLIFF + "def is_over(cell): return cell == 47\n")
    cliff = ("--env", "gym:CliffWalking-v1", "--env-options", '{"max_episode_steps": 2}')
    for _ in range(2):
        reply = run("commit", *cliff, "--plan", "0,0,0", program="c.py")
        assert (reply["outcome"], reply["predicted"], codes(reply)) == ("over", False, ["end-not-predicted"])


def test_a_gymnasium_user_says_what_a_win_is_once(run):
    pytest.importorskip("gymnasium")
    Path("c.py").write_text(CLIFF)
    cliff = ("--env", "gym:CliffWalking-v1")
    assert "win-not-reported" in codes(run("commit", *cliff, program="c.py"))
    assert codes(run("commit", *cliff, "--win", "__import__('os')", program="c.py")) == ["usage"]
    win = "terminated and observation == 47 and total_reward >= -13 and not truncated"
    assert run("commit", *cliff, "--win", win, program="c.py")["outcome"] == "won"
    assert run("commit", *cliff, program="c.py")["outcome"] == "won"


def test_no_plan_starts_from_a_finished_episode(run, cli):
    run("commit", "--plan=-1")
    reply = cli("world", "plan", "p.py", "--history", "h.jsonl", "--record", "--json").json
    assert (codes(reply), reply["error"]["line"]) == (["episode-over"], 1)
    assert cli("query", "dead ends", "--json").json["rows"] == []
    assert run("reset")["observation"] == [0, 2]
    assert cli("world", "plan", "p.py", "--history", "h.jsonl", "--json").json["plan"] == [1, 1]


def test_a_last_reset_is_resumed_and_scored(run, cli):
    run("commit", "--plan", "1,1")
    run("commit", "--plan", "1", "--resume")
    assert run("reset")["observation"] == run("look", "--resume")["observation"] == [0, 3]
    assert codes(run("reset")) == ["nothing-to-reset"]
    score = cli("world", "score", "h.jsonl", "--baselines", "2,3", "--json").json
    assert [(level["completed"], level["actions"]) for level in score["levels"]] == [(True, 2), (False, 2)]
    assert run("commit", "--resume")["sent"] == [1, 1, 1]
    assert world.score("h.jsonl", [2, 3]).score == pytest.approx((100 + 2 * 36) / 3)
    assert codes(cli("world", "score", "h.jsonl", "--json").json) == ["usage"]


def test_rows_of_one_game_are_not_added_to_another(run):
    run("commit", "--plan", "1")
    before = Path("h.jsonl").read_bytes()
    for other in ("line.py:Other", "rink.py:Rink"):
        assert codes(run("commit", "--plan", "1", "--probe", "--env", other)) == ["wrong-environment"]
    assert Path("h.jsonl").read_bytes() == before
    assert codes(run("reset", "--restart", "--env-options", '{"flag": 5}')) == ["environment-differs"]
    assert """--env-options '{"flag": 5}'""" in run("commit", "--resume")["error"]["message"]


def test_resuming_takes_the_seed_from_the_history(run):
    pytest.importorskip("gymnasium")
    first = run("reset", "--env", "gym:CartPole-v1", "--seed", 7)["observation"]
    assert run("look", "--env", "gym:CartPole-v1", "--resume")["observation"] == first
    assert "--seed 7" in run("look", "--env", "gym:CartPole-v1", "--resume", "--seed", 8)["error"]["message"]


def test_a_plan_for_level_2_is_not_sent_to_level_1(run):
    run("commit", "--plan", "1,1")
    before = Path("h.jsonl").read_bytes()
    for plan in (("--plan", "1"), ("--plan", "1,1,1"), ("--plan", "1", "--probe")):
        assert codes(run("commit", *plan)) == ["run-unfinished"]
    assert Path("h.jsonl").read_bytes() == before
    assert codes(run("commit", "--plan", "1,1")) == ["run-restarted"]
    assert codes(run("commit", "--plan", "1", "--restart")) == []


def test_a_plan_from_the_middle_of_an_episode_is_not_sent_from_its_start(run):
    run("commit", "--plan", "1")
    assert codes(run("commit", "--plan", "1")) == ["run-unfinished"]


def test_a_history_that_names_no_environment_still_resumes(run):
    """Rows as version 0.1.0 wrote them: `over` only where true, and a reset only as a new episode."""
    rows = [
        {"run": 1, "episode": 1, "before": [0, 2], "action": -1, "after": [-1, 2], "over": True},
        {"run": 1, "episode": 2, "before": [0, 2], "action": 1, "after": [1, 2]},
    ]
    head = ""
    for row in rows:
        head = row["chain"] = chain_hash(head, row)
    Path("h.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    Path("p.py").write_text(THEORY + ENDS)
    Path("one.py").write_text("class One:\n  def reset(self): return 0\n  def step(self, a): return 0")
    assert codes(run("reset", "--restart", "--env", "one.py:One")) == ["wrong-environment"]
    assert run("commit", "--resume", "--plan", "1")["outcome"] == "won"
    assert world.score("h.jsonl", [2, 3]).levels[0].actions == 4


def test_an_animation_is_kept(run, cli):
    assert run("commit", "--plan", "1,1")["animated_lines"] == [2]
    assert "Frame 1: [9,9]\nAfter: [0,3]" in cli("world", "look", "h.jsonl", "--line", 2).out


def test_a_goal_that_wins_nothing_is_pointed_out(run):
    result = commit(THEORY + "def is_goal(s): return s[0] == 1", None)
    assert (result.outcome, codes(result.to_json())) == ("done", ["goal-not-won"])


def test_no_recipe_is_recorded_from_an_episode_that_was_won(cli, rink):
    Path("p.py").write_text(THEORY)
    Path("h.jsonl").write_text('{"before": [1, 2], "action": 1, "after": [2, 2], "won": true, "over": true}')
    record = ("--record", "--encodes", "C01", "--json")
    reply = cli("world", "plan", "p.py", "--history", "h.jsonl", *record).json
    assert (reply["plan"], reply["recorded"], codes(reply)) == ([], [], ["episode-over"])
