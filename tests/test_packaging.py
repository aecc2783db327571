"""What the source folders hold is what a wheel will hold."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
SETUP = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]
FILES = [
    path
    for folder in ("epistemic", "query", "importers", "agent")
    for path in (ROOT / folder).rglob("*")
    if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
]


def package_of(folder):
    name = ".".join(folder.relative_to(ROOT).parts)
    return name if name.split(".")[0] == "epistemic" else f"epistemic.{name}"


PACKAGES = {package_of(path.parent): path.parent for path in FILES if path.suffix == ".py"}


def test_every_package_is_listed():
    assert SETUP["packages"] == sorted(PACKAGES)


def test_every_root_folder_is_mapped_under_the_one_import_name():
    roots = {name: folder.name for name, folder in PACKAGES.items() if folder.parent == ROOT}
    assert SETUP["package-dir"] == roots


def test_every_data_file_ships():
    shipped = {
        path
        for package, patterns in SETUP["package-data"].items()
        for pattern in patterns
        for path in PACKAGES[package].glob(pattern)
    }
    assert [path for path in FILES if path.suffix != ".py" and path not in shipped] == []
