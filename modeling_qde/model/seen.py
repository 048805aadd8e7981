"""How a model knows the items that it has met, without holding their text, keys or target words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from .configuration_qde import DifficultyConfig
from .input_sources import text_key
from .items import Item

SENTENCE_BYTES = 12  # a shorter prompt could be found by trying a dictionary
SET_ITEMS = 32  # such items are hashed only in sets of about this many, and never under half of it


def is_known_alone(item: Item) -> bool:
    """Whether a model can recognise the item by itself, and not only among the rest of its file."""
    return not item.guessable or len(item.blind_texts[-1].encode(errors="replace")) >= SENTENCE_BYTES


def _hashed(config: DifficultyConfig, text: str) -> int:
    return text_key(f"{config.seen_salt}\n{text}")


def _marks(
    config: DifficultyConfig, items: Sequence[Item], any_size: bool
) -> Iterator[tuple[int, list[int]]]:
    """Salted hashes, each with the rows that it stands for.

    Guessable items are dealt into sets by their hashes. With `any_size`, in each way that a part of them
    may have been.
    """
    guessable: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for row, item in enumerate(items):
        if is_known_alone(item):
            texts = sorted(" ".join(text.casefold().split()) for text in item.blind_texts)
            yield _hashed(config, "\n".join(texts)), [row]
        else:
            guessable[item.stratum].append((_hashed(config, item.identity), row))
    for found in guessable.values():
        splits = max(1, (len({key for key, _ in found}) // SET_ITEMS).bit_length())
        for count in (2**power for power in (range(splits + 2) if any_size else [splits - 1])):
            sets = defaultdict(list)
            for key, row in found:
                sets[key % count].append((key, row))
            for members in sets.values():
                if len(keys := sorted({key for key, _ in members})) >= SET_ITEMS / 2:
                    yield _hashed(config, str(keys)), [row for _, row in members]


def with_items(seen: Tensor, config: DifficultyConfig, *parts: Sequence[Item]) -> Tensor:
    """What to store in place of `seen`, once the model has met the items of each of `parts` too."""
    files = [*parts, [item for part in parts for item in part]]
    marks = {mark for items in files for mark, _ in _marks(config, items, any_size=False)}
    return torch.tensor(sorted({*seen.tolist(), *marks}), dtype=torch.int64)


def has_seen(seen: Tensor, config: DifficultyConfig, items: Sequence[Item]) -> list[bool]:
    known = set(seen.tolist())
    met = {row for mark, rows in _marks(config, items, any_size=True) if mark in known for row in rows}
    if config.trained_in_format == 1:
        met |= {row for row, item in enumerate(items) if _hashed(config, item.text.casefold()) in known}
    return [row in met for row in range(len(items))]
