"""Tab in the shell, asked of a real process as the shells' scripts ask it."""

import os
import shutil
import subprocess
import sys

import pytest

from epistemic.cli import commands


@pytest.fixture(autouse=True)
def project(example, monkeypatch):
    monkeypatch.chdir(example.parent)


def tab(line):
    asked = {"COMP_LINE": f"epistemic {line}", "COMP_POINT": str(len(f"epistemic {line}"))}
    protocol = {"_ARGCOMPLETE": "1", "_ARGCOMPLETE_SHELL": "fish", "_ARGCOMPLETE_SUPPRESS_SPACE": "1"}
    reply = {"_ARGCOMPLETE_IFS": "\n", "_ARGCOMPLETE_STDOUT_FILENAME": "offers"}
    process = subprocess.run(
        [sys.executable, "-m", "epistemic"], env=os.environ | asked | protocol | reply, capture_output=True
    )
    assert (process.returncode, process.stdout, process.stderr) == (0, b"", b"")
    with open("offers", encoding="utf-8") as offers:
        return offers.read().splitlines()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("", list(commands.NAMES)),
        ("help cr", ["crystallize"]),
        ("world p", ["plan", "play"]),
        ("world plan walk.py --tr", ["--trusted"]),
        ("query claims --format m", ["markdown", "mermaid"]),
        ("validate n", ["new_runs.csv"]),
        ("log d", ["decision", "dead_end"]),
        ("crystallize O01 --signal v", ["verbal-affirmation"]),
        ("refute c1", ["C10", "C11"]),
        ("refute --ara world/ara C", ["C01", "C02"]),
        ("validate --only C07,C1", ["C07,C10", "C07,C11"]),
        ("query which claims depend on C1", ["C10", "C11"]),
        ("query 'dead ends with les", ["dead ends with lesson"]),
        ("observe ", []),
        ("ask --model ", []),
        ("refute --ara nowhere C", []),
    ],
)
def test_what_is_offered(line, offers):
    assert tab(line) == offers


def test_only_observations_crystallize():
    assert {id[0] for id in tab("crystallize ")} == {"O"}


ASKING = {
    "bash": 'eval "$(epistemic completion bash)"; COMP_LINE="epistemic refute C1"; COMP_POINT=19;'
    ' $(complete -p epistemic | grep -o "_python\\S*") epistemic; printf "%s\\n" "${COMPREPLY[@]}"',
    "fish": 'epistemic completion fish | source; complete -C "epistemic refute C1"',
}


@pytest.mark.parametrize("shell", ASKING)
def test_a_real_shell_completes_an_id(shell, monkeypatch):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    monkeypatch.setenv("HOME", os.getcwd())
    printed = subprocess.run([shell, "-c", ASKING[shell]], capture_output=True, text=True).stdout
    assert [line.split()[0] for line in printed.splitlines()] == ["C10", "C11"]


def test_the_script_comes_as_json_too(cli):
    assert cli("completion", "zsh", "--json").json["script"].startswith("#compdef epistemic")
