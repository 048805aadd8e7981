"""The packaged table of English word vectors: what several English encoders know of a word, in a few bytes.

python -m modeling_qde.default.word_vectors    # builds the table again
"""

from functools import partial

import torch
from safetensors.torch import save_file
from torch import Tensor
from transformers import AutoTokenizer

from ..files import atomic_file
from ..model.acceleration import mean_vectors
from ..model.lexical_features import english_words
from ..model.processing_qde import text_key
from ..pretrained.packaged.word_table import SIZE, SOURCES, TABLE, WORDS
from ..training.readers import leading_directions, to_int8, word_vectors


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
