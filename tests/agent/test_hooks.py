import json
import os
import subprocess

import pytest


@pytest.fixture
def project(example, monkeypatch):
    for path in example.parent.rglob("*"):
        os.utime(path, (1e9, 1e9))
    monkeypatch.chdir(example.parent)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(example.parent))
    monkeypatch.delenv("EPISTEMIC_HOOKS", raising=False)
    return example.parent


@pytest.fixture
def send(cli, project):
    def send(name, *options, **fields):
        event = json.dumps({"hook_event_name": name, "session_id": "../one", **fields})
        code, out, _ = cli("hook", "--ara", "ara", *options, stdin=event)
        assert code == 0
        return json.loads(out) if out else None

    return send


def context(output):
    return output["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("source", ["startup", "compact"])
def test_a_session_starts_with_the_brief(send, project, monkeypatch, source):
    monkeypatch.chdir(project / "ara/logic")
    output = send("SessionStart", source=source)
    assert output["hookSpecificOutput"]["hookEventName"] == "SessionStart" and "C06" in context(output)


def test_a_session_begun_in_a_subfolder_finds_the_project(send, cli, project, monkeypatch):
    cli("setup", "claude")
    (project / "sub").mkdir()
    monkeypatch.chdir(project / "sub")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project / "sub"))
    assert "C06" in context(send("SessionStart"))


@pytest.mark.parametrize("file", ["train.py", "ara/evidence/new.csv"])
def test_a_turn_that_recorded_nothing_is_reminded_once(send, project, file):
    send("UserPromptSubmit")
    send("PreToolUse")
    (project / file).write_text("a\n1\n")
    send("SessionStart", source="compact")
    assert file in context(send("Stop"))
    send("PreToolUse")
    (project / file).write_text("a\n2\n")
    assert send("Stop", stop_hook_active=True) is None
    assert send("Stop") is None


def test_recording_excuses_that_turn_alone(send, cli, project):
    send("UserPromptSubmit")
    assert cli("log", "question", "Why?").code == 0
    for is_reminded in (False, True):
        send("PreToolUse")
        (project / "train.py").write_text("")
        assert bool(send("Stop")) is is_reminded


def test_a_turn_that_changed_nothing_is_not_reminded(send, project):
    send("UserPromptSubmit")
    send("PreToolUse")
    (project / ".hidden").write_text("")
    assert send("Stop") is None
    (project / "background.log").write_text("")
    assert send("Stop") is None


def test_the_persons_edits_after_an_interrupted_turn_are_not_the_agents(send, project):
    send("UserPromptSubmit")
    send("PreToolUse")
    (project / "mine.py").write_text("")
    send("UserPromptSubmit")
    assert send("Stop") is None


def test_what_was_recorded_between_turns_excuses_no_turn(send, cli, project):
    send("UserPromptSubmit")
    send("Stop")
    assert cli("log", "question", "Why?").code == 0
    send("UserPromptSubmit")
    send("PreToolUse")
    (project / "train.py").write_text("")
    assert "train.py" in context(send("Stop"))


def test_read_only_and_switched_off(send, project, monkeypatch):
    send("UserPromptSubmit")
    send("PreToolUse")
    (project / "train.py").write_text("")
    assert send("Stop", "--read-only") is None
    monkeypatch.setenv("EPISTEMIC_HOOKS", "off")
    assert send("Stop") is None and send("SessionStart") is None


def test_a_missing_ara_is_reported_once_and_fails_nothing(send, project):
    (project / "ara").rename(project / "moved")
    assert "no-ara" in send("SessionStart")["systemMessage"]
    assert send("PreToolUse") is None and send("Stop") is None


@pytest.mark.parametrize("data", [b"", b"[]", b"{}", b"\xff"])
def test_input_that_is_no_event_fails_nothing(cli, project, data):
    code, out, err = cli("hook", stdin=data)
    assert (code, out) == (0, "") and "no hook event" in err


@pytest.mark.parametrize("options", [(), ("--command", "no-such-program")])
def test_the_command_that_setup_writes_runs_in_a_shell(cli, project, monkeypatch, options):
    monkeypatch.setenv("PATH", os.defpath)
    (project / "ara").rename(project / "it's $an ara")
    cli("setup", "claude", "--ara", "it's $an ara", *options)
    [group] = json.loads((project / ".claude/settings.json").read_text())["hooks"]["SessionStart"]
    event = '{"hook_event_name": "SessionStart"}'
    done = subprocess.run(
        group["hooks"][0]["command"],
        shell=True,
        cwd=".claude",
        input=event,
        text=True,
        capture_output=True,
        check=True,
    )
    assert ("C06" in done.stdout) is (not options)
