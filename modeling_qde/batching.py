"""Batches that need little padding."""

from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor

from .pooling import masked_mean

# The most tokens in a batch, and the padding that costs as much as starting another batch. A CPU is fastest
# while a batch fits in its cache; an accelerator needs far more to be busy.
BATCHES = {"cpu": (768, 32), "cuda": (16_384, 2048)}
OTHER_BATCH = 4096, 512


def like_length_batches(
    lengths: Sequence[int], device: torch.device, most_items: int | None = None
) -> Iterator[list[int]]:
    """Positions in `lengths`, batch by batch."""
    most_tokens, most_padding = BATCHES.get(device.type, OTHER_BATCH)
    batch: list[int] = []
    tokens = 0
    for place in sorted(range(len(lengths)), key=lengths.__getitem__):
        padded = len(batch) * lengths[place]
        if batch and (
            padded + lengths[place] > most_tokens
            or padded - tokens > most_padding
            or len(batch) == most_items
        ):
            yield batch
            batch, tokens = [], 0
        batch.append(place)
        tokens += lengths[place]
    if batch:
        yield batch


def in_order(results: Sequence[Tensor], batches: Sequence[list[int]]) -> Tensor:
    """The batches' results as one tensor, with each row back at its position."""
    return torch.cat(list(results))[torch.tensor([place for batch in batches for place in batch]).argsort()]


def mean_vectors(read: Callable[[Tensor, Tensor], Tensor], ids: Tensor, mask: Tensor) -> Tensor:
    """The mean of `read(ids, mask)` over each row's tokens. A row that is repeated is read once."""
    distinct, copies = torch.stack([ids, mask], 1).cpu().unique(dim=0, return_inverse=True)
    lengths = distinct[:, 1].sum(1).tolist()
    batches, vectors = list(like_length_batches(lengths, ids.device)), []
    for rows in batches:
        own_ids, own_mask = distinct[rows, :, : lengths[rows[-1]]].to(ids.device).unbind(1)
        vectors.append(masked_mean(read(own_ids, own_mask).float(), own_mask))
    return in_order(vectors, batches)[copies]
