import pytest

from epistemic import EpistemicError, world

LS20 = [22, 123, 73, 84, 96, 192, 186]
GRID = [[[0]]]


def play(*lengths):
    yield "NEW", GRID, 0
    for level, length in enumerate(lengths):
        yield from [("ACTION1", GRID, level)] * (length - 1)
        yield "ACTION1", GRID, level + 1


@pytest.mark.parametrize(("actions", "expected"), [(44, 0.8929), (14, 3.5714)])
def test_the_first_level_of_seven(recording, actions, expected):
    assert round(world.score(recording(*play(actions)), LS20).score, 4) == expected


def test_a_quick_level_makes_up_for_a_slow_one_only_so_far(recording):
    assert world.score(recording(*play(1, 20)), [10, 10]).score == pytest.approx((115 + 2 * 25) / 3)


def test_a_reset_is_an_action_and_a_restart_a_new_play(recording):
    again = [
        ("NEW", GRID, 0),
        ("ACTION1", GRID, 0),
        ("RESET", GRID, 0),
        ("ACTION1", GRID, 1),
        ("ACTION1", [], 0),
    ]
    result = world.score(recording(*play(9), *again, *play(7)), [2])
    assert (result.plays, result.levels[0].actions) == (3, 3)


def test_too_few_baselines_are_refused(recording):
    with pytest.raises(EpistemicError, match="wrong-baselines"):
        world.score(recording(*play(2, 2)), [2])


def test_the_real_recording_of_ls20(shared):
    path = shared / "evidence" / "ls20_level1.recording.jsonl"
    assert round(world.score(path, LS20).score, 4) == 3.5714
    with pytest.raises(EpistemicError, match="7 levels"):
        world.score(path, LS20[:1])
