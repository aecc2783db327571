"""In a store, an ARA's name links to it with no pin."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

import epistemic
from tests.upstream.conftest import claim, refusal


@pytest.fixture
def opened(store_url):
    with ExitStack() as stack:
        yield lambda name=None: stack.enter_context(epistemic.open(store_url, name=name, create=True))


def rows(store, query):
    return [f"{row['ara']}:{row['id']}" for row in store.query(query).rows]


@pytest.mark.parametrize("step", [1, -1])
def test_a_refutation_travels_whichever_was_imported_first(opened, lab, theirs, step):
    for each in (theirs, lab("ours", claim(1, "theirs:C02"), claim(2, "nobody:C01")))[::step]:
        opened().import_ara(each)
    everything, ours, their = opened(), opened("ours"), opened("theirs")
    falling = ["theirs:C02", "ours:C01"]
    assert (
        rows(their, "what if C01 is refuted") == rows(everything, "what if theirs:C01 is refuted") == falling
    )
    assert rows(ours, "what does C01 depend on") == ["theirs:C02", "theirs:C01"]
    their.refute("C01", because="N01", signal="user-directive")
    assert rows(ours, "undermined claims") == ["ours:C01"] and rows(their, "undermined claims") == [
        "theirs:C02"
    ]
    assert sorted(rows(everything, "undermined claims")) == sorted(falling)
    assert [found.code for found in ours.check()] == ["refuted-premise", "dangling-ref"]
    assert "theirs:C01 is refuted" in ours.brief().text
    assert rows(ours, 'has "finding 1 holds" been tried')[0].startswith("theirs:")
    assert ours.query("show theirs:C03").rows[0]["line"] == their.query("show C03").rows[0]["line"]


def test_links_follow_entries_that_come_and_go(opened, lab, theirs):
    store = opened()
    store.import_ara(theirs)
    store.import_ara(lab("ours", claim(1, "theirs:C03, theirs:C04")))
    theirs.edit("## C03", "## C04")
    assert rows(store, "what does ours:C01 depend on") == ["theirs:C03"]
    store.import_ara(theirs, replace=True)
    assert rows(store, "what does ours:C01 depend on") == ["theirs:C04"]


def test_a_write_names_another_ara_and_never_changes_it(opened, lab, theirs):
    opened().import_ara(theirs)
    opened().import_ara(lab("ours", claim(1)))
    ours, their = opened("ours"), opened("theirs")
    ours.revise("C01", {"depends_on": ["theirs:C02"]}, signal="dependency-change", because="theirs:N01")
    assert refusal(ours.refute, "theirs:C01", because="N01").code == "read-only"
    assert (
        refusal(their.revise, "C01", {"depends_on": ["ours:C01"]}, signal="user-directive").code
        == "dependency-cycle"
    )
    ours.record([{"op": "contradict", "id": "theirs:C01", "because": "N01"}])
    assert ours.query("show theirs:C01").rows[0]["standing"] == "contested"
    assert "standing" not in their.query("show C01").rows[0] and their.check() == []


def test_a_pin_outranks_the_live_ara_of_its_name(opened, ours, theirs):
    theirs.refute("C01")
    opened().import_ara(theirs, name="lab")
    opened().import_ara(ours)
    assert rows(opened("ours"), "undermined claims") == []
    assert opened("ours").get("lab:C01").status == "supported" and opened().get("lab:C01").status == "refuted"
    assert opened().query("count claims by ara").rows == [
        {"ara": "lab", "count": 3},
        {"ara": "ours", "count": 3},
    ]


def test_a_cycle_through_two_aras_is_found_from_both(opened, lab):
    opened().import_ara(lab("one", claim(1, "two:C01")))
    opened().import_ara(lab("two", claim(1, "one:C01")))
    assert opened("one").query("cycles").rows[0]["ids"] == ["C01", "two:C01"]
    assert opened("two").query("cycles").rows[0]["ids"] == ["C01", "one:C01"]


def test_writers_of_linked_aras_lose_no_link(opened, lab, theirs):
    opened().import_ara(theirs)
    opened().import_ara(lab("ours", claim(1, "theirs:C02")))

    def revise(store, id):
        for turn in range(5):
            store.revise(id, {"tags": [f"t{turn}"]}, signal="user-directive")

    with ThreadPoolExecutor() as pool:
        list(pool.map(revise, (opened("ours"), opened("theirs")), ("C01", "C02")))
    assert rows(opened("ours"), "what does C01 depend on") == ["theirs:C02", "theirs:C01"]


@pytest.mark.parametrize("seed", [1, 2])
def test_a_graph_that_is_spread_over_aras_answers_as_it_does_in_one(opened, lab, seed):
    draw, numbers = random.Random(seed), range(1, 21)
    home = {n: f"lab{n % 10}" for n in numbers}  # more ARAs than a statement lists one by one
    premises = {n: draw.sample(numbers, draw.randint(0, 2)) for n in numbers}
    fallen = draw.sample(sorted({premise for n in numbers for premise in premises[n]}), 2)
    status = {n: "refuted" if n in fallen else "supported" for n in numbers}
    one = lab("one", *(claim(n, ", ".join(f"C{p:02}" for p in premises[n]), status[n]) for n in numbers))
    field = opened()
    for name in sorted(set(home.values())):
        listed = {n: ", ".join(f"{home[p]}:C{p:02}" for p in premises[n]) for n in numbers if home[n] == name}
        field.import_ara(lab(name, *(claim(n, listed[n], status[n]) for n in listed)))
    undermined = one.ask("undermined claims")
    assert undermined and sorted(field.query("undermined claims").ids) == undermined
    assert opened("lab1").query("undermined claims").ids == [id for id in undermined if id.endswith("1")]
    for n in numbers[::4]:
        for query in ("what if {} is refuted", "what does {} depend on", "what depends on {}"):
            spread = field.query(query.format(f"{home[n]}:C{n:02}")).rows
            whole = one.store.query(query.format(f"C{n:02}")).rows
            assert sorted((r["id"], r["depth"]) for r in spread) == sorted(
                (r["id"], r["depth"]) for r in whole
            )
