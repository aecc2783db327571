"""What the harnesses start from.

A harness is a module with `seeds()`, `words()` for the dictionary, the `LONGEST` input in bytes, and
`checking(scratch)`, a context that gives the function which asserts its properties of any bytes.
"""

import re
from pathlib import Path

HARNESSES = ("queries", "clauses", "reading", "storing", "growth")
ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "epistemic/example/ara"


def found_in(files, pattern):
    texts = (file.read_text("utf-8") for file in sorted(ROOT.glob(files)))
    return [found.encode() for text in texts for found in re.findall(pattern, text, re.MULTILINE)]
