"""Adds the MCP server, a short guide and any hooks to a project's files for each client."""

import json
import os
import re
import shlex
import shutil
import sys
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from epistemic.agent.config_edits import (
    HOOK_COMMAND_ENDING,
    Edit,
    server_entry_in,
    with_guide,
    with_hooks,
    with_json_server,
    with_toml_server,
)
from epistemic.export.ownership import copy_owner, give_to_folder_owner, make_folders
from epistemic.model.diagnostics import EpistemicError, did_you_mean

if TYPE_CHECKING:
    from epistemic.api import Store

CLIENTS = {
    "claude": (".claude", ".mcp.json", "CLAUDE.md"),
    "codex": (".codex",),
    "cursor": (".cursor", ".cursorrules"),
    "gemini": (".gemini", "GEMINI.md"),
    "opencode": (".opencode", "opencode.json", "opencode.jsonc"),
}
"""Each client, with the files and folders which show that a project uses it."""

_SERVER_LISTS = {".mcp.json": "mcpServers", ".codex/config.toml": "mcp_servers", "opencode.json": "mcp"}
_CLAUDE_SETTINGS = ".claude/settings.json"
_BRIEF_HOOKS: dict[str, str | None] = {"SessionStart": None}
_REMINDER_HOOKS = {
    "UserPromptSubmit": None,
    "PreToolUse": "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit",
    "Stop": None,
}
"""Claude Code's events, each with the tools that it is limited to."""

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


class Launch(NamedTuple):
    """How a client starts epistemic."""

    program: Sequence[str]
    ara_options: Sequence[str]
    """`{project}/` in them stands for the project's folder."""
    read_only: bool
    allow_person: bool

    def server_words(self, folder: str) -> list[str]:
        rights = [*["--read-only"] * self.read_only, *["--allow-person"] * self.allow_person]
        return self._words("mcp", ["--project", "{project}/.", *rights], folder)

    def server(self, folder: str) -> dict[str, Any]:
        command, *arguments = self.server_words(folder)
        return {"command": command, "args": arguments}

    def hook_command(self) -> str:
        return shlex.join(self._words("hook", ["--read-only"] * self.read_only, "")) + HOOK_COMMAND_ENDING

    def _words(self, command: str, options: Sequence[str], folder: str) -> list[str]:
        words = (*self.program, command, *self.ara_options, *options)
        return [word.replace("{project}/", folder) for word in words]


class Change(NamedTuple):
    file: str
    outcome: Literal["created", "updated", "unchanged", "kept"]
    """`kept` means that the file has a different epistemic entry, which was left as it is."""
    data: bytes


def client_named(word: str) -> str:
    letters = re.sub(r"[-_ ]", "", word.lower())
    client = letters if letters in CLIENTS else re.sub(r"(code|cli)$", "", letters)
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

    Claude Code, Codex and OpenCode find a project's settings from any of its subfolders, and then start the
    server in that subfolder. The relative paths in the settings are meant from the project.
    """
    wanted = {(flag, value) for flag, value in options.items() if value}
    for folder in (start, *start.parents):
        for file, key in _SERVER_LISTS.items():
            with suppress(OSError, ValueError, TypeError, RecursionError):
                text = (folder / file).read_text("utf-8-sig")
                config = json.loads(text) if file.endswith(".json") else tomllib.loads(text)
                entry = server_entry_in(config, key)
                arguments = entry.get("args") or entry.get("command", ())
                if wanted and wanted <= set(pairwise(arguments)):
                    return folder
    return None


def refuse_password(location: str | None) -> None:
    if location and re.search(r"://[^/@]*:.*@|password=", location):
        hint = "Leave it out of the URL, and keep it in ~/.pgpass."
        raise EpistemicError("secret-in-config", "the store's password would go into a shared file.", hint)


def ara_options(store: "Store", location: str | None, project: Path) -> list[str]:
    """The options that open this ARA. Paths start from the project, so that the files work in any clone."""

    def portable(path: str) -> str:
        real, root = Path(path).expanduser().resolve(), project.resolve()
        return f"{{project}}/{real.relative_to(root).as_posix()}" if real.is_relative_to(root) else str(real)

    workspace, _ = store.workspace, store.names  # an unknown name is refused now
    if workspace.origin:
        return ["--ara", portable(workspace.origin.path)]
    place = location if location and "://" in location else portable(str(location))
    return ["--store", place, *(("--name", workspace.name) if workspace.name else ())]


def changes_for(
    project: Path, clients: Sequence[str], launch: Launch, *, hooks: bool, replace: bool
) -> list[Change]:
    """Every file is parsed before any is written."""
    guide = _GUIDE_TO_READING + ("" if launch.read_only else _GUIDE_TO_WRITING)

    events = (_BRIEF_HOOKS | ({} if launch.read_only else _REMINDER_HOOKS)) if hooks else {}
    opencode_server = {"type": "local", "command": launch.server_words("")}
    files: dict[str, dict[str, Callable[[str], Edit]]] = {
        "claude": {
            ".mcp.json": lambda text: with_json_server(text, launch.server("")),
            ".claude/skills/epistemic/SKILL.md": lambda text: with_guide(text or _SKILL_HEADER, guide),
            _CLAUDE_SETTINGS: lambda text: with_hooks(text, launch.hook_command(), events),
        },
        "codex": {
            ".codex/config.toml": lambda text: with_toml_server(text, launch.server("")),
            "AGENTS.md": lambda text: with_guide(text, guide),
        },
        "cursor": {  # it does not start a server in the project's folder
            ".cursor/mcp.json": lambda text: with_json_server(text, launch.server("${workspaceFolder}/")),
            "AGENTS.md": lambda text: with_guide(text, guide),
        },
        "gemini": {
            ".gemini/settings.json": lambda text: with_json_server(text, launch.server("")),
            "GEMINI.md": lambda text: with_guide(text, guide),
        },
        "opencode": {
            "opencode.json": lambda text: with_json_server(text, opencode_server, "mcp"),
            _opencode_guide_file(project, clients): lambda text: with_guide(text, guide),
        },
    }
    edits = {file: edit for client in clients for file, edit in files[client].items()}
    if not hooks and not _has_our_hooks(project):
        edits.pop(_CLAUDE_SETTINGS, None)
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


def _has_our_hooks(project: Path) -> bool:
    settings = project / _CLAUDE_SETTINGS
    return settings.is_file() and HOOK_COMMAND_ENDING.encode() in settings.read_bytes()


def _opencode_guide_file(project: Path, clients: Sequence[str]) -> str:
    """OpenCode reads CLAUDE.md only while there is no AGENTS.md, so making one would hide the user's text."""
    has_agents_file = (project / "AGENTS.md").exists() or bool({"codex", "cursor"} & set(clients))
    return "CLAUDE.md" if (project / "CLAUDE.md").exists() and not has_agents_file else "AGENTS.md"


def _change(project: Path, file: str, edit: Callable[[str], Edit], replace: bool) -> Change:
    path = project / file
    if not path.resolve().is_relative_to(project.resolve()):
        remedy = "Give --no-hooks." if file == _CLAUDE_SETTINGS else "Add the server there by hand."
        hint = f"Nothing was changed. {remedy}"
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
        if file == _CLAUDE_SETTINGS:
            hint = "Nothing was changed. Mend the file, or give --no-hooks."
        line = getattr(fault, "lineno", None)
        raise EpistemicError("invalid-config", f"{reason}.", hint, file=file, line=line) from None
    if new == text or (overwrites and not replace):
        return Change(file, "unchanged" if new == text else "kept", existing)
    data = new.encode("utf-8-sig" if existing.startswith(b"\xef\xbb\xbf") else "utf-8")
    return Change(file, "updated" if path.exists() else "created", data)
