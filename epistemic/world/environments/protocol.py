"""The methods that an environment must have, and what its `step` may return."""

from typing import Any, NamedTuple, Protocol, Self

from epistemic.world.program import Json


class _StepItems(NamedTuple):
    observation: Json
    won: bool | None = None
    """Whether the goal is reached. None if the environment does not say."""
    over: bool = False
    """Nothing more can be done before a reset."""
    new_level: bool = False
    """A level was won, and the observation opens the next."""
    info: dict[str, Json] | None = None
    """Anything else, to be kept in the history."""


class Step(_StepItems):
    """What `step` may return in place of a bare observation, to say more.

    Programs unpack it as five items, so any further value is an attribute and no item.
    """

    reward: float | None = None
    truncated: bool = False
    """The episode was ended from outside, as by a time limit, and not by the rules."""
    frames: list[Json] | None = None
    """The observations of an animation that came before `observation`."""

    def __new__(
        cls, observation: Json, won: bool | None = None, over: bool = False, new_level: bool = False,
        info: dict[str, Json] | None = None, reward: float | None = None, truncated: bool = False,
        frames: list[Json] | None = None,
    ) -> Self:  # fmt: skip
        step = super().__new__(cls, observation, won, over, new_level, info)
        step.reward, step.truncated, step.frames = reward, truncated, frames
        return step

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**(self._asdict() | vars(self) | changes))


class Environment(Protocol):
    """Observations and actions are JSON values. A `close` method is called if there is one."""

    def reset(self) -> Json:
        """Starts an episode, and gives its first observation."""

    def step(self, action: Json) -> Json | Step:
        """Acts, and gives the next observation."""
