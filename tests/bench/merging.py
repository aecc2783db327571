"""How the cost of a merge grows with the ARA."""

import gc
import re
import time
from collections.abc import Iterator
from pathlib import Path

from epistemic.merge.ara_merge import Incoming, three_way
from epistemic.merge.ara_version import AraVersion
from epistemic.model.ara_files import File
from tests.bench.figures import Figure, at_most
from tests.bench.generator import generate

SMALL, LARGE = 10_000, 100_000


def run(scratch: Path) -> Iterator[Figure]:
    small, large = (processor_time(merge_of(scratch / str(size), size)) for size in (SMALL, LARGE))
    yield at_most(15, f"Merging {LARGE:,} entries, beside {SMALL:,}: processor time", large, small)


def processor_time(job):
    gc.disable()  # as the command does
    try:
        start = time.process_time()
        job()
        return time.process_time() - start
    finally:
        gc.enable()


def merge_of(folder, size):
    """Each side revises a field of one claim in ten, and adds 5% more entries, all under colliding ids."""
    claims, nodes = size * 4 // 5, size // 5
    generate(folder, claims, nodes=nodes)
    base = {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*.*")}

    def side(who, label):
        def revised(match):
            return (
                match[0].replace(f"{label}**: ", f"{label}**: {who} ") if match[1].endswith("0") else match[0]
            )

        text = re.sub(r"## (C\d+):(?:.+\n)+", revised, base["logic/claims.md"])
        for n in range(claims + 1, claims * 21 // 20 + 1):
            text += (
                f"\n## C{n}: {who} {n}\n- **Statement**: {who} said {n}.\n- **Dependencies**: [C{n - 1}]\n"
            )
        tree = base["trace/exploration_tree.yaml"]
        for n in range(nodes + 1, nodes * 21 // 20 + 1):
            tree += f"  - id: N{n}\n    type: question\n    title: {who} asked about C{claims + 1}, {n}\n"
        return {"logic/claims.md": text, "trace/exploration_tree.yaml": tree}

    sides = (base, side("Ours", "Statement"), side("Theirs", "Conditions"))
    files = [[File(path, text.encode()) for path, text in texts.items()] for texts in sides]

    def merge():
        base, ours, theirs = map(AraVersion, files)
        merged = three_way(base, ours, Incoming(theirs, "theirs", "theirs"))
        assert (len(merged.renumbered), merged.conflicts) == (size // 20, [])

    return merge
