"""A small, made-up piece of research: `ara/`, and newer runs that it has not met yet; and a toy `world/`."""

import os

from epistemic.model.diagnostics import EpistemicError

FOLDER = os.path.dirname(__file__)


def copy_example(dest: str | os.PathLike[str]) -> None:
    """Copy the example into a new or empty folder. The copy is writable even if the package is not."""
    from pathlib import Path

    target = Path(dest)
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise EpistemicError("not-empty", f"{dest} is already in use.", "Name a new or empty folder.")
    for source in Path(FOLDER).rglob("*"):
        if source.is_file() and source.name != "__init__.py" and source.suffix != ".pyc":
            copy = target / source.relative_to(FOLDER)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(source.read_bytes())
