"""Where disposable files go."""

import os


def cache_folder() -> str:
    """The user's cache folder for this program. It may not exist yet."""
    base = os.environ.get("XDG_CACHE_HOME") or os.path.join(os.path.expanduser("~"), ".cache")
    return os.path.join(base, "epistemic")
