"""How a model knows the items that it has met, without holding their text."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .configuration_qde import DifficultyConfig
from .input_sources import text_key
from .items import Item


def fingerprints(config: DifficultyConfig, items: Sequence[Item]) -> Tensor:
    """A salted hash of each item, on the CPU: Apple's GPUs compare only 32 of its 64 bits."""
    texts = (item.text.casefold() if config.trained_in_format == 1 else item.identity for item in items)
    return torch.tensor([text_key(f"{config.seen_salt}\n{text}") for text in texts], dtype=torch.int64)


def with_items(seen: Tensor, config: DifficultyConfig, items: Sequence[Item]) -> Tensor:
    """What to store in place of `seen`, once the model has met `items` too."""
    return torch.cat([seen.cpu(), fingerprints(config, items)]).unique()


def has_seen(seen: Tensor, config: DifficultyConfig, items: Sequence[Item]) -> list[bool]:
    return torch.isin(fingerprints(config, items), seen.cpu()).tolist()
