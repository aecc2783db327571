import os

import pytest

import epistemic
from epistemic import EpistemicError
from tests.falsify.judging import write


@pytest.fixture
def store(make_ara, tmp_path):
    ara = make_ara({"logic/claims.md": "## C01: Low\n- **Falsified when**: `loss > 4`\n"}, name="project/ara")
    (tmp_path / ".git").mkdir()
    write(tmp_path, "project/runs/in.csv", "loss\n3\n")
    write(tmp_path, "private/out.csv", "loss\n9\n")
    write(tmp_path, "private/checks.yaml", "C01: {falsified_when: loss > 1}\n")
    (tmp_path / "project/linked").mkdir()
    (tmp_path / "project/linked/file.csv").symlink_to(tmp_path / "private/out.csv")
    (tmp_path / "project/door").symlink_to(tmp_path / "private")
    os.mkfifo(tmp_path / "project/pipe")
    with epistemic.open(ara) as store:
        yield store


def test_paths_start_from_the_folder(store, tmp_path):
    assert store.validate("runs", within=tmp_path / "project")["C01"].files == ["runs/in.csv"]


@pytest.mark.parametrize(
    "name",
    ["../private/out.csv", "../private/absent.csv", "linked", "linked/file.csv", "d*/*.csv", "-", "pipe"],
)
def test_no_name_leads_out(store, tmp_path, name):
    with pytest.raises(EpistemicError) as refusal:
        store.validate(name, within=tmp_path / "project")
    assert refusal.value.code == "outside-folder"


def test_no_checks_file_is_read_outside(store, tmp_path):
    with pytest.raises(EpistemicError) as refusal:
        store.validate("runs", checks="door/checks.yaml", within=tmp_path / "project")
    assert refusal.value.code == "outside-folder"


@pytest.mark.parametrize(
    ("pattern", "verdict"),
    [
        ("private/*.csv", "untested"),
        ("../private", "untested"),
        ("door/*.csv", "untested"),
        ("linked/*", "error"),
    ],
)
def test_no_binding_leads_out(store, tmp_path, pattern, verdict):
    checks = {"C01": {"tested_on": pattern}}
    assert store.validate(checks=checks)["C01"].verdict == "falsified"
    assert store.validate(checks=checks, within=tmp_path / "project")["C01"].verdict == verdict
