"""Seeded ARAs of any size, in the official dialect."""

import random
from datetime import date, timedelta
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


def generate(
    folder: Path,
    claims: int,
    *,
    nodes: int = 0,
    observations: int = 0,
    days: int = 0,
    after: int = 0,
    seed: int = 0,
    terse: bool = False,
) -> Generated:
    """Write an ARA. A claim rests on about three earlier ones, and one in a hundred closes a cycle.

    Ids are numbered from `after`, and a file that is there is added to. A `terse` claim has only a
    statement, a status and dependencies, so that a million fit in one file.
    """
    chance, claim = random.Random(seed), _terse_claim if terse else _claim
    claims, nodes, observations = (range(after + 1, after + 1 + n) for n in (claims, nodes, observations))
    premises, roots = _dependencies(chance, claims)
    parts = {
        "logic/claims.md": ["# Claims\n", *(claim(chance, n, premises[n], nodes) for n in claims)],
        "trace/exploration_tree.yaml": ["tree:\n", *(_node(chance, n, nodes) for n in nodes)],
        "staging/observations.yaml": [
            "observations:\n",
            *(_observation(chance, n, nodes) for n in observations),
        ],
    }
    for day in (date(2026, 1, 1) - timedelta(n) for n in range(days)):
        parts[f"trace/sessions/{day}_001.yaml"] = ["session:\n", _day(chance, day, claims)]
    for name, (opening, *texts) in parts.items():
        if texts:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("a", encoding="utf-8") as file:
                file.writelines(texts if file.tell() else [opening, *texts])
    return Generated(folder, {size: f"C{root:02}" for size, root in roots.items()})


def _dependencies(chance, claims):
    """A family's members rest only on one another and on its root, and nothing else rests on them."""
    free = list(claims)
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
    proof = f"N{chance.choice(nodes):02}" if nodes else "pending"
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


def _terse_claim(chance, number, premises, nodes):
    return f"""
## C{number:02}: {_words(chance, 6)}
- **Statement**: {_words(chance, 12)}.
- **Status**: {chance.choice(STATUSES)}
- **Dependencies**: [{", ".join(f"C{premise:02}" for premise in sorted(premises))}]
"""


def _node(chance, number, nodes):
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
    if number > nodes[0]:
        lines.append(f"also_depends_on: [N{chance.randrange(nodes[0], number):02}]")
    return f"  - id: N{number:02}\n" + "".join(f"    {line}\n" for line in lines)


def _observation(chance, number, nodes):
    return f"""\
  - id: O{number:02}
    timestamp: "2026-03-09T10:30"
    provenance: ai-suggested
    content: {_words(chance, 16)}.
    potential_type: claim
    bound_to: [{f"N{chance.choice(nodes):02}" if nodes else ""}]
    promoted: false
"""


def _day(chance, day, claims):
    revised = [f"C{number:02}" for number in chance.choices(claims, k=20)]
    revision = "field: Status, before: hypothesis, after: testing, signal: empirical-resolution"
    return "".join(
        [
            f'  id: "{day}_001"\n  date: "{day}"\n  summary: {_words(chance, 12)}.\nclaims_touched:\n',
            *(f"  - {{id: {id}, action: advanced, turn: 1}}\n" for id in revised),
            "logic_revisions:\n",
            *(f"  - {{turn: 1, entry: {id}, {revision}}}\n" for id in revised),
        ]
    )
