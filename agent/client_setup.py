"""Adds the MCP server, and a few lines on its use, to a project's files for each client."""

import json
import os
import re
import shutil
import sys
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from epistemic.export.ownership import copy_owner, give_to_folder_owner, make_folders
from epistemic.model.diagnostics import EpistemicError, did_you_mean

if TYPE_CHECKING:
    from epistemic.api import Store

NAME = "epistemic"
CLIENTS = {
    "claude": (".claude", ".mcp.json", "CLAUDE.md"),
    "codex": (".codex",),
    "cursor": (".cursor", ".cursorrules"),
}
"""Each client, with the files and folders which show that a project uses it."""

_SERVER_LISTS = {".mcp.json": "mcpServers", ".codex/config.toml": "mcp_servers"}
# Codex starts a server with almost no environment, apart from the variables that `env_vars` names.
_FORWARDED_VARIABLES = ("XDG_CACHE_HOME", "PGPASSWORD", "PGPASSFILE", "PGUSER", "PGSERVICEFILE", "PGSSLMODE")

_BEGIN, _END = "<!-- epistemic:begin -->", "<!-- epistemic:end -->"
_SKILL_HEADER = """\
---
name: epistemic
description: This project's research record. Use it when starting work, before trying an idea, \
and after any experiment, decision or failure.
---
"""
_GUIDE_TO_READING = """\
## The research record

What this project believes, has tried and has ruled out is in its ARA. Ask the `epistemic` MCP tools, and
don't read or grep its files. With no MCP, `epistemic brief` and `epistemic query "…"` give the same answers.

- Start with `brief`.
- Before you try an idea, `query`: `has "the idea" been tried`. Before you rely on a claim: `why C07`.
- When results come in, `validate` the file: it says which claims they falsify.
"""
_GUIDE_TO_WRITING = """\
- `record` each experiment, decision and dead end as it happens. Stage what you make of it with `observe`,
  and `crystallize` only at closure. Don't edit the ARA's files by hand.
- Before your context ends, `record` a `handoff`.
"""


class Change(NamedTuple):
    file: str
    outcome: Literal["created", "updated", "unchanged", "kept"]
    """`kept` means that the file has a different epistemic entry, which was left as it is."""
    data: bytes


class _Edit(NamedTuple):
    text: str
    overwrites: bool
    """Whether it changes an epistemic entry that was already in the file."""


def client_named(word: str) -> str:
    client = re.sub(r"[-_ ]?code$", "", word.lower())
    if client not in CLIENTS:
        hint = did_you_mean(client, CLIENTS, f"There are {', '.join(CLIENTS)}.")
        raise EpistemicError("usage", f"there is no client `{word}`.", hint)
    return client


def found_clients(project: Path) -> list[str]:
    return [
        client
        for client, markers in CLIENTS.items()
        if any((project / marker).exists() for marker in markers)
    ]


def installed_command() -> list[str]:
    """A bare `epistemic` only if it is found outside any virtual environment, which a client would lack."""
    if found := shutil.which("epistemic"):
        prefix = Path(found).absolute().parent.parent
        if not any((prefix / marker).exists() for marker in ("pyvenv.cfg", "conda-meta")):
            return ["epistemic"]
    return [sys.executable, "-P", "-m", "epistemic"]  # -P, or the project's own mcp.py would be imported


def configured_project(start: Path, options: Mapping[str, str | None]) -> Path | None:
    """The nearest folder, from `start` up, whose client settings start the server with these options.

    Claude Code and Codex find a project's settings from any of its subfolders, and then start the server in
    that subfolder. The relative paths in the settings are meant from the project.
    """
    wanted = {(flag, value) for flag, value in options.items() if value}
    for folder in (start, *start.parents):
        for file, key in _SERVER_LISTS.items():
            with suppress(OSError, ValueError, TypeError, RecursionError):
                text = (folder / file).read_text("utf-8-sig")
                config = json.loads(text) if file.endswith(".json") else tomllib.loads(text)
                arguments = _entry_in(config, key).get("args", ())
                if wanted and wanted <= set(pairwise(arguments)):
                    return folder
    return None


def refuse_password(location: str | None) -> None:
    if location and re.search(r"://[^/@]*:.*@|password=", location):
        hint = "Leave it out of the URL, and keep it in ~/.pgpass."
        raise EpistemicError("secret-in-config", "the store's password would go into a shared file.", hint)


def server_options(store: "Store", location: str | None, project: Path) -> list[str]:
    """The options that open this ARA. Paths start from the project, so that the files work in any clone."""

    def portable(path: str) -> str:
        real, root = Path(path).expanduser().resolve(), project.resolve()
        return f"{{project}}/{real.relative_to(root).as_posix()}" if real.is_relative_to(root) else str(real)

    workspace, _ = store.workspace, store.names  # an unknown name is refused now
    if workspace.origin:
        source = ["--ara", portable(workspace.origin.path)]
    else:
        place = location if location and "://" in location else portable(str(location))
        source = ["--store", place, *(("--name", workspace.name) if workspace.name else ())]
    return [*source, "--project", "{project}/."]


def changes_for(
    project: Path, clients: Iterable[str], launch: Sequence[str], *, read_only: bool, replace: bool
) -> list[Change]:
    """Every file is parsed before any is written. `{project}` in `launch` is the project's folder."""
    guide = f"{_BEGIN}\n{_GUIDE_TO_READING}{'' if read_only else _GUIDE_TO_WRITING}{_END}"

    def server(folder: str) -> dict[str, Any]:
        command, *arguments = (word.replace("{project}/", folder) for word in launch)
        return {"command": command, "args": arguments}

    files: dict[str, dict[str, Callable[[str], _Edit]]] = {
        "claude": {
            ".mcp.json": lambda text: _in_json(text, server("")),
            ".claude/skills/epistemic/SKILL.md": lambda text: _in_markdown(text or _SKILL_HEADER, guide),
        },
        "codex": {
            ".codex/config.toml": lambda text: _in_toml(text, server("")),
            "AGENTS.md": lambda text: _in_markdown(text, guide),
        },
        "cursor": {  # it does not start a server in the project's folder
            ".cursor/mcp.json": lambda text: _in_json(text, server("${workspaceFolder}/")),
            "AGENTS.md": lambda text: _in_markdown(text, guide),
        },
    }
    edits = {file: edit for client in clients for file, edit in files[client].items()}
    return [_change(project, file, edit, replace) for file, edit in edits.items()]


def write(project: Path, changes: Iterable[Change]) -> None:
    """Each file is replaced whole. One that is a link stays a link."""
    for change in changes:
        if change.outcome in ("created", "updated"):
            path = (project / change.file).resolve()
            make_folders(path.parent)
            staged = path.with_name(f".{path.name}.{os.getpid()}")
            try:
                staged.touch()
                if path.exists():  # before the text, which may hold other servers' keys
                    shutil.copymode(path, staged)
                    copy_owner(path, staged)
                else:
                    give_to_folder_owner(staged)
                staged.write_bytes(change.data)
                staged.replace(path)
            finally:
                staged.unlink(missing_ok=True)


def _change(project: Path, file: str, edit: Callable[[str], _Edit], replace: bool) -> Change:
    path = project / file
    if not path.resolve().is_relative_to(project.resolve()):
        hint = "Nothing was changed. Add the server there by hand."
        raise EpistemicError("outside-project", "this is a link that leaves the project.", hint, file=file)
    existing = path.read_bytes() if path.exists() else b""
    try:
        text = existing.decode("utf-8-sig")
        new, overwrites = edit(text)
    except (ValueError, RecursionError) as fault:
        reason = "it is not UTF-8" if isinstance(fault, UnicodeError) else str(fault)
        if isinstance(fault, json.JSONDecodeError):
            reason = f"it is not plain JSON, which has no comments or trailing commas ({fault.msg.lower()})"
        hint = "Nothing was changed. Mend the file, or add the server to it by hand."
        line = getattr(fault, "lineno", None)
        raise EpistemicError("invalid-config", f"{reason}.", hint, file=file, line=line) from None
    if new == text or (overwrites and not replace):
        return Change(file, "unchanged" if new == text else "kept", existing)
    data = new.encode("utf-8-sig" if existing.startswith(b"\xef\xbb\xbf") else "utf-8")
    return Change(file, "updated" if path.exists() else "created", data)


def _in_json(text: str, server: dict[str, Any]) -> _Edit:
    config = json.loads(text, object_pairs_hook=_refusing_repeated_keys) if text.strip() else {}
    existing = _entry_in(config, "mcpServers")
    if existing | server == existing:
        return _Edit(text, False)
    config.setdefault("mcpServers", {})[NAME] = existing | server
    indent = re.search(r"^[ \t]+", text, re.MULTILINE)
    new = json.dumps(config, indent=indent[0] if indent else 2, ensure_ascii=False)
    return _Edit(_with_line_ends_of(text, f"{new}\n"), bool(existing))


def _in_toml(text: str, server: dict[str, Any]) -> _Edit:
    """The standard library can't write TOML, so the lines are spliced in, and the result is read back."""
    config = tomllib.loads(text)
    existing = _entry_in(config, "mcp_servers")
    overwrites = bool(existing) and existing | server != existing
    forwarded = existing.get("env_vars", [])
    if isinstance(forwarded, list) and all(isinstance(name, str) for name in forwarded):
        server = server | {"env_vars": list(dict.fromkeys([*forwarded, *_FORWARDED_VARIABLES]))}
    if existing | server == existing:
        return _Edit(text, False)
    lines = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in server.items())
    if table := re.search(rf"^\[mcp_servers\.{NAME}\].*\n((?:(?!\[).*\n?)*)", text, re.MULTILINE):
        lists = "|".join(key for key in server if key != "command")
        ours = rf'^(command\s*=.*|({lists})\s*=\s*\[("(\\.|[^"\\])*"|[^]"])*\].*)\n?'
        rest = re.sub(ours, "", table[1], flags=re.MULTILINE)
        new = text[: table.start(1)] + _with_line_ends_of(text, lines) + rest + text[table.end(1) :]
    else:
        new = _appended(text, f"[mcp_servers.{NAME}]\n{lines}")
    config.setdefault("mcp_servers", {})[NAME] = existing | server
    try:
        if tomllib.loads(new) == config:
            return _Edit(new, overwrites)
    except tomllib.TOMLDecodeError:
        pass
    raise ValueError(f"`mcp_servers` is written in a form that can't take a [mcp_servers.{NAME}] table")


def _in_markdown(text: str, guide: str) -> _Edit:
    if _BEGIN not in text and _END not in text:
        return _Edit(_appended(text, f"{guide}\n"), False)
    if text.count(_BEGIN) != 1 or text.count(_END) != 1 or text.find(_END) < text.find(_BEGIN):
        raise ValueError(f"it should hold {_BEGIN} once, and then {_END} once")
    before, after = text.partition(_BEGIN)[0], text.partition(_END)[2]
    return _Edit(before + _with_line_ends_of(text, guide) + after, True)


def _entry_in(config: Any, key: str) -> dict[str, Any]:
    for name in (key, NAME):
        config = config.get(name, {}) if isinstance(config, dict) else None
    if not isinstance(config, dict):
        raise ValueError(f"it should hold `{key}`, with a server's settings under each name")
    return config


def _refusing_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice in one object, and one of them would be lost")
    return members


def _appended(text: str, block: str) -> str:
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return text + _with_line_ends_of(text, gap + block)


def _with_line_ends_of(text: str, lines: str) -> str:
    return lines.replace("\n", "\r\n") if "\r\n" in text else lines
