"""Edits to the text of a client's settings and guides, which keep all that is not epistemic's."""

import json
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

NAME = "epistemic"
# Codex starts a server with almost no environment, apart from the variables that `env_vars` names.
_FORWARDED_VARIABLES = ("XDG_CACHE_HOME", "PGPASSWORD", "PGPASSFILE", "PGUSER", "PGSERVICEFILE", "PGSSLMODE")

_BEGIN, _END = "<!-- epistemic:begin -->", "<!-- epistemic:end -->"
_HOOK_TIMEOUT_SECONDS = 30
# The ending keeps a missing or older program from failing the session, and marks the hook as ours.
HOOK_COMMAND_ENDING = f" || true # {NAME}"


class Edit(NamedTuple):
    text: str
    overwrites: bool
    """Whether it changes an epistemic entry that was already in the file."""


def with_json_server(text: str, server: dict[str, Any], key: str = "mcpServers") -> Edit:
    config = _parsed_json(text)
    existing = server_entry_in(config, key)
    if existing | server == existing:
        return Edit(text, False)
    config.setdefault(key, {})[NAME] = existing | server
    return Edit(_json_laid_out_like(text, config), bool(existing))


def with_hooks(text: str, command: str, matchers: Mapping[str, str | None]) -> Edit:
    """Claude Code's settings, in which `command` runs on each event of `matchers`, and on no other.

    A hook of ours that is there already keeps its place, matcher and timeout.
    """
    config = _parsed_json(text)
    events = _hook_events_in(config)
    overwrites = False
    for event in dict.fromkeys([*events, *matchers]):
        groups = events.get(event, [])
        ours = [(group, hook) for group in groups for hook in group.get("hooks", ()) if _is_our_hook(hook)]
        for group, hook in ours:
            if event in matchers:
                overwrites |= hook["command"] != command
                hook["command"] = command
                continue
            overwrites |= bool(matchers)  # to ask for no hooks at all is to ask for their removal
            group["hooks"].remove(hook)
            if not group["hooks"]:
                groups.remove(group)
            if not groups:
                del events[event]
        if event in matchers and not ours:
            matcher = {"matcher": matchers[event]} if matchers[event] else {}
            new_hook = {"type": "command", "command": command, "timeout": _HOOK_TIMEOUT_SECONDS}
            events[event] = [*groups, matcher | {"hooks": [new_hook]}]
    if not events:
        del config["hooks"]
    return Edit(text if config == _parsed_json(text) else _json_laid_out_like(text, config), overwrites)


def with_toml_server(text: str, server: dict[str, Any]) -> Edit:
    """The standard library can't write TOML, so the lines are spliced in, and the result is read back."""
    config = tomllib.loads(text)
    existing = server_entry_in(config, "mcp_servers")
    overwrites = bool(existing) and existing | server != existing
    forwarded = existing.get("env_vars", [])
    if isinstance(forwarded, list) and all(isinstance(name, str) for name in forwarded):
        server = server | {"env_vars": list(dict.fromkeys([*forwarded, *_FORWARDED_VARIABLES]))}
    if existing | server == existing:
        return Edit(text, False)
    lines = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in server.items())
    if table := re.search(rf"^\[mcp_servers\.{NAME}\].*\n((?:(?!\[).*\n?)*)", text, re.MULTILINE):
        lists = "|".join(key for key in server if key != "command")
        ours = rf'^(command\s*=.*|({lists})\s*=\s*\[("(\\.|[^"\\])*"|[^]"])*\].*)\n?'
        rest = re.sub(ours, "", table[1], flags=re.MULTILINE)
        new = text[: table.start(1)] + _with_line_ends_of(text, lines) + rest + text[table.end(1) :]
    else:
        new = _appended(text, f"[mcp_servers.{NAME}]\n{lines}")
    config.setdefault("mcp_servers", {})[NAME] = existing | server
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(new) == config:
            return Edit(new, overwrites)
    raise ValueError(f"`mcp_servers` is written in a form that can't take a [mcp_servers.{NAME}] table")


def with_guide(text: str, guide: str) -> Edit:
    guide = f"{_BEGIN}\n{guide}{_END}"
    if _BEGIN not in text and _END not in text:
        return Edit(_appended(text, f"{guide}\n"), False)
    if text.count(_BEGIN) != 1 or text.count(_END) != 1 or text.find(_END) < text.find(_BEGIN):
        raise ValueError(f"it should hold {_BEGIN} once, and then {_END} once")
    before, after = text.partition(_BEGIN)[0], text.partition(_END)[2]
    return Edit(before + _with_line_ends_of(text, guide) + after, True)


def server_entry_in(config: Any, key: str) -> dict[str, Any]:
    for name in (key, NAME):
        config = config.get(name, {}) if isinstance(config, dict) else None
    if not isinstance(config, dict):
        raise ValueError(f"it should hold `{key}`, with a server's settings under each name")
    return config


def _hook_events_in(config: Any) -> dict[str, list[dict[str, Any]]]:
    def is_list_of_objects(value: Any) -> bool:
        return isinstance(value, list) and all(isinstance(item, dict) for item in value)

    events = config.setdefault("hooks", {}) if isinstance(config, dict) else None
    if not isinstance(events, dict) or not all(
        is_list_of_objects(groups) and all(is_list_of_objects(group.get("hooks", [])) for group in groups)
        for groups in events.values()
    ):
        raise ValueError("`hooks` should hold a list for each event, of objects with their own `hooks` list")
    return events


def _is_our_hook(hook: dict[str, Any]) -> bool:
    return str(hook.get("command")).endswith(HOOK_COMMAND_ENDING)


def _parsed_json(text: str) -> Any:
    return json.loads(text, object_pairs_hook=_refusing_repeated_keys) if text.strip() else {}


def _json_laid_out_like(text: str, config: Any) -> str:
    indent = re.search(r"^[ \t]+", text, re.MULTILINE)
    new = json.dumps(config, indent=indent[0] if indent else 2, ensure_ascii=False)
    return _with_line_ends_of(text, f"{new}\n")


def _refusing_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice in one object, and one of them would be lost")
    return members


def _appended(text: str, block: str) -> str:
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return text + _with_line_ends_of(text, gap + block)


def _with_line_ends_of(text: str, lines: str) -> str:
    return lines.replace("\n", "\r\n") if "\r\n" in text else lines
