"""An ARA with nothing in it yet."""

from epistemic.export.markdown_text import escape
from epistemic.model.ara_files import File
from epistemic.model.vocabulary import CLAIMS, KINDS, STAGING, TREE

_PAPER = """\
# {title}

- `logic/` holds what is believed now: the problem, claims, concepts and heuristics.
- `trace/` holds the journey, and is only added to.
- `staging/` holds observations that await closure.
- `evidence/` holds the results that claims rest on.
"""


def blank_files(title: str) -> list[File]:
    texts = {
        "PAPER.md": _PAPER.format(title=escape(" ".join(title.split()))),
        "logic/problem.md": "# Problem\n",
        CLAIMS: "# Claims\n",
        KINDS["concept"].home: "# Concepts\n",
        KINDS["heuristic"].home: "# Heuristics\n",
        TREE: "tree:\n",
        STAGING: "observations:\n",
        "evidence/README.md": "# Evidence\n",
    }
    return [File(path, text.encode()) for path, text in texts.items()]
