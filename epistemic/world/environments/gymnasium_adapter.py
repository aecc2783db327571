"""Adapts a Gymnasium environment to the Environment protocol."""

from typing import Any

from epistemic.world.environments.protocol import Step
from epistemic.world.program import Json


class GymnasiumEnvironment:
    """Every episode starts from the same seed, so that a history can be replayed."""

    def __init__(self, env: Any, seed: int = 0) -> None:
        self.env, self.seed = env, seed

    def reset(self) -> Json:
        return self.env.reset(seed=self.seed)[0]

    def step(self, action: Json) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(
            _as_space_member(self.env.action_space, action)
        )
        # Gymnasium has no notion of winning. Many environments tell it one of these two ways.
        won = (
            bool(info["is_success"]) if "is_success" in info else True if terminated and reward > 0 else None
        )
        details = {"reward": float(reward), "terminated": bool(terminated), "truncated": bool(truncated)}
        return Step(observation, won, over=bool(terminated or truncated), info=details)

    def close(self) -> None:
        self.env.close()


def _as_space_member(space: Any, action: Json) -> Any:
    import numpy
    from gymnasium import spaces

    def converted(space: Any, action: Json) -> Any:
        if isinstance(space, spaces.Dict):
            return {key: converted(space[key], value) for key, value in action.items()}
        if isinstance(space, spaces.Tuple):
            return tuple(converted(*pair) for pair in zip(space, action, strict=True))
        if isinstance(space, spaces.Box | spaces.MultiDiscrete | spaces.MultiBinary):
            return numpy.asarray(action, dtype=space.dtype)
        return action

    if not space.contains(member := converted(space, action)):
        raise ValueError(f"{action!r} is not in its action space, {space}")
    return member
