"""The packaged table of English word vectors: what several English encoders know of a word, in a few bytes.

python -m modeling_qde.default.word_vectors    # builds the table again
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import AutoModel, AutoTokenizer, T5EncoderModel

from ..acceleration import fast_inference
from ..batching import mean_vectors
from ..files import atomic_file
from ..lexicon import english_words
from ..processing_qde import text_key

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


def word_vectors(
    read: Callable[[Tensor, Tensor], Tensor],
    encoder: Any,
    tokenizer: Any,
    words: Sequence[str],
    precision: str,
) -> Tensor:
    """`read(ids, mask)` for each word."""
    tokens = tokenizer(list(words), padding=True, return_tensors="pt").to(encoder.device)
    with fast_inference([encoder], precision, tokens["input_ids"].shape[1]):
        return read(tokens["input_ids"], tokens["attention_mask"]).cpu()


def leading_directions(vectors: Tensor, count: int) -> Tensor:
    """The first principal axes, as columns."""
    return torch.linalg.eigh(vectors.T.cov()).eigenvectors.flip(1)[:, :count]


def to_int8(values: Tensor) -> Tensor:
    return (values * (127 / values.abs().max())).round().to(torch.int8)


def _weighted_layers(name: str, words: list[str]) -> Tensor:
    kind, weights = SOURCES[name]
    encoder = kind.from_pretrained(name)

    def layers(ids: Tensor, mask: Tensor) -> Tensor:
        states = encoder(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
        return torch.cat([states[layer] for layer in weights], -1)

    vectors = word_vectors(
        partial(mean_vectors, layers), encoder, AutoTokenizer.from_pretrained(name), words, "auto"
    )
    vectors = vectors.unflatten(1, (len(weights), -1))
    standardised = (vectors - vectors.mean(0)) / (vectors.std(0) + 1e-4)
    return (standardised * torch.tensor(list(weights.values()))[:, None]).flatten(1)


def build() -> None:
    words = sorted(english_words(WORDS), key=text_key)
    joined = torch.cat([_weighted_layers(name, words) for name in SOURCES], 1)
    state = {
        "keys": torch.tensor([text_key(word) for word in words]),
        "vectors": to_int8(joined @ leading_directions(joined, SIZE)).contiguous(),
    }
    with atomic_file(TABLE) as path:
        save_file(state, path)


if __name__ == "__main__":
    build()
