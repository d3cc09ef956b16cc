"""Word vectors: GloVe and word2vec text, and the word pieces of a Hugging Face model."""

import os
from array import array
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._extras import optional
from ._numbers import is_number
from ._source import opened

# What the table of word pieces is called in BERT, GPT-2, T5, Llama and static models.
_TABLES = ("word_embeddings.weight", "wte.weight", "shared.weight", "embed_tokens.weight")
_TABLES_ALONE = ("embeddings", "embedding.weight")


def read_vectors(path: str | os.PathLike[str]) -> tuple[list[Any], NDArray[Any]]:
    """A line per word: itself and its numbers. word2vec's first line has their count and length."""
    words, numbers, width, declared = [], array("f"), 0, None
    with opened(path, None) as source, np.errstate(over="ignore"):
        for number, line in source.lines():
            # Not split(), since a word may hold a no-break space.
            if not (cells := list(filter(None, line.rstrip("\n").replace("\t", " ").split(" ")))):
                continue
            if not width and len(cells) == 2 and all(map(str.isdecimal, cells)):
                declared, width = map(int, cells)
                continue
            width = width or len(cells) - 1
            if not 0 < width < len(cells) or (
                len(cells) > width + 1 and is_number(cells[-width - 1])
            ):
                cut = "; is the file cut short?" * (not line.endswith("\n"))
                raise source.error(
                    number,
                    f"expected {width or 'some'} numbers after {cells[0][:30]!r}, not "
                    f"{len(cells) - 1}{cut}",
                )
            try:
                row = np.fromiter(map(float, cells[-width:]), np.float32, width)
            except ValueError as error:
                raise source.error(number, f"expected a word and its numbers: {error}") from None
            if not np.isfinite(row).all():
                raise source.error(number, f"the vector of {cells[0][:30]!r} holds NaN or infinity")
            words.append(" ".join(cells[:-width]))
            numbers.frombytes(row.tobytes())
        if not words or declared not in (None, len(words)):
            has = "" if declared is None else f" declares {declared:,} vectors, but"
            raise source.error(
                None, f"the file{has} holds {len(words):,} vectors; is it cut short?"
            )
    return words, np.frombuffer(numbers, np.float32).reshape(len(words), width)


def pretrained_pieces(name: str | os.PathLike[str]) -> tuple[str, NDArray[Any]]:
    """A model's tokenizer, as JSON, and its row for each word piece."""
    optional("tokenizers", "pretrained")
    safetensors, hub = (optional(part, "pretrained") for part in ("safetensors", "huggingface_hub"))

    def file(own: str) -> Path:
        if os.path.isdir(name):
            return Path(name, own)
        try:
            return Path(hub.hf_hub_download(os.fspath(name), own))
        except Exception as error:  # its errors have no common base
            reason = str(error).strip().partition("\n")[0]
            raise OSError(f"cannot get {own} of the model {os.fspath(name)!r}: {reason}") from None

    tokenizer = file("tokenizer.json").read_text("utf-8")
    with safetensors.safe_open(file("model.safetensors"), "numpy") as tensors:
        for key in list(tensors.keys()):
            if key.endswith(_TABLES) or key in _TABLES_ALONE:
                return tokenizer, tensors.get_tensor(key)
    raise ValueError(
        f"the model {os.fspath(name)!r} has no table of word pieces that is known here"
    )
