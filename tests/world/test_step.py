import copy

from epistemic.world import Step


def test_a_step_unpacks_as_five_items():
    observation, won, over, new_level, info = Step([1], True, reward=2.0, frames=[[0]])
    assert (observation, won, over, new_level, info) == ([1], True, False, False, None)


def test_a_copy_of_a_step_keeps_its_further_values():
    step = Step([1], reward=2.0, truncated=True, frames=[[0]])
    for other in (copy.deepcopy(step), step._replace(won=True)):
        assert (other.observation, other.reward, other.truncated, other.frames) == ([1], 2.0, True, [[0]])
