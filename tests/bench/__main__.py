"""Runs the benchmarks: `python -m tests.bench [NAME…]`. Exits 1 if a target is missed.

A benchmark is any module in this folder with `def run(scratch: Path) -> Iterator[Figure]`.
"""

import argparse
import os
import pkgutil
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path


def benchmarks():
    names = (module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]))
    modules = {
        name: import_module(f"tests.bench.{name}") for name in names if not name.startswith(("_", "test_"))
    }
    return {name: module for name, module in modules.items() if hasattr(module, "run")}


def main():
    found = benchmarks()
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(found))
    names = parser.parse_args().names or list(found)
    if unknown := set(names) - set(found):
        parser.error(f"there is no {', '.join(sorted(unknown))}; choose from {', '.join(found)}")
    print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores\n")
    print("| What | Ours | Peer | Ratio | Target | Met |\n|---|---|---|---|---|---|", flush=True)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode, as its peers do
    all_met = True
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["XDG_CACHE_HOME"] = os.path.join(scratch, "cache")
            for what, ours, peer, ratio, target, met in found[name].run(Path(scratch)):
                all_met &= met
                print(
                    f"| {what} | {ours} | {peer} | {ratio:.3g} | {target} | {'yes' if met else 'NO'} |",
                    flush=True,
                )
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
