"""Giving a meaning reader its vectors of English words."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..model.acceleration import fast_inference
from ..model.lexical_features import clue_of, english_words
from ..model.processing_qde import text_key
from ..processes.group import from_writer

logger = logging.getLogger(__name__)

FEWEST_WORDS = 5000  # to find the directions in which words differ


def word_vectors(
    read: Callable[[Tensor, Tensor], Tensor],
    encoder: PreTrainedModel,
    tokenizer: PreTrainedTokenizerBase,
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


def fill_reader(model: PreTrainedModel, number: int, precision: str) -> None:
    """Give a reader its vectors of common English words. No item plays a part in them."""
    reader, rivals = model.readers[number], model.config.rival_words
    words = english_words(max(rivals, FEWEST_WORDS))
    logger.info("Reading %s English words with reader %d", f"{len(words):,}", number + 1)
    tokenizer = model.processor.reader_templates[number].tokenizer
    vectors = word_vectors(partial(model.read_texts, number), reader.encoder, tokenizer, words, precision)
    axes = torch.stack([leading_directions(layer, reader.projection.shape[2]) for layer in vectors.unbind(1)])
    reader.center.copy_(vectors.mean(0))
    reader.projection.copy_(from_writer(axes.half()))  # another machine may find an axis with the other sign
    if rivals:
        placed = reader.place(vectors[:rivals].to(model.device))[:, 0]
        reader.vectors.copy_(to_int8(placed / placed.abs().amax(1, keepdim=True)))
        reader.keys.copy_(torch.tensor([text_key(word) for word in words[:rivals]]))
        reader.clues.copy_(torch.tensor([clue_of(word) for word in words[:rivals]]))
