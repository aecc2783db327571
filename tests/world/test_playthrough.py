import json

import pytest

from epistemic import EpistemicError, world

ADD = "ACTIONS = [1]\ndef is_goal(s): return s == [10]\ndef step(s, a): return [s[0] + a]\n"
NAIVE = world.Program("naive.py", ADD)
RIGHT = world.Program("right.py", ADD.replace("[s[0] + a]", "[s[0] + a + (s[0] + a == 3)]"))


class Counter:
    """It skips 3, and hands out the same list every time."""

    def __init__(self, start=0):
        self.start, self.received = start, []

    def reset(self):
        self.count = [self.start]
        return self.count

    def step(self, action):
        self.count[0] += action
        self.count[0] += self.count[0] == 3
        self.received.append(action)
        return world.Step(self.count, won=self.count == [10], over=self.count[0] >= 10)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "history.jsonl"


def test_it_stops_at_the_first_surprise_and_writes_down_why_it_acted(path):
    counter = Counter()
    commit = world.Playthrough(counter, path).commit(NAIVE, [1] * 5, reason="count", tests=["C01"])
    assert (commit.outcome, counter.received, commit.unsent) == ("surprise", [1, 1, 1], [1, 1])
    assert (commit.surprise.line, commit.surprise.observed, commit.surprise.predicted) == (3, [4], [3])
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    assert [(row["before"], row["after"]) for row in rows] == [([0], [1]), ([1], [2]), ([2], [4])]
    assert {(row["reason"], *row["tests"], row["probe"]) for row in rows} == {("count", "C01", False)}


def test_a_program_that_fails_its_backtest_may_only_probe(path):
    counter = Counter()
    play = world.Playthrough(counter, path)
    play.commit(NAIVE, [3], reason="jump")
    with pytest.raises(EpistemicError, match="backtest-failed"):
        play.commit(NAIVE, [1], reason="go on")
    assert counter.received == [3]
    for program in (NAIVE, world.Program("broken.py", "("), None):
        assert play.commit(program, [1], reason="look", probe=True).sent == [1]
    assert play.commit(RIGHT, [*world.plan(RIGHT, play.position).plan, 1], reason="win").outcome == "won"
    with pytest.raises(EpistemicError, match="episode-over"):
        play.commit(RIGHT, [1], reason="more")


def test_a_win_that_does_not_come_is_a_surprise(path):
    hasty = world.Program("hasty.py", ADD.replace("[10]", "[2]"))
    assert world.Playthrough(Counter(), path).commit(hasty, [1, 1], reason="win").outcome == "surprise"


def test_resuming_replays_the_last_run_and_adds_nothing(path):
    world.Playthrough(Counter(), path).commit(RIGHT, [7], reason="an earlier run")
    play = world.Playthrough(Counter(), path)
    play.commit(RIGHT, [1], reason="one")
    play.reset()
    play.commit(RIGHT, [2, 2], reason="two")
    before, counter = path.read_bytes(), Counter()
    resumed = world.Playthrough(counter, path, resume=True)
    assert (resumed.observation, counter.received, path.read_bytes()) == ([4], [1, 2, 2], before)
    with pytest.raises(EpistemicError, match="environment-diverged"):
        world.Playthrough(Counter(start=1), path, resume=True)


REWRITES = {
    "edited": lambda rows: [rows[0], rows[1].replace('"after":[2]', '"after":[9]'), rows[2]],
    "reason": lambda rows: [rows[0].replace("count", "other"), *rows[1:]],
    "removed": lambda rows: [rows[0], rows[2]],
    "beheaded": lambda rows: rows[1:],
    "swapped": lambda rows: [rows[1], rows[0], rows[2]],
    "added": lambda rows: [*rows, '{"before": 1, "action": 1, "after": 1}'],
}


@pytest.mark.parametrize("rewrite", REWRITES)
def test_a_rewritten_history_is_noticed(path, rewrite):
    world.Playthrough(Counter(), path).commit(RIGHT, [1, 1, 1], reason="count")
    path.write_text("\n".join(REWRITES[rewrite](path.read_text().splitlines())))
    with pytest.raises(EpistemicError, match="history-rewritten"):
        world.read_history(path)


def test_rows_from_elsewhere_are_sealed_by_the_first_commit(path):
    path.write_text('{"before": [5], "action": 1, "after": [6]}')
    world.Playthrough(Counter(), path).commit(RIGHT, [1], reason="count")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert len(world.read_history(path).transitions) == 2
    path.write_text(path.read_text().replace("[5]", "[4]"))
    with pytest.raises(EpistemicError, match="history-rewritten"):
        world.read_history(path)


def test_no_action_is_taken_that_could_not_be_written_down(path):
    counter = Counter()
    with pytest.raises(EpistemicError, match="io-error"):
        world.Playthrough(counter, path / "nowhere.jsonl").commit(RIGHT, [1], reason="count")
    late = world.Playthrough(counter, path)
    world.Playthrough(Counter(), path).commit(RIGHT, [1], reason="count")
    with pytest.raises(EpistemicError, match="history-moved"):
        late.commit(RIGHT, [1], reason="count")
    assert counter.received == []


def test_what_was_sent_before_a_failure_is_kept(path):
    with pytest.raises(EpistemicError, match=r"test_playthrough.py:\d+: environment-failed.*TypeError"):
        world.Playthrough(Counter(), path).commit(None, [1, "x"], reason="try", probe=True)
    assert len(world.read_history(path).transitions) == 1


LAKE = """
ACTIONS = [0, 1, 2, 3]
def is_goal(cell): return cell == 15
def step(cell, action):
    if cell in (5, 7, 11, 12):
        return cell
    down, right = [(0, -1), (1, 0), (0, 1), (-1, 0)][action]
    return min(max(cell // 4 + down, 0), 3) * 4 + min(max(cell % 4 + right, 0), 3)
"""


def test_a_plan_wins_gymnasiums_frozen_lake_unless_it_is_slippery(path):
    pytest.importorskip("gymnasium")
    lake = world.Program("lake.py", LAKE)
    for slippery, outcome in ((False, "won"), (True, "surprise")):
        environment = world.open_environment("gym:FrozenLake-v1", options={"is_slippery": slippery})
        with world.Playthrough(environment, path) as play:
            assert play.commit(lake, world.plan(lake, play.position).plan, reason="cross").outcome == outcome


def test_gymnasiums_arrays_go_both_ways_and_can_be_replayed(path):
    pytest.importorskip("gymnasium")
    play = world.Playthrough(world.open_environment("gym:Pendulum-v1", seed=3), path)
    commit = play.commit(None, [[0.5], [-1]], reason="swing", probe=True)
    resumed = world.Playthrough(world.open_environment("gym:Pendulum-v1", seed=3), path, resume=True)
    assert resumed.observation == commit.observation and len(commit.observation) == 3
    with pytest.raises(EpistemicError, match="not in its action space"):
        play.commit(None, [[9]], reason="too hard", probe=True)
