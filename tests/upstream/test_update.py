"""Moving a pin, and the news that it brings."""

import json
import shutil

import pytest

import epistemic
from epistemic.model.ids import match_key
from epistemic.upstream.renumbered_references import with_new_ids
from tests.upstream.conftest import CLAIMS, Lab, claim, git, publish, refusal

PIN = "upstream/lab/pin.json"


def acknowledge(lab, id, premise):
    lab.store.record([{"op": "acknowledge", "id": id, "premise": premise}])


def copy_of(lab, name):
    return Lab(shutil.copytree(lab, lab.folder.with_name(name)))


def test_a_refutation_arrives_as_news_in_their_words(ours, theirs, cli):
    theirs.refute("C01", reason="The effect was a bug in the loader.")
    before = ours.files()
    told = cli("update", "--check", "--ara", ours)
    assert told.code == 1 and ours.files() == before and ours.ask("undermined claims") == []
    for words in ("lab:C01 is refuted", "a bug in the loader", "The loss rose", "Resting on it: C01, C02"):
        assert words in told.out
    moved = cli("update", "--json", "--ara", ours)
    assert (moved.code, moved.json["affected"]) == (1, ["C01", "C02"])
    assert moved.json["changed"] == [
        {"id": "lab:C01", "field": "status", "before": "supported", "after": "refuted"}
    ]
    assert ours.findings()[0] == "C01 is supported, but rests on lab:C01, which is refuted, through lab:C02."
    lead = ours.store.brief().text.splitlines()[:2]
    assert (
        "upstream" in lead[0]
        and "lab:C01 is refuted, and C01, C02 rest on it" in lead[1]
        and "loader" in lead[1]
    )
    settled = ours.files()
    assert cli("update", "--ara", ours) == (0, "lab is up to date.\n", "") and ours.files() == settled


def test_what_we_do_not_rest_on_is_news_but_no_alarm(ours, theirs):
    theirs.refute("C03")
    theirs.store.revise("C02", {"tags": ["new"]}, signal="user-directive")
    theirs.edit("Finding 1 holds.", "Finding 1\n  holds.")
    report = ours.store.update()
    assert [(change.id, change.field) for change in report.changed] == [
        ("lab:C02", "tags"),
        ("lab:C03", "status"),
    ]
    assert report.affected == ours.findings() == []


def test_a_premise_that_comes_to_rest_on_a_fallen_one_affects_us(ours, theirs):
    theirs.refute("C03")
    ours.store.update()
    theirs.rest("C02", "C01", "C03")
    assert ours.store.update().affected == ["C01", "C02"]


def test_an_acknowledgement_is_of_one_aras_premise(ours, theirs):
    ours.rest("C03", "C02", "lab:C02")
    acknowledge(ours, "C01", "lab:C02")
    acknowledge(ours, "C03", "C02")
    theirs.refute("C02")
    assert ours.store.update().affected == ours.ask("undermined claims") == ["C03"]


@pytest.mark.parametrize(
    ("change", "word"),
    [
        ({"statement": "Finding 2 holds at times."}, "reworded"),
        ({"conditions": "Small models, under 1M parameters."}, "narrowed"),
        ({"holds_when": "size < 10"}, "narrowed"),
        ({"conditions": "Any model."}, "given another scope"),
    ],
)
def test_new_words_give_direct_dependents_a_finding_until_they_are_revised(ours, theirs, change, word):
    theirs.store.revise("C02", change, signal="user-directive", reason="A second look.")
    report = ours.store.update()
    assert (report.news[0].event, report.news[0].reason, report.affected) == (
        f"was {word}",
        "A second look.",
        ["C01", "C02"],
    )
    theirs.store.observe("Something else.")
    assert ours.store.update().affected == []
    assert ours.findings() == [f"C01 rests on lab:C02, which was {word} since."]
    assert f"lab:C02 was {word}" in ours.store.brief().text
    ours.store.revise("C01", {"conditions": "Tiny models."}, signal="dependency-change", because="lab:C02")
    assert ours.findings() == []


def test_to_acknowledge_new_words_silences_neither_other_premises_nor_later_news(ours, theirs, tmp_path):
    ours.rest("C01", "lab:C02", "lab:C03")
    theirs.edit("Finding 2 holds.", "Finding 2 mostly holds.")
    theirs.edit("Finding 3 holds.", "Finding 3 mostly holds.")
    ours.store.update()
    acknowledge(ours, "C01", "lab:C02")
    ours.store.export(tmp_path / "copy", canonical=True)
    assert (
        ours.findings()
        == Lab(tmp_path / "copy").findings()
        == ["C01 rests on lab:C03, which was reworded since."]
    )
    theirs.edit("Finding 2 mostly", "Finding 2 seldom")
    ours.store.update()
    assert len(ours.findings("premise-changed")) == 2
    theirs.refute("C02")
    ours.store.update()
    assert ours.ask("undermined claims") == ["C01", "C02"]


def test_an_entry_that_vanished_is_told_and_dangles(ours, theirs):
    theirs.edit(claim(2, "C01"), "")
    report = ours.store.update()
    assert (report.changed, report.affected) == ([("lab:C02", "entry", "Finding 2", None)], ["C01", "C02"])
    assert ours.findings() == ["C01 depends on lab:C02, but lab has no C02."]


def test_an_upstream_may_be_a_slice(lab, theirs, tmp_path):
    theirs.store.export(tmp_path / "part", select="claims where id = C02")
    ours = lab("ours", claim(1, "lab:C02"), claim(2, "lab:C03"))
    ours.store.use(tmp_path / "part", "lab")
    assert ours.ask("what does C01 depend on") == ["lab:C02", "lab:C01"]
    assert ours.store.query("claims").notes == []
    assert ours.findings() == ["C02 depends on lab:C03, but lab is a slice that does not hold it."]
    shutil.rmtree(tmp_path / "part")
    theirs.store.export(tmp_path / "part", select="claims where id = C03")
    assert ours.store.update().news[0].event == "was left out of their slice"


@pytest.mark.parametrize("side_that_is_kept", ["pinned", "other"])
def test_an_upstream_that_renumbered_in_a_merge_is_followed(lab, theirs, side_that_is_kept):
    base, other = copy_of(theirs, "base"), copy_of(theirs, "other")
    theirs.edit(claim(3), claim(3) + claim(4, statement="Dropout helps wide nets."))
    other.edit(
        claim(3),
        claim(3) + claim(4, statement="Label smoothing hurts recall.").replace("Finding 4", "Labels"),
    )
    ours = lab("ours", claim(1, "lab:C04", statement="As lab:C04 says, unlike C04."), claim(4))
    ours.store.use(theirs, "lab")
    if side_that_is_kept == "pinned":
        theirs.store.merge(other, base=base)
    else:
        other.store.merge(theirs, base=base)
        shutil.copytree(other, theirs, dirs_exist_ok=True)
    now = "lab:C04" if side_that_is_kept == "pinned" else "lab:C05"
    assert ours.store.update().affected == ours.findings() == []
    assert (
        ours.store.query("what does C01 depend on with statement").rows[0]["statement"]
        == "Dropout helps wide nets."
    )
    assert f"As {now} says, unlike C04." in ours.read()


def test_a_fall_arrives_through_an_upstreams_own_upstream(lab, ours, theirs):
    third = lab("third", claim(1, "mid:C02"))
    third.store.use(ours, "mid")
    assert third.ask("what does C01 depend on") == ["mid:C02", "mid:C01", "mid:lab:C02", "mid:lab:C01"]
    assert third.ask("show mid:lab:C01") == third.ask("show lab:C01") == ["mid:lab:C01"]
    theirs.refute("C01")
    assert third.store.update().affected == []  # only its own sources are read
    ours.store.update()
    assert third.store.update().affected == third.ask("undermined claims") == ["C01"]


def test_two_paths_to_one_upstream(lab, ours, theirs):
    third = lab("third", claim(1, "mid:C01"), claim(2, "root:C02"))
    third.store.use(ours, "mid")
    third.store.use(theirs, "root")
    assert third.ask("what does C01 depend on") == ["mid:C01", "root:C02", "root:C01"]
    theirs.refute("C01")
    assert third.store.update("root").affected == ["C01", "C02"]  # mid has not heard yet
    assert {"mid:lab:C01", "root:C01"} <= set(third.ask("what does C01 depend on"))
    ours.store.update()
    third.store.update()
    assert third.ask("what does C01 depend on") == ["mid:C01", "root:C02", "root:C01"]


@pytest.mark.parametrize("through", ["folder", "archive"])
def test_two_aras_that_use_each_other_do_not_grow(lab, tmp_path, through):
    one, two = lab("one", claim(1), claim(2, "two:C01")), lab("two", claim(1, "one:C01"))

    def source(lab):
        if through == "folder":
            return lab.folder
        (archive := tmp_path / f"{lab.folder.name}.zip").unlink(missing_ok=True)
        lab.store.export(archive)
        return archive

    states = []
    for _ in range(4):
        one.store.use(source(two), "two")
        two.store.use(source(one), "one")
        states.append((one.files(), two.files()))
    assert states[2] == states[3] and len(states[3][0]) == len(states[3][1]) == 6
    assert one.ask("what does C02 depend on") == ["two:C01", "C01"]
    one.refute("C01")
    assert one.ask("undermined claims") == ["C02"]
    assert refusal(one.rest, "C01", "two:C01").code == "dependency-cycle"


def two_branches(ours, theirs):
    base, branch = copy_of(ours, "base"), copy_of(ours, "branch")
    (theirs.folder / "logic/notes.md").write_text("# For a while\n")
    theirs.edit("Finding 2 holds.", "Finding 2 mostly holds.")
    ours.store.update()
    (theirs.folder / "logic/notes.md").unlink()
    theirs.refute("C01")
    branch.store.update()
    return base, branch


@pytest.mark.parametrize("into", [0, 1])
def test_of_two_branches_that_moved_a_pin_the_later_wins_whole(ours, theirs, into):
    base, branch = two_branches(ours, theirs)
    later = {path: data for path, data in branch.files().items() if path.startswith("upstream/")}
    kept, other = (ours, branch)[into], (branch, ours)[into]
    report = kept.store.merge(other, base=base)
    assert [found.code for found in report.diagnostics] == ["pin-moved"] and not report.conflicts
    assert {path: data for path, data in kept.files().items() if path.startswith("upstream/")} == later
    assert kept.ask("undermined claims") == ["C01", "C02"] and len(kept.findings("premise-changed")) == 1


def test_a_merge_refuses_two_sources_under_one_name(lab, theirs):
    ours = lab("ours", claim(1))
    base, branch = copy_of(ours, "base"), copy_of(ours, "branch")
    ours.store.use(theirs, "lab")
    branch.store.use(lab("others", claim(7)), "lab")
    assert refusal(ours.store.merge, branch, base=base).code == "pin-conflict"
    ours.store.merge(branch, base=base, keep={"upstream/lab": "theirs"})
    assert ours.ask("show lab:C07") == ["lab:C07"]


def test_update_settles_the_conflict_that_git_leaves_in_a_pin(ours, theirs):
    publish(ours.folder)
    for branch, words in (("side", "mostly"), ("other", "seldom")):
        git(ours, "checkout", "-b", branch, "main")
        theirs.edit("Finding 3 ", f"Finding 3 {words} ")
        ours.store.update()
        git(ours, "commit", "-am", "Move the pin")
    with pytest.raises(Exception, match="exit status 1"):
        git(ours, "merge", "side")
    assert ours.findings("invalid-pin")
    assert ours.store.update().affected == ours.findings() == []
    assert ours.read("upstream/lab/" + CLAIMS) == theirs.read()


def test_a_pin_moves_in_a_store_and_reaches_the_folder_by_sync(ours, theirs, store_url):
    with epistemic.open(store_url, create=True) as store:
        store.import_ara(ours)
        theirs.refute("C01")
        assert (
            store.update(check=True).affected == ["C01", "C02"] and not store.query("undermined claims").ids
        )
        store.update()
        assert (store.names, store.query("undermined claims").ids) == (["ours"], ["C01", "C02"])
        store.sync(ours)
    assert ours.ask("undermined claims") == ["C01", "C02"]


def test_a_pin_that_is_deleted_by_hand_leaves_no_entries(ours):
    shutil.rmtree(ours.folder / "upstream")
    assert ours.findings() == ["C01 depends on lab:C02, but lab is neither pinned nor in the store."]
    assert refusal(ours.store.query, "show lab:C02").code == "unknown-ara"


def test_a_write_that_fails_leaves_the_pin_as_it_was(ours, theirs, monkeypatch):
    theirs.refute("C01")
    before, staged = ours.files(), []

    def stage(*arguments):
        if staged:
            raise OSError(28, "No space left on device")
        staged.append(arguments)

    monkeypatch.setattr("epistemic.workspace.journal._stage", stage)
    assert refusal(ours.store.update).code == "write-failed"
    assert ours.files() == before and ours.ask("undermined claims") == []
    assert json.loads(before[PIN])["revision"]


@pytest.mark.parametrize("status", ["refuted (the rerun diverged)", "refuted — the rerun diverged."])
def test_a_remark_on_a_status_is_their_reason(ours, theirs, status):
    theirs.edit("supported", status)
    assert [item.reason for item in ours.store.update().news] == ["the rerun diverged."]


def test_a_weakened_premise_is_told_with_its_dependents_but_is_no_alarm(ours, theirs):
    theirs.edit("supported", "weakened")
    report = ours.store.update()
    assert [(item.event, item.affected) for item in report.news] == [("is weakened", ["C01", "C02"])]
    assert report.affected == []


def test_a_query_tells_what_changed_upstream(ours, theirs):
    assert ours.store.query("news from upstream").rows == []
    theirs.edit("supported", "refuted (the rerun diverged)")
    ours.store.update()
    (row,) = ours.store.query("what changed upstream?")
    assert (row["ara"], row["affected"], row["their_reason"]) == (
        "lab",
        ["C01", "C02"],
        "the rerun diverged.",
    )


def test_the_brief_leads_with_a_premise_that_vanished(ours, theirs, cli):
    theirs.edit(claim(2, "C01"), "")
    ours.store.update()
    news = "## News from upstream\nlab:C02 is missing from its ARA, and C01 rests on it."
    assert news in cli("brief", "--ara", ours).out


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[lab:C03-C05]", "[lab:C03, lab:C06, lab:C05]"),
        ("lab:C03–04, C04", "lab:C03, lab:C06, C04"),
        ("lab:C03 to C04.", "lab:C03, lab:C06."),
        ("lab:C04/C01 lab:C01/lab:C04", "lab:C06, lab:C01 lab:C01/lab:C06"),
        ("lab:C04 to 48 layers", "lab:C06 to 48 layers"),
        ("lab:C04 - H01 says so", "lab:C06 - H01 says so"),
        ("见lab:C04。", "见lab:C06。"),
        ("lab:C01-C03 other:C04 my-lab:C04", "lab:C01-C03 other:C04 my-lab:C04"),
    ],
)
def test_a_renumbering_reaches_into_ranges_and_joined_ids(before, after):
    assert (
        with_new_ids(before.encode() + b" \xff", "lab", {match_key("C04"): "C06"})
        == after.encode() + b" \xff"
    )


def test_why_says_that_a_premise_is_missing_or_has_new_words(ours, theirs):
    ours.rest("C03", "lab:C03")
    theirs.edit(claim(2, "C01"), "")
    theirs.edit("Finding 3 holds.", "Finding 3 seldom holds.")
    ours.store.update()
    assert ours.store.query("why C02").notes == [
        "C01 names the premise lab:C02, which is missing from its ARA."
    ]
    assert ours.store.query("why C03").notes == ["C03 names the premise lab:C03, which was reworded since."]


def test_passages_under_a_refusal_say_whose_they_are(ours, theirs, cli):
    theirs.edit("Finding 3 holds.", "Zebras outrun gradients.")
    ours.store.update()
    assert "lab:C03 [claim" in cli("query", "zebras gradients whereupon", "--ara", ours).err


def test_a_recorded_verdict_is_given_once_as_their_reason(ours, theirs, tmp_path):
    theirs.edit("supported", "testing")
    (runs := tmp_path / "runs.csv").write_text("loss\n7\n")
    theirs.store.validate(runs, only="C01", record=True)
    (news,) = ours.store.update().news
    assert news.reason.count("C01 falsified") == 1


@pytest.mark.parametrize(
    ("old", "new", "cause", "line"),
    [
        ('"version": 1,', '"version": 1,,', "not valid JSON", 2),
        ('"version": 1', '"version": "1"', '"version": 1', 1),
        ('"version": 1', '"version": 2', "newer release", 1),
        ('"version": 1', '"version": 1, "ref": null', "`ref`", 1),
        ('"version": 1', '"version": 1, "rewordings": [{"changed": "narrowed"}]', "`premise`", 1),
    ],
)
def test_a_damaged_pin_is_reported_with_its_cause(ours, old, new, cause, line):
    ours.edit(old, new, PIN)
    (found,) = (found for found in ours.store.check() if found.code == "invalid-pin")
    for fault in (found, refusal(ours.store.update)):
        assert (fault.code, fault.file, fault.line) == ("invalid-pin", PIN, line) and cause in str(fault)


def test_a_pin_without_a_source_says_so(ours):
    ours.edit('"source"', '"Source"', PIN)
    assert "no `source`" in refusal(ours.store.update).message
