"""The calibrated items that a model finds most like a new one."""

from typing import Any

import torch

from ..errors import InputError
from ..files import Bank
from ..inference import run_batches


def nearest(model: Any, new: Bank, bank: Bank, count: int, precision: str) -> dict[str, list[Any]]:
    """Columns `neighbour_1_id`, `_text`, `_value` and `_similarity`, and so on up to `count`.

    Items are compared by the cosine of their encoder vectors. Values belong to an L1 or a group, so
    neighbours come from the item's own wherever the bank has it.
    """
    if bank.higher_is != model.config.higher_is:
        raise InputError(
            f"in {bank.table.name} a higher {bank.label_name} is {bank.higher_is}, but the model's "
            f"higher values are {model.config.higher_is}; name a bank on the model's scale"
        )
    known, asked = (
        run_batches(model, model.processor.encode(b.items), model.embed, precision) for b in (bank, new)
    )
    center = known.mean(0)
    known, asked = (torch.nn.functional.normalize(vectors - center) for vectors in (known, asked))
    numbers = {stratum: n for n, stratum in enumerate({item.stratum for item in bank.items})}
    bank_strata, new_strata = (
        torch.tensor([numbers.get(i.stratum, -1) for i in b.items]) for b in (bank, new)
    )

    columns: dict[str, list[Any]] = {}
    for vectors, strata in zip(asked.split(256), new_strata[:, None].split(256), strict=True):
        cosines = (vectors @ known.T).masked_fill((strata != bank_strata) & (strata >= 0), -torch.inf)
        best = cosines.topk(min(count, len(bank)))
        for similarities, places in zip(best.values.tolist(), best.indices.tolist(), strict=True):
            for rank, (similarity, place) in enumerate(zip(similarities, places, strict=True), 1):
                item = bank.items[place]
                cells = {
                    "id": item.item_id,
                    "text": title(item),
                    "value": item.label,
                    "similarity": similarity,
                }
                for name, cell in cells.items():
                    columns.setdefault(f"neighbour_{rank}_{name}", []).append(
                        cell if similarity > -2 else None
                    )
    return columns


def title(item: Any) -> str:
    return item.question if item.task == "question" else f"{item.en_target_word} ({item.L1_source_word})"
