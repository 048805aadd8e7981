"""Items as a model in training reads them, with its frozen encoders run once for all epochs and folds."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from torch import Tensor
from tqdm.auto import tqdm

from ..model.inference import Examples, read_source, with_columns
from ..model.input_sources import Example, InputSource
from ..model.items import Item
from ..model.modeling_base import DifficultyModel
from ..processes import is_writer
from ..processes.group import shared_out
from .recipe import Recipe

Memo = dict[Hashable, Any]  # what later runs of one recipe need not work out again

STEP_ITEMS = 1024


class Encoded(NamedTuple):
    """Items, and the model's inputs for each."""

    items: list[Item]
    examples: list[Example]

    def having(self, form: str) -> "Encoded":
        """The rows that are complete enough for `form`."""
        return self.part(row for row, item in enumerate(self.items) if item.has(form))

    def part(self, rows: Iterable[int]) -> "Encoded":
        places = list(rows)
        return Encoded([self.items[i] for i in places], [self.examples[i] for i in places])


def encode(model: DifficultyModel, items: list[Item], recipe: Recipe, memo: Memo | None = None) -> Encoded:
    """Encoded examples, with the columns of each source that training will not change."""
    examples = model.processor.encode(items) if items else []
    bare: dict[str, Any] = {
        "item_id": None,
        "label": None,
        "label_se": None,
        "responses": None,
        "covariates": (),
    }
    keys = [replace(item.reduced(model.config.forms[item.form]), **bare) for item in items]
    for source in model.sources:
        if source.runs_encoder and not (source.follows_network and recipe.epochs):
            known = {} if memo is None else memo.setdefault((recipe.encoder, source.name), {})
            new = {key: example for key, example in zip(keys, examples, strict=True) if key not in known}
            known.update(zip(new, _read(model, source, list(new.values()), recipe.precision), strict=True))
            examples = with_columns(examples, source, map(known.__getitem__, keys))
    return Encoded(items, examples)


def predict_with(
    model: DifficultyModel, items: Sequence[Item], recipe: Recipe, memo: Memo | None
) -> list[dict[str, Any]]:
    """`model.predict` for any L1, which reads no item that `memo` has met."""

    def encoded(some: list[Item]) -> Examples:
        return encode(model, some, recipe, memo).examples

    return model.predict(items, precision=recipe.precision, allow_unknown_l1=True, encode=encoded)


def _read(model: DifficultyModel, source: InputSource, examples: Examples, precision: str) -> list[Tensor]:
    def read(share: Sequence[Example]) -> list[Tensor]:
        return [row.clone() for row in read_source(model, source, share, precision)]

    order = [place for batch in source.batches(examples, model.device) for place in batch]
    found: dict[int, Tensor] = {}
    with tqdm(
        total=len(order), desc="Reading the items", unit="item", delay=5, disable=not is_writer()
    ) as bar:
        for start in range(0, len(order), STEP_ITEMS):
            places = order[start : start + STEP_ITEMS]
            found |= zip(places, shared_out(read, [examples[place] for place in places]), strict=True)
            bar.update(len(places))
    return [found[place] for place in range(len(order))]
