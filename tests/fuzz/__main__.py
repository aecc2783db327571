"""Fuzzes one harness with atheris: `python -m tests.fuzz NAME [libFuzzer flags]`.

The corpus grows in build/fuzz/NAME/, and the input that breaks a property is saved beside it.
Name that file in place of the flags to run it again.
"""

import os
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from tests.fuzz.corpus import HARNESSES

MOST_SECONDS = 2  # of CPU, for one input


def flags_for(harness, folder):
    """Writes its seeds and its dictionary where libFuzzer looks for them."""
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(harness.seeds()):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in harness.words())
    (folder / "words").write_text("".join(f'"{word}"\n' for word in escaped if word))
    return [f"-dict={folder}/words", f"-artifact_prefix={folder}/", f"-max_len={harness.LONGEST}"]


def quickly(check):
    def timed(data):
        start = time.process_time()
        check(data)
        assert time.process_time() - start < MOST_SECONDS, "this input is slow"

    return timed


def main():
    name, *given = sys.argv[1:] or [None]
    if name not in HARNESSES:
        sys.exit(f"{__doc__}\nNAME is one of {', '.join(HARNESSES)}.")
    import atheris

    folder = Path("build/fuzz") / name
    with tempfile.TemporaryDirectory() as scratch, atheris.instrument_imports(include=["epistemic"]):
        os.environ.update(XDG_CACHE_HOME=scratch, EPISTEMIC_SEMANTIC="off")
        harness = import_module(f"tests.fuzz.{name}")
        with harness.checking(Path(scratch)) as check:
            for seed in harness.seeds():  # loads what is loaded lazily, which is no input's cost
                check(seed)
            corpus = [] if any(not flag.startswith("-") for flag in given) else [str(folder / "corpus")]
            atheris.Setup([sys.argv[0], *flags_for(harness, folder), *given, *corpus], quickly(check))
            atheris.Fuzz()


if __name__ == "__main__":
    main()
