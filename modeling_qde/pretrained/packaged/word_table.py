"""The packaged table of English word vectors, and what it was made from."""

from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor
from transformers import AutoModel, T5EncoderModel

TABLE = Path(__file__).parent / "word_vectors.safetensors"
WORDS, SIZE = 36_000, 256
# Each encoder's class, and the weight of each layer that is used: those that a Gaussian process on part of
# KVL's training items found most relevant.
SOURCES: dict[str, tuple[Any, dict[int, float]]] = {
    "google/flan-t5-base": (T5EncoderModel, {12: 0.35}),
    "sentence-transformers/all-mpnet-base-v2": (AutoModel, {6: 0.28, 12: 0.11}),
    "google-bert/bert-base-uncased": (AutoModel, {4: 0.15}),
}


def read_word_vectors() -> dict[str, Tensor]:
    """The state of a `WordTable`."""
    return load_file(TABLE)
