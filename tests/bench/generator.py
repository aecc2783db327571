"""Seeded ARAs of any size, in the official dialect."""

import random
from pathlib import Path
from typing import NamedTuple

VOCABULARY = (
    "attention batch budget cache clipping context decay depth divergence dropout embedding entropy epoch "
    "gradient horizon kernel latency layer logit loss margin momentum noise norm optimizer policy precision "
    "probe residual reward router sampling schedule seed sparsity token variance warmup weight width"
)
WORDS = VOCABULARY.split()
STATUSES = ("supported",) * 6 + ("hypothesis", "testing", "weakened", "refuted")
FAMILIES = (50, 2000)


class Generated(NamedTuple):
    folder: Path
    with_dependents: dict[int, str]
    """For each size in FAMILIES that there is room for, a claim with exactly that many dependents."""


def generate(folder: Path, claims: int, *, nodes: int = 0, observations: int = 0, seed: int = 0) -> Generated:
    """Write an ARA. A claim rests on about three earlier ones, and one in a hundred closes a cycle."""
    chance = random.Random(seed)
    premises, roots = _dependencies(chance, claims)
    parts = {
        "logic/claims.md": ["# Claims\n", *(_claim(chance, n, premises[n], nodes) for n in sorted(premises))],
        "trace/exploration_tree.yaml": ["tree:\n", *(_node(chance, n) for n in range(1, nodes + 1))],
        "staging/observations.yaml": [
            "observations:\n",
            *(_observation(chance, n, nodes) for n in range(1, observations + 1)),
        ],
    }
    for name, texts in parts.items():
        if len(texts) > 1:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text("".join(texts), encoding="utf-8")
    return Generated(folder, {size: f"C{root:02}" for size, root in roots.items()})


def _dependencies(chance, claims):
    """A family's members rest only on one another and on its root, and nothing else rests on them."""
    free = list(range(1, claims + 1))
    chance.shuffle(free)
    groups, roots = [], {}
    for size in FAMILIES:
        if len(free) > size:
            groups.append(sorted(free[: size + 1]))
            roots[size], free = groups[-1][0], free[size + 1 :]
    premises = {}
    for group in (*groups, sorted(free)):
        for place, claim in enumerate(group):
            premises[claim] = {group[chance.randrange(place)] for _ in range(3 if place else 0)}
            if place % 100 == 10:
                premises[max(premises[claim])].add(claim)
    return premises, roots


def _words(chance, count):
    return " ".join(chance.choices(WORDS, k=count)).capitalize()


def _claim(chance, number, premises, nodes):
    proof = f"N{chance.randint(1, nodes):02}" if nodes else "pending"
    return f"""
## C{number:02}: {_words(chance, 6)}
- **Statement**: {_words(chance, 16)}.
- **Conditions**: {_words(chance, 6)}.
- **Status**: {chance.choice(STATUSES)}
- **Provenance**: ai-executed
- **Falsification**: {_words(chance, 10)}.
- **Proof**: [{proof}]
- **Dependencies**: [{", ".join(f"C{premise:02}" for premise in sorted(premises))}]
- **Tags**: {", ".join(chance.sample(WORDS, 2))}
"""


def _node(chance, number):
    kind = chance.choice(("experiment", "experiment", "dead_end", "decision"))
    fields = {
        "experiment": ["result"],
        "dead_end": ["hypothesis", "failure_mode", "lesson"],
        "decision": ["choice"],
    }
    lines = [
        f"type: {kind}",
        f"title: {_words(chance, 5)}",
        "provenance: ai-executed",
        'timestamp: "2026-03-09T10:30"',
        *(f"{field}: {_words(chance, 12)}." for field in fields[kind]),
    ]
    if number > 1:
        lines.append(f"also_depends_on: [N{chance.randrange(1, number):02}]")
    return f"  - id: N{number:02}\n" + "".join(f"    {line}\n" for line in lines)


def _observation(chance, number, nodes):
    return f"""\
  - id: O{number:02}
    timestamp: "2026-03-09T10:30"
    provenance: ai-suggested
    content: {_words(chance, 16)}.
    potential_type: claim
    bound_to: [{f"N{chance.randint(1, nodes):02}" if nodes else ""}]
    promoted: false
"""
