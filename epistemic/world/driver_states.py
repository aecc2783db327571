"""How the driver's searches identify states, copy them, and estimate their size."""

from __future__ import annotations

import json
from copy import deepcopy
from hashlib import sha256
from typing import Any

from epistemic.world.driver_program import as_json, refuse

LONGEST_KEY = 128  # a longer key is replaced by its hash
NO_COPY, SHALLOW_COPY, DEEP_COPY = 0, 1, 2
# Python holds 1, 1.0 and True to be equal, so only integers and text can be their own keys.
PLAIN_TYPES = {int, str}
_TEXT_TYPE = {str}
_CHECKED_COPIES = 200
_IMMUTABLE_TYPES = {int, str, bool, float, type(None)}


def json_digest(state: Any) -> str | bytes:
    """Equal for two states exactly when they are the same JSON value."""
    text = as_json(state)
    return text if len(text) <= LONGEST_KEY else sha256(text.encode()).digest()


def repr_digest(state: Any) -> str | bytes:
    """A fingerprint for the sandbox. It is quicker than `json_digest` for small states only."""
    text = repr(state)
    return text if len(text) <= LONGEST_KEY else sha256(text.encode()).digest()


def copy_needed(state: Any) -> int:
    """How deep a copy must go to protect the state from a program that changes its argument."""
    kind = type(state)
    if kind is list or kind is tuple:
        if PLAIN_TYPES.issuperset(map(type, state)):
            return SHALLOW_COPY if kind is list else NO_COPY
    elif kind is dict:
        if PLAIN_TYPES.issuperset(map(type, state.values())) and _TEXT_TYPE.issuperset(map(type, state)):
            return SHALLOW_COPY
    elif kind in _IMMUTABLE_TYPES:
        return NO_COPY
    return DEEP_COPY


def canonical_key(state: Any, copying: int, fingerprint: Any) -> Any:
    """A key that, unlike a fingerprint, ignores the order of keys and treats a tuple as a list."""
    kind = type(state)
    if kind is list or kind is tuple:
        return json_digest(state) if copying == DEEP_COPY else fingerprint(list(state))
    if kind is dict:
        return json_digest(state) if copying == DEEP_COPY else fingerprint(dict(sorted(state.items())))
    if isinstance(state, (list, tuple, dict)):  # a named tuple or a Counter
        plain = json.loads(as_json(state))
        return canonical_key(plain, copy_needed(plain), fingerprint)
    return json_digest(state)


def checked_key(state_key: Any, state: Any) -> Any:
    """A forgotten `return` would make all states one, and prove any goal unreachable."""
    key = state_key(state)
    if key is None and state is not None:
        raise refuse("wrong-return", "state_key returned None.", "Return the part that tells states apart.")
    return key


def safe_state_key(state_key: Any, sample: Any) -> Any:
    """`state_key`, called on copies if it changes its argument, as `state.pop("walls")` does."""
    probe = deepcopy(sample)
    checked_key(state_key, probe)
    return state_key if probe == sample else lambda state: state_key(deepcopy(state))


class SharingCopier:
    """Copies dict states part by part, and reuses each part that is still equal to the one before.

    The program only ever gets the working copy, so the stored states can share their unchanged parts.
    Python holds 1, 1.0 and True to be equal. Telling them apart is slow, so only the first copies are
    checked for that. If one of them is not exact, nothing more is shared.
    """

    def __init__(self) -> None:
        self.stored: dict[Any, Any] = {}
        self.working: dict[Any, Any] = {}
        self.checks_left = _CHECKED_COPIES
        self.is_exact = True

    def for_program(self, state: Any) -> Any:
        if state is not self.stored or self.checks_left or self.working != state:
            if type(state) is not dict:
                return deepcopy(state)
            self.stored, self.working = state, self._copy_reusing(state, self.working)
        return self.working.copy()

    def for_storage(self, state: Any) -> Any:
        return self._copy_reusing(state, self.stored) if type(state) is dict else deepcopy(state)

    def _copy_reusing(self, state: Any, spare: Any) -> Any:
        copy = state.copy()
        for key, part in state.items():
            if type(part) not in _IMMUTABLE_TYPES:
                old = spare.get(key)
                if old == part:
                    copy[key] = old
                elif type(part) is list and PLAIN_TYPES.issuperset(map(type, part)):
                    copy[key] = part.copy()
                else:
                    copy[key] = deepcopy(part)
        if self.checks_left:
            self.is_exact = self.is_exact and repr(copy) == repr(state)
            if not self.is_exact:
                return deepcopy(state)
            self.checks_left -= 1
        return copy


def estimated_bytes(value: Any) -> int:
    """Roughly the memory that an unshared copy of the value takes."""
    if isinstance(value, dict):
        return 200 + sum([64 + estimated_bytes(item) for item in value.values()])
    if isinstance(value, (list, tuple)):
        return 100 + sum([16 + estimated_bytes(item) for item in value])
    return 64 + len(value) if isinstance(value, str) else 0
