"""The packaged table of English word vectors, which gives a small model what several encoders know of a word."""

from pathlib import Path

import torch
from safetensors.torch import load_file

TABLE = Path(__file__).parent / "word_vectors.safetensors"


def read_word_vectors() -> dict[str, torch.Tensor]:
    """The state of a `WordTable`."""
    return load_file(TABLE)
