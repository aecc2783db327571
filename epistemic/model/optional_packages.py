"""The error for a feature whose optional packages are not installed."""

import re
import sys

from epistemic.model.diagnostics import EpistemicError


def missing_extra(extra: str, message: str, advice: str = "") -> EpistemicError:
    """The hint installs the extra's own packages, which works however epistemic itself was installed."""
    from importlib.metadata import requires

    declared = (line.partition(";") for line in requires("epistemic-store") or ())
    packages = [name.strip() for name, _, marker in declared if re.search(f"extra == .{extra}.", marker)]
    quoted = " ".join(f'"{package}"' for package in packages or [f".[{extra}]"])
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return EpistemicError(
        "missing-extra", message, f"{advice} Run: {python} -m pip install {quoted}".lstrip()
    )
