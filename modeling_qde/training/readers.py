"""Preparing a model's frozen encoders, and running them once for all epochs."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from tqdm.auto import tqdm

from ..default.word_vectors import leading_directions, to_int8, word_vectors
from ..inference import run_batches
from ..lexical import clue_of
from ..lexicon import english_words
from ..processing_qde import text_key
from .recipe import Recipe

logger = logging.getLogger(__name__)

Memo = dict[str, dict[Any, torch.Tensor]]

STEP_ITEMS = 1024
FEWEST_WORDS = 5000  # to find the directions in which words differ


def fill_reader(model: Any, number: int, precision: str) -> None:
    """Give a reader its vectors of common English words. No item plays a part in them."""
    reader, rivals = model.readers[number], model.config.rival_words
    words = english_words(max(rivals, FEWEST_WORDS))
    logger.info("Reading %s English words with reader %d", f"{len(words):,}", number + 1)
    tokenizer = model.processor.reader_templates[number].tokenizer
    vectors = word_vectors(partial(model.read_texts, number), reader.encoder, tokenizer, words, precision)
    reader.center.copy_(vectors.mean(0))
    reader.projection.copy_(
        torch.stack([leading_directions(own, reader.projection.shape[2]) for own in vectors.unbind(1)]).half()
    )
    if rivals:
        placed = reader.place(vectors[:rivals].to(model.device))[:, 0]
        reader.vectors.copy_(to_int8(placed / placed.abs().amax(1, keepdim=True)))
        reader.keys.copy_(torch.tensor([text_key(word) for word in words[:rivals]]))
        reader.clues.copy_(torch.tensor([clue_of(word) for word in words[:rivals]]))


def encode(
    model: Any, items: Sequence[Any], recipe: Recipe, memo: Memo | None = None
) -> list[dict[str, Any]]:
    """Encoded examples, in which what frozen encoders find stands in for their inputs.

    `memo` keeps those findings for later runs of the same recipe, such as the folds of a cross-validation.
    """
    examples = model.processor.encode(items)
    if not (model.config.readers if model.config.task == "vocabulary" else not recipe.epochs):
        return examples
    known = {} if memo is None else memo.setdefault(recipe.encoder, {})
    new = [place for place, item in enumerate(items) if item not in known]
    with tqdm(total=len(new), desc="Reading the items", unit="item", delay=5) as bar:
        for start in range(0, len(new), STEP_ITEMS):
            places = new[start : start + STEP_ITEMS]
            found = run_batches(
                model, [examples[place] for place in places], model.meanings, recipe.precision
            )
            known.update(zip((items[place] for place in places), found, strict=True))
            bar.update(len(places))
    for example, item in zip(examples, items, strict=True):
        example["meanings"] = known[item]
        del example["part_ids"]
    return examples
