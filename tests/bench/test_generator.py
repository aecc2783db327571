import epistemic
from tests.bench.generator import generate


def test_a_generated_ara_is_what_it_says(tmp_path):
    ara = generate(tmp_path / "ara", 300, nodes=20, observations=5)
    with epistemic.open(ara.folder) as store:
        counts = [store.query(f"how many {kind}")[0]["count"] for kind in ("claims", "nodes", "observations")]
        dependents = store.query(f"which claims depend on {ara.with_dependents[50]}")
        assert store.query("cycles").rows
    assert counts == [300, 20, 5]
    assert (len(dependents), dependents.diagnostics) == (50, [])


def test_the_seed_decides_the_text(tmp_path):
    one, again, other = (
        (generate(tmp_path / name, 30, seed=seed).folder / "logic/claims.md").read_bytes()
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert one == again != other
