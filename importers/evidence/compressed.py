"""Unpacks a compressed file, so that it can be read as the file that it holds."""

import bz2
import gzip
import lzma
import sys
import zlib

from epistemic.model.diagnostics import EpistemicError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_UNPACKED_BYTES = 4 << 30
_OPENERS = {"gzip": gzip.open, "zstd": zstd.open, "bzip2": bz2.open, "xz": lzma.open}
_BLOCK_BYTES = 1 << 20


def unpack(file: str, path: str, compression: str, destination: str) -> None:
    try:
        with _OPENERS[compression](path, "rb") as packed, open(destination, "wb") as out:  # type: ignore[operator]
            while block := packed.read(_BLOCK_BYTES):
                if out.tell() + len(block) > MAX_UNPACKED_BYTES:
                    message = f"a compressed file may hold up to {MAX_UNPACKED_BYTES >> 30} GB."
                    raise EpistemicError("too-large", message, "Unpack it first.", file=file)
                out.write(block)
    except EOFError:
        hint = "If it is still being written, wait for the run to close it."
        raise EpistemicError("cut-off", "this compressed file is cut off.", hint, file=file) from None
    except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        raise EpistemicError("unreadable-evidence", f"this can't be unpacked ({error}).", file=file) from None
