"""Creates a new ARA in an empty folder."""

import os

from epistemic.export.destination import real_place, write_export
from epistemic.export.empty_ara import blank_files
from epistemic.importers.folder import is_ara, printable
from epistemic.model.diagnostics import EpistemicError


def start_ara(path: str, title: str | None) -> str:
    """Gives the folder's path. The default title is its name or, if that is `ara`, its parent's name."""
    folder = real_place(path)
    if os.path.isfile(folder) or folder.lower().endswith(".zip"):
        raise EpistemicError("dest-not-empty", f"{path} is not a folder.", "Name a new or empty one.")
    held = os.listdir(folder) if os.path.isdir(folder) else []
    if is_ara(held) and not all(name.startswith(".") for name in held):
        hint = f"Ask it with `epistemic brief --ara {path}`, or name a new folder."
        raise EpistemicError("dest-not-empty", f"{path} is an ARA already.", hint)
    if held:
        hint = f"Name a new or empty folder, such as {os.path.join(path, 'ara')}."
        raise EpistemicError("dest-not-empty", f"{path} is not empty.", hint)
    project, name = os.path.split(folder)
    title = title or (os.path.basename(project) if name == "ara" else name) or name
    write_export(blank_files(printable(title)), folder)
    return folder
