"""The files of a new ARA: all that the official checklist asks for, with no entries in them."""

from datetime import date

from epistemic.export.markdown_text import escape
from epistemic.export.yaml_text import scalar
from epistemic.model.ara_files import File
from epistemic.model.kinds import CLAIMS, KINDS, STAGING, TREE
from epistemic.model.text import one_line

PAPER = "PAPER.md"
EVIDENCE_INDEX = "evidence/README.md"
EVIDENCE_INDEX_HEADER = "| File | Description |\n|---|---|\n"
LAYER_INDEX = """\
## Layer Index

- `logic/` holds what is believed now: the problem, claims, concepts and heuristics.
- `src/` holds the code, and the environment that it runs in.
- `trace/` holds the journey, and is only added to.
- `staging/` holds observations that await closure.
- `evidence/` holds the results that claims rest on.
"""
EMPTY_TREE = File(TREE, b"tree: []\n")


def required_files(title: str, year: int | None = None) -> list[File]:
    """The files that the official checklist wants every ARA to have."""
    texts = {
        PAPER: f"{front_matter(title, year)}\n# {escape(one_line(title))}\n\n{LAYER_INDEX}",
        KINDS["problem"].home: "# Problem\n",
        CLAIMS: "# Claims\n",
        KINDS["concept"].home: "# Concepts\n",
        KINDS["experiment"].home: "# Experiments\n",
        KINDS["related_work"].home: "# Related work\n",
        KINDS["constraint"].home: "# Constraints\n",
        "src/environment.md": "# Environment\n",
        EVIDENCE_INDEX: f"# Evidence\n\n{EVIDENCE_INDEX_HEADER}",
    }
    return [*(File(path, text.encode()) for path, text in texts.items()), EMPTY_TREE]


def blank_files(title: str) -> list[File]:
    """What `init` writes."""
    return [*required_files(title), File(STAGING, b"observations: []\n")]


def front_matter(title: str, year: int | None = None) -> str:
    return f"---\n{''.join(front_matter_lines(title, year).values())}---\n"


def front_matter_lines(title: str, year: int | None = None) -> dict[str, str]:
    """The text for each key that the checklist wants. The default year is this one."""
    title = one_line(title)
    needs_escapes = title.isprintable() and scalar(title).strip('"') != title
    written = f">-\n  {title}" if needs_escapes else scalar(title)
    values = {"title": written, "authors": "[]", "year": year or date.today().year}
    return {key: f"{key}: {value}\n" for key, value in values.items()}
