"""Preparing a model's frozen encoders, and running them once for all epochs."""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from tqdm.auto import tqdm

from ..model.acceleration import fast_inference
from ..model.inference import read_meanings, with_meanings
from ..model.lexical_features import clue_of, english_words
from ..model.processing_qde import text_key
from ..processes import is_writer
from ..processes.group import from_writer, shared_out
from .recipe import Recipe

logger = logging.getLogger(__name__)

Memo = dict[str, dict[Any, torch.Tensor]]

STEP_ITEMS = 1024
FEWEST_WORDS = 5000  # to find the directions in which words differ


class Encoded(NamedTuple):
    """Items, and the model's inputs for each."""

    items: list[Any]
    examples: list[dict[str, Any]]

    def part(self, rows: Iterable[int]) -> "Encoded":
        places = list(rows)
        return Encoded([self.items[i] for i in places], [self.examples[i] for i in places])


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


def fill_reader(model: Any, number: int, precision: str) -> None:
    """Give a reader its vectors of common English words. No item plays a part in them."""
    reader, rivals = model.readers[number], model.config.rival_words
    words = english_words(max(rivals, FEWEST_WORDS))
    logger.info("Reading %s English words with reader %d", f"{len(words):,}", number + 1)
    tokenizer = model.processor.reader_templates[number].tokenizer
    vectors = word_vectors(partial(model.read_texts, number), reader.encoder, tokenizer, words, precision)
    axes = torch.stack([leading_directions(own, reader.projection.shape[2]) for own in vectors.unbind(1)])
    reader.center.copy_(vectors.mean(0))
    reader.projection.copy_(from_writer(axes.half()))  # another machine may find an axis with the other sign
    if rivals:
        placed = reader.place(vectors[:rivals].to(model.device))[:, 0]
        reader.vectors.copy_(to_int8(placed / placed.abs().amax(1, keepdim=True)))
        reader.keys.copy_(torch.tensor([text_key(word) for word in words[:rivals]]))
        reader.clues.copy_(torch.tensor([clue_of(word) for word in words[:rivals]]))


def encode(model: Any, items: list[Any], recipe: Recipe, memo: Memo | None = None) -> Encoded:
    """Encoded examples, in which what frozen encoders find stands in for their inputs.

    `memo` keeps those findings for later runs of the same recipe, such as the folds of a cross-validation.
    """
    examples = model.processor.encode(items)
    if not (model.config.readers if model.config.task == "vocabulary" else not recipe.epochs):
        return Encoded(items, examples)
    known = {} if memo is None else memo.setdefault(recipe.encoder, {})
    new = [place for place, item in enumerate(items) if item not in known]
    new.sort(key=lambda place: examples[place].get("word_keys", 0))

    def read(own: Sequence[Any]) -> list[torch.Tensor]:
        return [row.clone() for row in read_meanings(model, own, recipe.precision)]

    with tqdm(total=len(new), desc="Reading the items", unit="item", delay=5, disable=not is_writer()) as bar:
        for start in range(0, len(new), STEP_ITEMS):
            places = new[start : start + STEP_ITEMS]
            found = shared_out(read, [examples[place] for place in places])
            known.update(zip((items[place] for place in places), found, strict=True))
            bar.update(len(places))
    return Encoded(items, with_meanings(examples, (known[item] for item in items)))
