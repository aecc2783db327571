"""The real ARC toolkit, offline, on a game of our own. It needs Python 3.12: `.ci/arc` runs this."""

import json
import logging
import random

import pytest

from epistemic import EpistemicError, world

arc_agi = pytest.importorskip("arc_agi")
arcengine = pytest.importorskip("arcengine")

BASELINES = [3, 4, 6]
# A dot walks to a flag, further off at each level. Left of the start is a pit, and a click jumps.
GAME = """
from arcengine import ARCBaseGame, GameAction, Level, Sprite

class Dots(ARCBaseGame):
    def __init__(self):
        levels = [
            Level([Sprite([[1]], name="dot", x=1, layer=1), Sprite([[2]], name="flag", x=flag)])
            for flag in (3, 4, 5)
        ]
        super().__init__("dots", levels, available_actions=[3, 4, 6])

    def step(self):
        dot, flag = (self.current_level.get_sprites_by_name(name)[0] for name in ("dot", "flag"))
        if self.action.id == GameAction.ACTION6:
            dot.set_position(self.action.data["x"], 0)
        else:
            dot.move({GameAction.ACTION3: -1, GameAction.ACTION4: 1}.get(self.action.id, 0), 0)
        if dot.x == flag.x:
            self.next_level()
        elif dot.x == 0:
            self.lose()
        self.complete_action()
"""
THEORY = """
ACTIONS = ["ACTION3", "ACTION4"]
def ground(grid): return {"dot": grid[0].index(1), "flag": grid[0].index(2) if 2 in grid[0] else -1}
def is_goal(s): return s["dot"] == s["flag"]
def step(s, a):
    s["dot"] = a["x"] if isinstance(a, dict) else max(0, s["dot"] + (1 if a == "ACTION4" else -1))
    return s
def render(s):
    return [[1 if x == s["dot"] else 2 if x == s["flag"] else 5 for x in range(64)]] + [[5] * 64] * 63
"""


@pytest.fixture
def games(tmp_path, monkeypatch):
    monkeypatch.delenv("OPERATION_MODE", raising=False)
    folder = tmp_path / "games" / "dots" / "v1"
    folder.mkdir(parents=True)
    (folder / "dots.py").write_text(GAME)
    (folder / "metadata.json").write_text(json.dumps({"game_id": "dots-v1", "baseline_actions": BASELINES}))
    return tmp_path / "games"


def recorded_game(games, frames=True):
    arcade = arc_agi.Arcade(
        operation_mode=arc_agi.OperationMode.OFFLINE,
        environments_dir=str(games),
        recordings_dir=str(games.parent / "recordings"),
        logger=logging.getLogger(__name__),
    )
    return arcade, arcade.make("dots", save_recording=True, include_frame_data=frames)


def recording_in(folder):
    (path,) = folder.glob("recordings/*/*.jsonl")
    return path


@pytest.mark.parametrize("seed", range(12))
def test_the_score_of_random_play_is_the_scorecards(games, seed):
    arcade, game = recorded_game(games, frames=seed % 2 == 0)
    for name in random.Random(seed).choices(["ACTION4", "ACTION3", "RESET"], [7, 3, 1], k=50):
        game.step(arcengine.GameAction[name])
    card = arcade.get_scorecard()
    best = max(card.environments[0].runs, key=lambda run: run.score)
    ours = world.score(recording_in(games.parent), BASELINES)
    assert ours.score == pytest.approx(card.score) and ours.score > 0
    assert [level.actions for level in ours.levels] == best.level_actions
    assert ours.plays == len(card.environments[0].runs)


@pytest.mark.parametrize("seed", range(6))
def test_the_score_of_a_history_with_resets_is_the_scorecards(games, tmp_path, seed):
    arcade, game = recorded_game(games)
    play = world.Playthrough(world.ArcEnvironment(game), tmp_path / "h.jsonl")
    for name in [*random.Random(seed).choices(["ACTION4", "ACTION3", "RESET"], [7, 3, 1], k=40), "RESET"]:
        if name == "RESET" or play.over:
            play.reset()
        else:
            play.commit(None, [name], reason="try", probe=True)
    card, ours = arcade.get_scorecard(), world.score(tmp_path / "h.jsonl")
    assert ours.score == pytest.approx(card.score) and ours.score > 0
    assert ours.levels == world.score(recording_in(tmp_path), BASELINES).levels


def test_a_theory_wins_the_game_level_by_level(games, tmp_path):
    arcade, game = recorded_game(games)
    theory = world.Program("dots.py", THEORY)
    with world.Playthrough(world.ArcEnvironment(game), tmp_path / "h.jsonl") as play:
        assert play.commit(theory, ["ACTION3"] * 2, reason="the pit", probe=True).outcome == "over"
        play.reset()
        assert play.commit(theory, [{"id": "ACTION6", "x": 2, "y": 0}], reason="a click").outcome == "done"
        for _ in BASELINES:
            assert play.commit(theory, world.plan(theory, play.position).plan, reason="win").outcome == "won"
        assert play.over
    card, recording = arcade.get_scorecard(), recording_in(tmp_path)
    assert card.environments[0].completed and len(card.environments[0].runs) == 1
    assert world.score(recording, BASELINES).score == pytest.approx(card.score)
    theirs, ours = world.read_history(recording), world.read_history(tmp_path / "h.jsonl")
    assert [row[1:6] for row in theirs.transitions] == [row[1:6] for row in ours.transitions]
    assert world.backtest(theory, theirs).passed


def test_the_command_line_resumes_a_game_and_scores_it(games, tmp_path, cli, example):
    (tmp_path / "dots.py").write_text(THEORY)
    commit = [
        "world",
        "commit",
        tmp_path / "dots.py",
        tmp_path / "h.jsonl",
        "--env",
        f"arc:{games}",
        "--json",
    ]
    commit += ["--ara", example, "--reason", "win", "--plan", "ACTION4,ACTION4,ACTION4"]
    assert cli(*commit).json["unsent"] == ["ACTION4"]
    assert cli(*commit, "--resume", "--recordings", tmp_path / "recordings").json["outcome"] == "won"
    metadata = games / "dots" / "v1" / "metadata.json"
    assert (
        cli("world", "score", recording_in(tmp_path), "--baselines", metadata, "--json").json["score"] == 50
    )


def test_an_action_that_the_game_lacks_is_not_sent(games, tmp_path):
    play = world.Playthrough(world.open_environment(f"arc:{games}"), tmp_path / "h.jsonl")
    with pytest.raises(EpistemicError, match="only ACTION3, ACTION4, ACTION6"):
        play.commit(None, ["ACTION1"], reason="try", probe=True)


def test_a_setting_that_would_go_online_is_refused(games, monkeypatch):
    monkeypatch.setattr(arc_agi, "Arcade", None)  # so that not even a broken guard could connect
    monkeypatch.setenv("OPERATION_MODE", "competition")
    with pytest.raises(EpistemicError, match="not-offline"):
        world.open_environment(f"arc:{games}")
