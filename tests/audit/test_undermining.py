"""All falls spread in one search. Each belief must get the cause that a search from each root alone gives."""

import random

import pytest

import epistemic
from epistemic.audit import reliance_graph
from epistemic.audit.undermining import fallen_premises

SIZE = 14


def random_claims(chance):
    """By number: whether it is refuted, its premises, and those that it has acknowledged."""
    numbers, refuted = range(1, SIZE + 1), chance.choice([0.1, 0.3, 0.5])
    return {
        n: (
            chance.random() < refuted,
            chance.sample(numbers, chance.choice([0, 1, 1, 2, 3])),
            chance.sample(numbers, 3) if chance.random() < 0.1 else [],
        )
        for n in numbers
    }


def written(claims):
    def listed(numbers):
        return ", ".join(f"C{n}" for n in numbers)

    return "".join(
        f"## C{n}: Claim\n- **Status**: {'refuted' if refuted else 'supported'}\n"
        f"- **Dependencies**: [{listed(premises)}]\n- **Acknowledged**: [{listed(excused)}]\n"
        for n, (refuted, premises, excused) in claims.items()
    )


def chains_from(root, claims):
    """The first of the shortest chains from the root to each claim."""
    chains, pending = {}, [(root,)]
    for chain in pending:
        for n, (_, premises, excused) in claims.items():
            is_new = n != root and n not in chains
            if is_new and chain[-1] in premises and not {root, chain[-1]} & set(excused):
                chains[n] = (*chain, n)
                pending.append(chains[n])
    return chains


def expected(claims):
    roots = [n for n, (refuted, _, _) in claims.items() if refuted]
    chains = [chain for root in roots for chain in chains_from(root, claims).values()]
    best = {chain[-1]: chain for chain in sorted(chains, key=lambda c: (len(c), c), reverse=True)}
    return {f"C{n}": (f"C{chain[0]}", f"C{chain[-2]}", len(chain) - 1) for n, chain in best.items()}


@pytest.mark.slow
@pytest.mark.parametrize("worth_a_scan", [0, 5, 1000], ids=["by-levels", "both", "in-one-pass"])
def test_each_belief_gets_its_nearest_cause(store_url, make_ara, monkeypatch, worth_a_scan):
    monkeypatch.setattr(reliance_graph, "_WORTH_A_SCAN", worth_a_scan)
    with epistemic.open(store_url, create=True) as store:
        for seed in range(25):
            claims = random_claims(random.Random(seed + worth_a_scan * 100))
            store.import_ara(make_ara({"logic/claims.md": written(claims)}), name=f"a{seed}")
            with store.workspace.reading() as whole:
                view = whole.within(f"a{seed}")
                ids = {head.serial: head.id for head in view.heads_where()}
                found = fallen_premises(view)
                causes = {ids[n]: (cause.root.id, cause.via_id, cause.depth) for n, cause in found.items()}
                assert causes == expected(claims)
                few = list(ids)[-3:]
                assert fallen_premises(view, few) == {n: found[n] for n in few if n in found}
