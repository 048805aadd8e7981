"""A meaning reader's vectors of English words."""

import logging

import torch
from torch import Tensor
from transformers import PreTrainedModel

from ..model.acceleration import fast_inference
from ..model.input_sources import text_key
from ..model.lexical_features import clue_of
from ..model.meaning_reader import text_vectors
from ..model.word_lists import english_words
from ..processes.group import from_writer

logger = logging.getLogger(__name__)

FEWEST_WORDS = 5000  # to find the directions in which words differ


def leading_directions(vectors: Tensor, count: int) -> Tensor:
    """The first principal axes, as columns."""
    return torch.linalg.eigh(vectors.T.cov()).eigenvectors.flip(1)[:, :count]


def to_int8(values: Tensor, *axes: int) -> Tensor:
    """`values` scaled so that the largest along `axes`, or else of all, is 127."""
    return (127 * values / values.abs().amax(axes, keepdim=True)).round().to(torch.int8)


def rival_words(model: PreTrainedModel, number: int, precision: str) -> dict[str, Tensor]:
    """The buffers of one of the model's readers, from common English words. No item plays a part in them."""
    reader, rivals = model.readers[number], model.config.rival_words
    words = english_words(max(rivals, FEWEST_WORDS))
    logger.info("Reading %s English words with reader %d", f"{len(words):,}", number + 1)
    tokens = model.processor.reader_templates[number].tokenizer(words, padding=True, return_tensors="pt")
    ids, mask = (tokens[name].to(model.device) for name in ("input_ids", "attention_mask"))
    with fast_inference([model.encoders[number + 1]], precision, ids.shape[1]):
        vectors = text_vectors(model.states_of(number), ids, mask).cpu()
    axes = torch.stack([leading_directions(layer, reader.projection.shape[2]) for layer in vectors.unbind(1)])
    reader.center.copy_(vectors.mean(0))
    reader.projection.copy_(from_writer(axes.half()))  # another machine may find an axis with the other sign
    if rivals:
        reader.vectors.copy_(to_int8(reader.place(vectors[:rivals].to(model.device))[:, 0], 1))
        reader.keys.copy_(torch.tensor([text_key(word) for word in words[:rivals]]))
        reader.clues.copy_(torch.tensor([clue_of(word) for word in words[:rivals]]))
    return dict(reader.named_buffers(recurse=False))
