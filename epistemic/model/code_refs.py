"""The files under src/ that an entry's `Code ref` names."""

import re
from typing import Any

from epistemic.model.fields import as_text

_SOURCE_FILE = re.compile(r"(?<![\w.-])src/[\w./-]*\w")


def code_refs(fields: dict[str, Any]) -> list[str]:
    return _SOURCE_FILE.findall(as_text(fields.get("code_ref")) or "")
