"""Preparing a model's frozen meaning readers, and running them once for all epochs."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from tqdm.auto import tqdm

from ..default.word_vectors import leading_directions, to_int8, word_vectors
from ..inference import CHUNK_ITEMS, run_batches
from ..lexical import clue_of
from ..lexicon import english_words
from ..processing_qde import text_key

logger = logging.getLogger(__name__)

FEWEST_WORDS = 5000  # to find the directions in which words differ


def fill_reader(model: Any, number: int, precision: str) -> None:
    """Give a reader its vectors of common English words. No item plays a part in them."""
    reader, rivals = model.readers[number], model.config.rival_words
    words = english_words(max(rivals, FEWEST_WORDS))
    logger.info("Reading %s English words with reader %d", f"{len(words):,}", number + 1)
    tokenizer = model.processor.reader_templates[number].tokenizer
    vectors = word_vectors(partial(model.read_texts, number), reader.encoder, tokenizer, words, precision)
    reader.center.copy_(vectors.mean(0))
    reader.projection.copy_(leading_directions(vectors, reader.projection.shape[1]))
    if rivals:
        placed = reader.place(vectors[:rivals].to(model.device))
        reader.vectors.copy_(to_int8(placed / placed.abs().amax(1, keepdim=True)))
        reader.keys.copy_(torch.tensor([text_key(word) for word in words[:rivals]]))
        reader.clues.copy_(torch.tensor([clue_of(word) for word in words[:rivals]]))


def encode(model: Any, items: Sequence[Any], precision: str) -> list[dict[str, Any]]:
    """Encoded examples in which the readers' findings stand in for the readers' inputs."""
    examples = model.processor.encode(items)
    if getattr(model.config, "readers", None):
        with tqdm(total=len(examples), desc="Reading meanings", unit="item", delay=5) as bar:
            for start in range(0, len(examples), CHUNK_ITEMS):
                chunk = examples[start : start + CHUNK_ITEMS]
                for example, found in zip(
                    chunk, run_batches(model, chunk, model.meanings, precision), strict=True
                ):
                    example["meanings"] = found.tolist()
                    del example["part_ids"]
                bar.update(len(chunk))
    return examples
