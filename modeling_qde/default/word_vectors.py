"""Builds the packaged table of English words: a language model's vector of each, and facts from word lists.

It needs Debian's packages wordnet-base, wordnet-sense-index, wamerican-large and wbritish-large.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor

from ..files import atomic_file
from ..model.input_sources import text_key
from ..model.word_features import usage
from ..pretrained.packaged import TABLE, WORDS
from ..training.readers import leading_directions, to_int8
from .dictionary import choose_words, sense_facts
from .language_model import LAYERS, word_states

SIZE, STATE_SIZE = 224, 160
AXIS_WORDS = 12_000  # the axes follow the commonest words, since items are mostly about those
# For each layer, the weights of its states at the word and at the colon: how relevant a Gaussian process on
# KVL's training items found them.
WEIGHTS = {3: (0.12, 0.0), 6: (0.12, 0.0), 9: (0.1, 0.24), 12: (0.12, 0.22), 17: (0.12, 0.28)}


def _squeezed(values: Tensor, size: int) -> Tensor:
    """`values` along their leading axes, with a total variance of 1."""
    found = (values - values.mean(0)) @ leading_directions(values[:AXIS_WORDS], size)
    return found / found[:AXIS_WORDS].var(0).sum().sqrt()


def _vectors(words: Sequence[str], cache: Path) -> Tensor:
    parts, weights, joined = word_states(words, cache), [w for layer in LAYERS for w in WEIGHTS[layer]], []
    for place, weight in enumerate(weights):
        if weight:
            states = torch.cat([part[:, place] for part in parts]).float()
            joined.append(weight * _squeezed(states / states[:AXIS_WORDS].std(0), STATE_SIZE))
    return to_int8(_squeezed(torch.cat(joined, 1), SIZE))


def build(share: Path, cache: Path) -> None:
    """Write the table. Each column is centred, so that the zeros of an unlisted word are an ordinary row."""
    words = choose_words(share)
    facts = [
        {f"usage.{name}": x for name, x in usage(word).items()}
        | {f"senses.{name}": x for name, x in senses.items()}
        for word, senses in zip(words, sense_facts(share, words), strict=True)
    ]
    values = torch.tensor([list(row.values()) for row in facts])
    rows = torch.cat([_vectors(words, cache), to_int8(values - values.median(0).values, 0)], 1)
    keys, order = torch.tensor([text_key(word) for word in words]).sort()
    with atomic_file(TABLE) as table, atomic_file(WORDS) as text:
        save_file({"keys": keys, "vectors": rows[order]}, table, {"facts": " ".join(facts[0])})
        text.write_text("\n".join(words) + "\n", "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder for the language model's states (2 GB)")
    parser.add_argument("--share", type=Path, default="/usr/share", help="holds the folders wordnet and dict")
    build(**vars(parser.parse_args()))
