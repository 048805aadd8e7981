"""The calibrated items that a model finds most like a new one."""

import copy
from collections.abc import Sequence
from typing import Any

import torch

from ..files import Bank
from ..model.errors import InputError
from ..model.inference import after_readers, run_batches
from ..model.items import Item
from ..model.modeling_base import DifficultyModel


class Neighbours:
    """Items are compared by the cosine of their encoder vectors. Values belong to an L1 or a group, so
    neighbours come from the item's own wherever the bank has it."""

    def __init__(self, model: DifficultyModel, bank: Bank, count: int, precision: str) -> None:
        if bank.higher_is and bank.higher_is != model.config.higher_is:
            raise InputError(
                f"in {bank.table.name} a higher {bank.label_name} is {bank.higher_is}, but the model's "
                f"higher values are {model.config.higher_is}; name a bank on the model's scale"
            )
        self.model, self.items, self.precision = model, bank.items, precision
        self.count = min(count, len(bank))
        self.numbers = {stratum: n for n, stratum in enumerate({item.stratum for item in bank.items})}
        vectors, self.strata = self._read(bank.items)
        self.center = vectors.mean(0)
        self.vectors = torch.nn.functional.normalize(vectors - self.center)

    def _read(self, items: Sequence[Item]) -> tuple[torch.Tensor, torch.Tensor]:
        model = self.model
        # An item that the model cannot estimate is still compared, as far as it goes.
        forms = dict.fromkeys(items[0].forms, model.config.served_forms[0]) | model.config.forms
        config = copy.copy(model.settings)
        config.forms = forms
        examples = after_readers(model, model.processor.with_config(config).encode(items), self.precision)
        strata = torch.tensor([self.numbers.get(item.stratum, -1) for item in items])
        return run_batches(model, examples, model.embed, self.precision), strata

    def __call__(self, items: Sequence[Item]) -> dict[str, list[Any]]:
        """Columns `neighbour_1_id`, `_text`, `_value` and `_similarity`, and so on."""
        asked, asked_strata = self._read(items)
        asked = torch.nn.functional.normalize(asked - self.center)
        columns: dict[str, list[Any]] = {}
        for vectors, strata in zip(asked.split(256), asked_strata[:, None].split(256), strict=True):
            cosines = (vectors @ self.vectors.T).masked_fill(
                (strata != self.strata) & (strata >= 0), -torch.inf
            )
            best = cosines.topk(self.count)
            for similarities, places in zip(best.values.tolist(), best.indices.tolist(), strict=True):
                for rank, (similarity, place) in enumerate(zip(similarities, places, strict=True), 1):
                    item = self.items[place]
                    cells = {
                        "id": item.item_id,
                        "text": item.title,
                        "value": item.label,
                        "similarity": similarity,
                    }
                    for name, cell in cells.items():
                        columns.setdefault(f"neighbour_{rank}_{name}", []).append(
                            cell if similarity > -2 else None
                        )
        return columns
