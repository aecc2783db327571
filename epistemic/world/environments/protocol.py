"""The methods that an environment must have, and what its `step` may return."""

from typing import NamedTuple, Protocol

from epistemic.world.program import Json


class Step(NamedTuple):
    """What `step` may return in place of a bare observation, to say more."""

    observation: Json
    won: bool | None = None
    """Whether the goal is reached. None if the environment does not say."""
    over: bool = False
    """Nothing more can be done before a reset."""
    new_level: bool = False
    """A level was won, and the observation opens the next."""
    info: dict[str, Json] | None = None
    """Anything else, to be kept in the history."""
    reward: float | None = None
    truncated: bool = False
    """The episode was ended from outside, as by a time limit, and not by the rules."""
    frames: list[Json] | None = None
    """The observations of an animation that came before `observation`."""


class Environment(Protocol):
    """Observations and actions are JSON values. A `close` method is called if there is one."""

    def reset(self) -> Json:
        """Starts an episode, and gives its first observation."""

    def step(self, action: Json) -> Json | Step:
        """Acts, and gives the next observation."""
