"""What a page's `sh` examples take for granted: a branch, a recording, or Claude's replies.

Each scene is set in the copy of the example, just before the page's first `sh` block.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from epistemic.web.http_server import Viewer
from tests.importers.evidence.real_trackers import OFFLINE

FORECAST = {
    "basis": [{"id": "C07", "quote": "training is stable up to a rate of 0.01"}],
    "inference": "C07 shows stability at the depths tried.",
    "leap": None,
    "answer": "It holds.",
    "confidence_reason": "No deep run is on file.",
    "confidence": 0.6,
    "falsifier": "A 48-layer run diverges.",
    "contradictions": [],
}


def asking_claude(request):
    claude = request.getfixturevalue("claude")
    Path("runs.csv").write_bytes(Path("new_runs.csv").read_bytes())
    Path("notes.md").write_text("Perhaps depth matters.", encoding="utf-8")
    claude.says(FORECAST)
    claude.says(FORECAST)
    rows = request.getfixturevalue("cli")("validate", "--json").json["verdicts"]
    draft = {"reason": "It fits.", "holds_when": None, "falsified_when": "val_loss > 100"}
    claude.says({"drafts": [draft | {"id": row["id"]} for row in rows if row["verdict"] == "unchecked"]})
    claude.says(("propose", {"operations": [{"op": "observe", "content": "Perhaps depth matters."}]}))


def playing(request):
    claude = request.getfixturevalue("claude")
    moves = {"actions": ["right", "right", "down", "left"], "reason": "To see", "program": "", "probe": True}
    claude.says(
        ("commit", moves), ("record", {"operations": [{"op": "handoff", "hypothesis": "Ice slides."}]})
    )


def two_branches(request):
    cli, patch = request.getfixturevalue("cli"), request.getfixturevalue("monkeypatch")
    for role in ("AUTHOR", "COMMITTER"):
        patch.setenv(f"GIT_{role}_NAME", "test")
        patch.setenv(f"GIT_{role}_EMAIL", "test@example.org")
    patch.setenv("GIT_EDITOR", "true")
    patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)

    def git(commands):
        subprocess.run(commands, shell=True, check=True, capture_output=True)

    git("git init -b main && git add ara && git commit -m base && git switch -c other-branch")
    cli("log", "question", "Does the seed matter?")
    git("git add ara && git commit -m theirs && git switch main")
    cli("log", "question", "Is the data to blame?")
    git("git add ara && git commit -m ours")


def one_visit(request):
    """The viewer answers one request, and then stops as Ctrl-C would stop it."""

    def serve(viewer):
        with ThreadPoolExecutor() as pool:
            visit = pool.submit(build_opener(ProxyHandler({})).open, viewer.url, timeout=30)
            viewer.handle_request()
            with visit.result() as page:
                assert b"<html" in page.read()

    request.getfixturevalue("cli")("import", "ara", "--store", "research.db")
    request.getfixturevalue("monkeypatch").setattr(Viewer, "serve_forever", serve)


def a_recording(request):
    with open("ls20.recording.jsonl", "w", encoding="utf-8") as file:
        for action, levels in (("RESET", 0), ("ACTION1", 1)):
            line = {"game_id": "ls20", "frame": [[[0]]], "levels_completed": levels}
            line |= {"action_input": {"id": action, "data": {}}, "full_reset": action == "RESET"}
            print(json.dumps({"timestamp": "", "data": line}), file=file)


def an_offline_python(request):
    """`python` is the one that has MLflow, which must send nothing out."""
    patch = request.getfixturevalue("monkeypatch")
    patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for name, value in OFFLINE.items():
        patch.setenv(name, value)


SCENES = {
    "docs/tutorial.md": an_offline_python,
    "docs/how-to/merge-branches.md": two_branches,
    "docs/reference/claude.md": asking_claude,
    "docs/reference/play.md": playing,
    "docs/reference/viewer.md": one_visit,
    "docs/reference/world.md": a_recording,
}
