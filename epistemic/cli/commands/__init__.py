"""A module for each command. Its docstring is its help, `configure` adds its options, and `run` does it."""

from importlib import import_module
from types import ModuleType

GROUPS = {
    "Start": ("demo", "init", "setup", "completion"),
    "Ask": ("query", "repl", "brief", "stats", "serve", "ask"),
    "Write": ("log", "observe", "crystallize", "revise", "refute", "resolve", "record"),
    "Test": ("check", "measure", "validate", "run", "reproduce", "formalize", "world"),
    "Share": ("export", "import", "merge", "sync", "use", "update", "mcp", "hook"),
}
NAMES = tuple(name for names in GROUPS.values() for name in names)


def load(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}{'_' if name == 'import' else ''}")


def summary_of(command: ModuleType) -> str:
    return (command.__doc__ or "").partition("\n")[0]
