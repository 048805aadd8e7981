"""Labels as a model learns them: their scale, their origin and how far each is to be trusted."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, pstdev
from typing import Any

from ..files import Bank
from ..model.errors import InputError
from ..model.intervals import to_logit
from ..model.items import Item

LIMITS = {"proportion_correct": 1, "percent_correct": 100}
USUAL_INFORMATION = 0.2  # of one answer about an item's logit


def label_limit(bank: Bank) -> int:
    return LIMITS.get(bank.label_name or "", 0)


def as_learned(bank: Bank) -> Bank:
    """The bank with shares as logits, and a `label_se` wherever a count of answers implies one."""
    limit, spread = label_limit(bank), pstdev(item.label or 0.0 for item in bank.items)

    def learned(item: Any) -> Item:
        label = to_logit(item.label, limit)
        # An `se` beside a share or a discrimination is that of the difficulty.
        se = None if limit or bank.higher_is is None else item.label_se
        if se is None and item.responses:
            information = 1 / (2 + 2 * math.cosh(label)) if limit else USUAL_INFORMATION / (spread or 1) ** 2
            se = (item.responses * information) ** -0.5
        return replace(item, label=label, label_se=se)

    return replace(bank, items=list(map(learned, bank.items)))


def label_scale(bank: Bank, items: Sequence[Any]) -> dict[str, Any]:
    """The labels' name, direction, mean and spread. Blocks calibrated apart each keep their origin."""
    mean = fmean(item.label for item in items)
    blocks = defaultdict(list)
    for item in items:
        blocks[item.scale].append(item.label - mean)
    offsets = {name: fmean(labels) for name, labels in blocks.items() if name} if len(blocks) > 1 else {}
    spread = pstdev(label - offsets.get(name, 0.0) for name, labels in blocks.items() for label in labels)
    if spread < 1e-9:
        raise InputError(f"{bank.table.name}: the labels do not vary, so there is nothing to learn")
    return {
        "label_name": bank.label_name,
        "higher_is": bank.higher_is or "more discriminating",
        "label_mean": mean,
        "label_std": spread,
        "scale_offsets": offsets,
    }
