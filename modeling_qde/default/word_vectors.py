"""The packaged table of English word vectors: what several English encoders know of a word, in a few bytes.

python -m modeling_qde.default.word_vectors    # builds the table again
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import AutoModel, AutoTokenizer, T5EncoderModel

from ..acceleration import fast_inference
from ..batching import in_order, like_length_batches
from ..files import atomic_file
from ..lexicon import english_words
from ..pooling import masked_mean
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
    tokens = tokenizer(list(words))["input_ids"]
    lengths, vectors = [len(ids) for ids in tokens], []
    batches = list(like_length_batches(lengths, encoder.device))
    with fast_inference([encoder], precision, max(lengths)):
        for rows in batches:
            batch = tokenizer.pad({"input_ids": [tokens[row] for row in rows]}, return_tensors="pt")
            vectors.append(
                read(*(batch[n].to(encoder.device) for n in ("input_ids", "attention_mask"))).cpu()
            )
    return in_order(vectors, batches).float()


def leading_directions(vectors: Tensor, count: int) -> Tensor:
    """The first principal axes, as columns."""
    return torch.linalg.eigh(vectors.T.cov()).eigenvectors.flip(1)[:, :count]


def to_int8(values: Tensor) -> Tensor:
    return (values * (127 / values.abs().max())).round().to(torch.int8)


def _weighted_layers(name: str, words: list[str]) -> Tensor:
    kind, weights = SOURCES[name]
    encoder = kind.from_pretrained(name)

    def read(ids: Tensor, mask: Tensor) -> Tensor:
        states = encoder(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
        return torch.stack([masked_mean(states[layer].float(), mask) for layer in weights], 1)

    vectors = word_vectors(read, encoder, AutoTokenizer.from_pretrained(name), words, "auto")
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
