import json
import os
import tomllib

import pytest
from mcp import StdioServerParameters

from epistemic.agent.tool_definition import call

ALL = ("claude", "codex", "cursor", "gemini", "opencode")


@pytest.fixture
def project(example, monkeypatch):
    monkeypatch.chdir(example.parent)
    monkeypatch.setenv("PATH", os.defpath)
    return example.parent


def put(project, file, text):
    (project / file).parent.mkdir(exist_ok=True)
    (project / file).write_bytes(text if isinstance(text, bytes) else text.encode())


def test_the_server_that_it_names_starts(cli, project, connect):
    (project / "mcp.py").write_text("raise SystemExit('a file of the project was imported')")
    assert cli("setup", "claude-code", "--read-only").code == 0
    entry = json.loads((project / ".mcp.json").read_text())["mcpServers"]["epistemic"]
    server = connect(StdioServerParameters(**entry, cwd=project, env=dict(os.environ)))
    assert list(server.tools) == ["query", "brief", "validate", "measure"]
    assert "C06" in server.call("brief")
    skill = (project / ".claude/skills/epistemic/SKILL.md").read_text()
    assert skill.startswith("---\nname: epistemic\n") and "`record`" not in skill


@pytest.mark.parametrize("client", ["claude", "codex", "opencode"])
def test_the_projects_ara_is_served_from_a_subfolder(cli, project, monkeypatch, client):
    cli("setup", client)
    (project / "sub/ara/logic").mkdir(parents=True)
    (project / "sub/ara/logic/claims.md").write_text("## C77: Another ARA\n")
    served = []
    monkeypatch.setattr("epistemic.agent.mcp_server.serve", lambda server: None)
    monkeypatch.setattr(
        "epistemic.agent.mcp_server.server_for",
        lambda tools, *_: served.append(call(tools, "brief", {}).text),
    )
    for arguments in (("--ara", "ara", "--project", "."), ("--ara", "./ara")):  # as set up, and as typed
        monkeypatch.chdir(project / "sub")
        assert cli("mcp", *arguments).code == 0
    assert [("C06" in brief, "C77" in brief) for brief in served] == [(True, False), (False, True)]


@pytest.mark.parametrize(
    ("marker", "is_bare"), [("pyvenv.cfg", False), ("conda-meta", False), ("other", True)]
)
def test_a_command_in_an_environment_that_is_only_on_the_path(cli, project, monkeypatch, marker, is_bare):
    (project / "env/bin").mkdir(parents=True)
    (project / "env/bin/epistemic").touch(0o755)
    (project / "env" / marker).touch()
    monkeypatch.setenv("PATH", str(project / "env/bin"))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    cli("setup", "claude")
    command = json.loads((project / ".mcp.json").read_text())["mcpServers"]["epistemic"]["command"]
    assert (command == "epistemic") is is_bare


def test_an_earlier_codex_entry_gains_the_variables_and_keeps_its_own(cli, project):
    entry = 'command = "epistemic"\nargs = ["mcp", "--ara", "ara", "--project", "."]\nenv_vars = ["MINE"]\n'
    put(project, ".codex/config.toml", f"[mcp_servers.epistemic]\n{entry}")
    assert cli("setup", "codex", "--command", "epistemic").code == 0
    config = tomllib.loads((project / ".codex/config.toml").read_text())
    assert {"MINE", "PGPASSWORD"} <= set(config["mcp_servers"]["epistemic"]["env_vars"])


def test_what_is_there_stays_and_a_second_run_changes_nothing(cli, project, files):
    mine = {"mcpServers": {"other": {"command": "茶", "env": {"A": "1"}}}, "more": [1.5]}
    put(project, ".mcp.json", "\ufeff" + json.dumps(mine, indent="\t").replace("\n", "\r\n"))
    put(project, ".codex/config.toml", toml := '# mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "y"')
    put(project, "CLAUDE.md", "# Ours\r\nBe kind.\r\n")
    (project / "AGENTS.md").symlink_to("CLAUDE.md")
    (project / ".mcp.json").chmod(0o600)
    assert cli("setup", *ALL, "--command", "epistemic").code == 0
    after = files(project)
    config = json.loads(after[".mcp.json"])
    ours = {"command": "epistemic", "args": ["mcp", "--ara", "ara", "--project", "."]}
    assert config["mcpServers"].pop("epistemic") == ours and config == mine
    assert (
        after[".mcp.json"].startswith(b'\xef\xbb\xbf{\r\n\t"')
        and (project / ".mcp.json").stat().st_mode & 0o77 == 0
    )
    assert after[".codex/config.toml"].startswith(toml.encode())
    codex = tomllib.loads(after[".codex/config.toml"].decode())["mcp_servers"]["epistemic"]
    assert {"PGPASSWORD", "XDG_CACHE_HOME"} <= set(codex.pop("env_vars")) and codex == ours
    assert (
        "${workspaceFolder}/ara" in json.loads(after[".cursor/mcp.json"])["mcpServers"]["epistemic"]["args"]
    )
    assert (project / "AGENTS.md").is_symlink() and after["CLAUDE.md"].startswith(
        b"# Ours\r\nBe kind.\r\n\r\n<!--"
    )
    again = cli("setup", *ALL, "--command", "epistemic", "--json")
    assert {file["outcome"] for file in again.json["files"]} == {"unchanged"} and files(project) == after


def test_an_entry_that_differs_is_kept_until_replaced(cli, project, files):
    put(
        project,
        ".codex/config.toml",
        '[mcp_servers.epistemic]\nargs = [\n "a]",\n]\ncommand = "old"\nx = 1\n[b]\n',
    )
    put(project, "AGENTS.md", "Before\n<!-- epistemic:begin -->\nEdited\n<!-- epistemic:end -->\nAfter\n")
    before = files(project)
    code, out, _ = cli("setup")
    assert (code, files(project)) == (1, before) and "--replace" in out
    assert cli("setup", "--read-only", "--replace").code == 0
    config = tomllib.loads((project / ".codex/config.toml").read_text())
    entry = config["mcp_servers"]["epistemic"]
    assert (entry["args"][-1], entry["x"], config["b"]) == ("--read-only", 1, {})
    guide = (project / "AGENTS.md").read_text()
    assert guide.startswith("Before\n") and guide.endswith("-->\nAfter\n") and "Edited" not in guide


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".cursor/mcp.json", '{\n// mine\n"mcpServers": {}}'),
        (".cursor/mcp.json", "[]"),
        (".cursor/mcp.json", '{"mcpServers": null}'),
        (".cursor/mcp.json", '{"a": 1, "a": 2}'),
        (".cursor/mcp.json", "{}".encode("utf-16")),
        (".claude/settings.json", '{"hooks": []}'),
        (".claude/settings.json", '{"hooks": {"Stop": [{"hooks": "ls"}]}}'),
        (".gemini/settings.json", "{} // mine"),
        ("opencode.json", '{"mcp": []}'),
        (".codex/config.toml", "model = "),
        (".codex/config.toml", 'mcp_servers = {other = {command = "y"}}'),
        ("AGENTS.md", "<!-- epistemic:begin -->\nMine\n"),
    ],
)
def test_a_file_that_cannot_be_parsed_stops_all(cli, project, files, file, text):
    put(project, file, text)
    before = files(project)
    error = cli("setup", *ALL, "--json").json["error"]
    assert (error["code"], error["file"], files(project)) == ("invalid-config", file, before)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["--dry-run"], None),
        (["cursr"], "usage"),
        (["--ara", "nowhere"], "no-ara"),
        (["--store", "postgresql://me:word@db.invalid/ara"], "secret-in-config"),
    ],
)
def test_nothing_is_written(cli, project, files, arguments, code):
    before = files(project)
    assert cli("setup", *arguments, "--json").json.get("error", {}).get("code") == code
    assert files(project) == before


def test_a_link_out_of_the_project_is_not_written_through(cli, project, tmp_path):
    (project / "AGENTS.md").symlink_to(tmp_path / "elsewhere.md")
    assert cli("setup", "codex", "--json").json["error"]["code"] == "outside-project"
    assert not (tmp_path / "elsewhere.md").exists()


def test_gemini_and_opencode_get_entries_of_their_own_shapes(cli, project):
    put(project, "CLAUDE.md", "Mine\n")
    assert cli("setup", "gemini-cli", "OpenCode", "--command", "epistemic").code == 0
    arguments = ["mcp", "--ara", "ara", "--project", "."]
    gemini = json.loads((project / ".gemini/settings.json").read_text())
    assert gemini == {"mcpServers": {"epistemic": {"command": "epistemic", "args": arguments}}}
    opencode = json.loads((project / "opencode.json").read_text())
    assert opencode == {"mcp": {"epistemic": {"type": "local", "command": ["epistemic", *arguments]}}}
    assert all("`brief`" in (project / file).read_text() for file in ("GEMINI.md", "CLAUDE.md"))
    assert not (project / "AGENTS.md").exists()  # OpenCode would stop reading CLAUDE.md


def test_hooks_join_the_users_own_and_can_be_removed(cli, project, files):
    def settings():
        return json.loads((project / ".claude/settings.json").read_text())

    mine = {"model": "x", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "epistemic check"}]}]}}
    put(project, ".claude/settings.json", json.dumps(mine))
    assert cli("setup").code == 0
    events, once = settings()["hooks"], files(project)
    assert {event: len(groups) for event, groups in events.items()} == {
        "Stop": 2,
        "SessionStart": 1,
        "UserPromptSubmit": 1,
        "PreToolUse": 1,
    }
    assert cli("setup").code == 0 and files(project) == once
    assert cli("setup", "--read-only").code == 1 and files(project) == once
    assert cli("setup", "--read-only", "--replace").code == 0
    assert settings()["hooks"].keys() == {"Stop", "SessionStart"}
    assert settings()["hooks"]["Stop"] == mine["hooks"]["Stop"]
    assert cli("setup", "--read-only", "--no-hooks").code == 0 and settings() == mine


def test_no_hooks_makes_no_settings_file(cli, project):
    assert cli("setup", "claude", "--no-hooks").code == 0
    assert not (project / ".claude/settings.json").exists()
