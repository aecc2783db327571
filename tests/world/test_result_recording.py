"""What world programs leave in an ARA."""

import pytest

import epistemic
from epistemic import EpistemicError, world


@pytest.fixture(params=["folder", "store"])
def store(request, rink):
    with epistemic.open("ara" if request.param == "folder" else "store.db", create=True) as opened:
        if request.param == "store":
            opened.import_ara("ara")
        yield opened


def ids(store, query):
    return [row["id"] for row in store.query(query)]


def backtested(name):
    return world.backtest(world.load_program(name), world.read_history("moves.jsonl"))


def playthrough(store, history="moves.jsonl"):
    return world.Playthrough(world.open_environment("rink.py:Rink"), history, store)


def test_a_program_travels_with_its_claims_and_no_others(store, rink):
    assert world.keep(store, world.load_program("glide.py"), encodes=["c2"]) == (
        "src/world/glide.py",
        ["C02"],
    )
    for name, select in (("whole", None), ("C02", "claims where id = C02"), ("C01", "claims where id = C01")):
        store.export(name, select=select)
    for name in ("whole", "C02"):
        assert (rink / name / "src/world/glide.py").read_text() == (rink / "glide.py").read_text()
    assert not (rink / "C01/src/world").exists()


def test_keeping_again_changes_nothing_and_new_links_replace_the_old(store):
    glide = world.load_program("glide.py")
    world.keep(store, world.load_program("walk.py"), encodes=["C01"])
    world.keep(store, glide, encodes=["C01"])
    nodes = ids(store, "nodes")
    assert world.keep(store, glide).encodes == ["C01"] and ids(store, "nodes") == nodes
    world.keep(store, glide, encodes=["C02"])
    refs = [store.get(id).fields["code_ref"] for id in ("C01", "C02")]
    assert refs == ["src/world/walk.py", "src/world/glide.py"]


def test_a_backtest_speaks_for_or_against_the_claims(store):
    world.record_backtest(store, backtested("glide.py"), encodes=["C02"])
    world.record_backtest(store, backtested("walk.py"), encodes=["C01"])
    (support,) = store.entries("which nodes verify C02")
    assert "4 of 4" in support.result and ids(store, "which nodes contradict C02") == []
    assert len(ids(store, "which nodes contradict C01")) == 1
    assert {store.get(id).status for id in ("C01", "C02")} == {"hypothesis"}


def test_a_stranger_of_the_same_name_can_not_contradict_a_claim(store):
    world.keep(store, world.load_program("glide.py"), encodes=["C02"])
    stranger = world.Program("glide.py", world.load_program("walk.py").source)
    with pytest.raises(EpistemicError, match="program-differs"):
        world.record_backtest(store, world.backtest(stranger, world.read_history("moves.jsonl")))
    with pytest.raises(EpistemicError, match="no-claims"):
        world.record_backtest(store, backtested("walk.py"))


def test_a_refuted_version_stays_on_file(store):
    wrong = world.Program("ice.py", world.load_program("walk.py").source)
    world.record_backtest(store, world.backtest(wrong, world.read_history("moves.jsonl")), encodes=["C01"])
    world.keep(store, world.Program("ice.py", world.load_program("glide.py").source))
    copy = store.entries("nodes where type = experiment")[-1].fields["evidence"][1]
    assert world.kept_program(store, copy).source == wrong.source


def test_a_plan_is_a_recipe_and_an_impossibility_a_dead_end(store, rink):
    glide, history = world.load_program("glide.py"), world.read_history("moves.jsonl")
    world.keep(store, glide, encodes=["C02"])
    assert world.record_plan(store, world.plan(glide, history, limits=world.Limits(max_states=2))) == []
    recipe = store.get(world.record_plan(store, world.plan(glide, history))[-1])
    assert (recipe.kind, recipe.fields["steps"], recipe.depends_on) == (
        "recipe",
        "right,right,down,left",
        ["C02"],
    )
    (dead_end,) = world.record_plan(store, world.plan(glide, history, actions=["right"]))
    assert ids(store, "dead ends") == [dead_end] and "3 states" in store.get(dead_end).failure_mode

    store.export("control", recipes_only=True)
    text = "".join(path.read_text() for path in (rink / "control").rglob("*") if path.is_file())
    assert "right,right,down,left" in text and "C02" not in text and "glide" not in text


def test_without_recipes_there_is_no_control_arm(store, rink):
    with pytest.raises(EpistemicError, match="no-recipes"):
        store.export("control", recipes_only=True)
    assert not (rink / "control").exists()


def test_a_surprise_is_staged_and_bound_to_its_experiment(store):
    skid = world.load_program("skid.py")
    node, observation = playthrough(store).commit(skid, ["right"] * 3, reason="far", tests=["C02"]).recorded
    assert ids(store, "open observations") == [observation] and ids(store, "which nodes verify C02") == []
    assert store.get(observation).fields["bound_to"] == [node]


def test_any_reason_can_be_recorded(store):
    reason = "a\0b\n" + "why " * 50_000
    (node,) = playthrough(store).commit(None, ["down"], reason=reason, probe=True).recorded
    assert store.get(node).title.startswith("Probe: a")


def test_nothing_is_sent_for_an_ara_that_can_not_record_it(store):
    store.export("packed.zip")
    with epistemic.open("packed.zip") as packed, pytest.raises(EpistemicError):
        playthrough(packed).commit(None, ["down"], reason="look", probe=True)
    assert len(world.read_history("moves.jsonl").transitions) == 4


def test_a_slip_in_an_id_sends_nothing(store):
    with pytest.raises(EpistemicError, match=r"unknown-id.*C02"):
        playthrough(store).commit(None, ["down"], reason="look", tests=["CO2"], probe=True)
    assert len(world.read_history("moves.jsonl").transitions) == 4


@pytest.mark.parametrize("kept", [5, 4, 0])
def test_the_ara_notices_a_history_cut_short(store, rink, kept):
    playthrough(store).commit(world.load_program("skid.py"), ["right"] * 2, reason="far")
    path = rink / "moves.jsonl"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:kept]))
    with pytest.raises(EpistemicError, match="history-rewritten"):
        playthrough(store)
    if kept:
        with pytest.raises(EpistemicError, match="history-rewritten"):
            world.record_backtest(store, backtested("skid.py"), encodes=["C02"])


def test_a_history_in_the_ara_grows_in_place(rink):
    with epistemic.open("ara") as store:
        for _ in range(2):
            playthrough(store, "ara/evidence/play.jsonl").commit(None, ["down", "up"], reason="x", probe=True)
        assert ids(store, "evidence") == ["evidence/play.jsonl"]
    assert len(world.read_history("ara/evidence/play.jsonl").transitions) == 4


def test_the_same_finding_is_recorded_once(store):
    search = world.plan(world.load_program("glide.py"), world.read_history("moves.jsonl"))
    assert world.record_backtest(store, backtested("walk.py"), encodes=["C01"])
    assert world.record_plan(store, search, encodes=["C02"])
    assert world.record_backtest(store, backtested("walk.py")) == world.record_plan(store, search) == []
    assert world.record_backtest(store, backtested("walk.py"), encodes=["C02"])
    assert "right,right,down,left" in store.query('predict "reach the goal"').rows[0]["steps"]


def test_a_slice_after_a_backtest_is_whole(store):
    world.record_backtest(store, backtested("glide.py"), encodes=["C02"])
    store.export("slice", select="claims where id = C02")
    with epistemic.open("slice") as part:
        assert part.check() == []


def trials(store):
    return [store.query(f"what would falsify {id}").rows[0].get("trials") or 0 for id in ("C01", "C02")]


def with_claims(name, ids):
    source = f"{world.load_program(name).source}\ndef claims_at_risk(at, action): return {ids}\n"
    return world.Program(name, source)


def test_only_a_claim_that_was_at_risk_gets_trials(store):
    world.record_backtest(store, backtested("glide.py"), encodes=["C01", "C02"])
    assert trials(store) == [0, 2] and ids(store, "which nodes verify C01") == []


def test_recording_again_corrects_the_trials_of_version_0_1_0(store):
    fields = {
        "finding_sha256": "0" * 64,
        "evidence_files": [{"path": "evidence/world/moves.jsonl", "sha256": "0" * 64}],
        "verdicts": [{"id": id, "verdict": "survived", "trials": 4} for id in ("C01", "C02")],
    }
    old = {"op": "log", "type": "experiment", "title": "Backtest", "result": "4 of 4", "fields": fields}
    store.record([old | {"verifies": ["C01", "C02"]}])
    assert trials(store) == [4, 4]
    world.record_backtest(store, backtested("glide.py"), encodes=["C01", "C02"])
    assert trials(store) == [0, 2]


def test_a_program_that_names_no_claims_credits_none(cli, rink):
    reply = cli("world", "backtest", "skid.py", "moves.jsonl", "--record", "--encodes", "C01,C02", "--json")
    assert [each["code"] for each in reply.json["diagnostics"]] == ["no-trials"]
    with epistemic.open("ara") as store:
        assert trials(store) == [0, 0]


def test_a_mismatch_counts_only_against_the_claims_named_for_it(store):
    walk = with_claims("walk.py", "['c1'] if action in ('left', 'right') else ['C02', 'C2']")
    result = world.backtest(walk, world.read_history("moves.jsonl"))
    world.record_backtest(store, result, encodes=["C01", "C02"])
    assert trials(store) == [2, 2] and store.query("what would falsify C01").rows[0]["counterexamples"] == 2
    assert [len(ids(store, f"which nodes contradict {id}")) for id in ("C01", "C02")] == [1, 0]
    assert [len(ids(store, f"which nodes verify {id}")) for id in ("C01", "C02")] == [0, 1]


def test_an_end_that_was_not_predicted_is_no_trial(rink, history):
    first = world.read_history("moves.jsonl").transitions[0]
    row = {"before": first.before, "action": first.action, "after": first.after}
    result = world.backtest(with_claims("walk.py", "['C01']"), history(row, row | {"over": True}))
    assert result.claims == [("C01", 1, 0)]


def test_a_commit_verifies_only_what_a_program_predicted_and_put_at_risk(store):
    glide, play = world.load_program("glide.py"), playthrough(store)
    play.commit(None, ["down"], reason="blind", tests=["C02"], probe=True)
    play.commit(glide, ["up"], reason="on floor", tests=["C02"])
    tested = play.commit(glide, ["right"], reason="on ice", tests=["C01", "C02"]).recorded
    assert (ids(store, "which nodes verify C01"), ids(store, "which nodes verify C02")) == ([], tested)


def test_a_plan_from_a_refuted_program_warns_and_is_not_recorded(store):
    search = world.plan(world.load_program("walk.py"), world.read_history("moves.jsonl"))
    assert [(each.code, each.line) for each in search.diagnostics] == [("backtest-failed", 3)]
    assert search.outcome == "found" and world.record_plan(store, search, encodes=["C01"]) == []


def test_the_brief_names_the_program_and_how_its_backtest_stands(store):
    def told():
        return store.brief().text.partition("## World program\n")[2].partition("\n")[0]

    assert told() == ""
    world.keep(store, world.load_program("skid.py"))
    assert told().startswith("src/world/skid.py (N02). Backtest it")
    play = playthrough(store)
    play.commit(world.load_program("skid.py"), ["right"] * 2, reason="far")
    assert "skid.py predicts 5 of 6 transitions of moves.jsonl, and first fails at line 6" in told()
    world.record_backtest(store, backtested("glide.py"), encodes=["C02"])
    assert told().startswith("src/world/glide.py predicts 6 of 6") and "since" not in told()
    play.commit(None, ["down"], reason="blind", probe=True)
    assert "More was played since" in told()


def test_a_recipe_has_a_readable_title_and_an_id_that_is_no_level(make_ara, history):
    ara = make_ara({"logic/solution/recipes.md": "# Recipes\n\n## R-L7 — Level 7 solved\n\nGo up.\n"})
    grid = [[0] * 64] * 64
    rows = history({"before": 0, "action": 1, "after": grid, "new_level": True})
    program = world.Program("p.py", "ACTIONS = [1]\ndef step(s, a): return 1\ndef is_goal(s): return s == 1")
    with epistemic.open(ara) as store:
        recipe = store.get(world.record_plan(store, world.plan(program, rows))[-1])
        assert (recipe.id, recipe.fields["start"]) == ("R01", "line 1 of history.jsonl")
        assert recipe.title == "Reach the goal on level 2 from line 1 of history.jsonl in 1 action"
        assert world.record_plan(store, world.plan(program, grid[1:]))[-1] == "R02"
        assert "[0" not in " ".join(row["title"] for row in [*store.query("nodes"), *store.query("recipes")])
