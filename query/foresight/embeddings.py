"""Search by meaning, with the `semantic` extra: all-MiniLM-L6-v2, run through ONNX."""

import hashlib
import os
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

from epistemic.model.text import one_line, shortened
from epistemic.store.vector_cache import cache_vectors, cached_vectors

SWITCH = "EPISTEMIC_SEMANTIC"
"""`off`, or a folder that holds the model's files. Unset, the model is fetched when it is first needed."""

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")
_OFF = ("off", "0", "false", "no")

Embed = Callable[[str], Any]


class NoModelError(Exception):
    """Its text says why."""

    @property
    def note(self) -> str:
        return f"Searched by words alone, since the model could not be loaded: {self}"


def is_enabled() -> bool:
    return os.environ.get(SWITCH, "").lower() not in _OFF and all(map(find_spec, _LIBRARIES))


def similarities(question: str, texts: Sequence[str]) -> list[float]:
    """The cosine between the question and each text."""
    import numpy

    folder = os.environ.get(SWITCH, "")
    folder = "" if folder.lower() in ("on", "1", "true", "yes") else folder
    embed = _model(folder)
    if isinstance(embed, str):
        raise NoModelError(embed)
    keys = {
        text: hashlib.sha256(f"{folder or _FILES}\n{text}".encode(errors="replace")).digest()
        for text in texts
    }
    vectors = cached_vectors(list(keys.values()))
    new = {key: embed(text).tobytes() for text, key in keys.items() if key not in vectors}
    cache_vectors(new)
    vectors |= new
    asked = embed(question.encode(errors="replace").decode())
    return [float(numpy.frombuffer(vectors[keys[text]], numpy.float32) @ asked) for text in texts]


@cache
def _model(folder: str) -> Embed | str:
    """Or why there is none, so that a long-lived process waits for an unreachable hub only once."""
    try:
        return _load(*(os.path.join(folder, name) if folder else _fetched(name) for name in _FILES))
    except Exception as error:  # the three libraries share no narrower class
        return shortened(one_line(str(error)), 160, at_word=True) or type(error).__name__


def _fetched(name: str) -> str:
    """The hub's own cache comes first, so only the first use needs a network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    held = try_to_load_from_cache(_REPOSITORY, name)
    return held if isinstance(held, str) else str(hf_hub_download(_REPOSITORY, name))


def _load(tokenizer_path: str, model_path: str) -> Embed:
    import numpy
    import onnxruntime
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(tokenizer_path).compile()  # its file cuts texts at 128 tokens
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # ruinous on a busy machine
    session = onnxruntime.InferenceSession(model_path, options, providers=["CPUExecutionProvider"])

    def embed(text: str) -> Any:
        """One at a time: in a quantized model, a text's vector would depend on the rest of its batch."""
        ids = numpy.array([tokenizer.encode(text, padding=None).ids], numpy.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": numpy.ones_like(ids),
            "token_type_ids": numpy.zeros_like(ids),
        }
        pooled = session.run(None, inputs)[0][0].mean(axis=0)
        return (pooled / numpy.linalg.norm(pooled)).astype(numpy.float32)

    return embed
