"""The parts that sit beside or on top of the encoder."""

from typing import Any

import torch
from torch import Tensor, nn

from .derived import derived

FEATURE_SIZE = 256
FEATURE_LIMIT = 5.0  # standard deviations, so that one odd item cannot get a wild estimate


class MlpHead(nn.Module):
    def __init__(self, inputs: int, hidden: int, outputs: int, dropout: float) -> None:
        super().__init__()
        self.dense = nn.Linear(inputs, hidden)
        self.norm = nn.LayerNorm(hidden)
        self.dropout = nn.Dropout(dropout)
        self.out = nn.Linear(hidden, outputs)

    def forward(self, vectors: Tensor) -> Tensor:
        return self.out(self.dropout(self.norm(nn.functional.gelu(self.dense(vectors)))))


class LinearHead(nn.Module):
    def __init__(self, inputs: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.out = nn.Linear(inputs, 1)

    def forward(self, vectors: Tensor) -> Tensor:
        return self.out(self.dropout(vectors))


class Standardiser(nn.Module):
    """Centres and scales each column as it was in the training data, and ignores those that never varied."""

    center: Tensor
    gain: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("center", torch.zeros(size))
        self.register_buffer("gain", torch.ones(size))

    def fit(self, values: Tensor) -> None:
        spread = values.std(0, correction=0)
        self.center.copy_(values.mean(0))
        self.gain.copy_(torch.where(spread > 1e-4, 1 / spread, 0))

    def forward(self, values: Tensor) -> Tensor:
        return ((values.to(self.center.dtype) - self.center) * self.gain).clamp(-FEATURE_LIMIT, FEATURE_LIMIT)


class FeatureEncoder(nn.Module):
    """Turns named features into a vector for the head, and another to add to the first token's embedding."""

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.standardise = Standardiser(features)
        self.dense = nn.Linear(features, FEATURE_SIZE)
        self.to_token = nn.Linear(FEATURE_SIZE, width)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        vector = nn.functional.gelu(self.dense(self.standardise(features)))
        return vector, self.to_token(vector)


class WordTable(nn.Module):
    """Fixed int8 vectors of English words, found by a hash of the word. An unlisted word gets zeros."""

    keys: Tensor
    vectors: Tensor

    def __init__(self, words: int, size: int) -> None:
        super().__init__()
        self.register_buffer("keys", torch.zeros(words, dtype=torch.int64))
        self.register_buffer("vectors", torch.zeros(words, size, dtype=torch.int8))

    def forward(self, word_keys: Tensor) -> tuple[Tensor, Tensor]:
        """The words' vectors, and whether each word is listed."""
        places = torch.searchsorted(self.keys, word_keys).clamp_max(len(self.keys) - 1)
        listed = (self.keys[places] == word_keys).unsqueeze(1)
        return self.vectors[places] * listed, listed


def rbf(a: Tensor, b: Tensor, b_squares: Tensor | None = None) -> Tensor:
    """`exp(-|a - b| ** 2 / 2)` for each row of `a` with each row of `b`."""
    b_squares = b.square().sum(1) if b_squares is None else b_squares
    return torch.exp(a @ b.T - a.square().sum(1, keepdim=True) / 2 - b_squares / 2)


class KernelHead(nn.Module):
    """The mean of a Gaussian process: one kernel for all items, and one more with an offset in each stratum.

    `points` are blurred means of many items, so the head stores no item of a secret bank. The last
    row of `coefficients` and of `offsets` is shared; an unknown stratum (-1) gets that part alone.
    """

    center: Tensor
    relevance: Tensor
    points: Tensor
    steps: Tensor
    coefficients: Tensor
    offsets: Tensor

    def __init__(self, size: int, points: int, strata: int) -> None:
        super().__init__()
        self.register_buffer("center", torch.zeros(size))
        self.register_buffer("relevance", torch.zeros(2, size))
        self.register_buffer("points", torch.zeros(points, size, dtype=torch.int8))
        self.register_buffer("steps", torch.zeros(size))  # what one unit of `points` is worth in each column
        self.register_buffer("coefficients", torch.zeros(strata + 1, points))
        self.register_buffer("offsets", torch.zeros(strata + 1))

    def similarities(self, inputs: Tensor, kernel: int) -> Tensor:
        # The coefficients are large and of both signs; single precision would let batch-mates show.
        relevance = self.relevance[kernel].cpu().double()

        def place_points() -> tuple[Tensor, Tensor]:
            points = self.points.cpu() * (self.steps.cpu() * relevance)
            return points, points.square().sum(1)

        placed = derived(self, kernel, [self.points, self.steps, self.relevance], place_points)
        return rbf((inputs.cpu().double() - self.center.cpu()) * relevance, *placed)

    def forward(self, inputs: Tensor, strata: Tensor, weights: Any = None) -> Tensor:
        """`weights` holds `coefficients` and `offsets` to use in place of the head's own."""
        weights = weights or self
        coefficients, offsets, strata = (
            weights.coefficients.cpu().double(),
            weights.offsets.cpu(),
            strata.cpu(),
        )
        shared = self.similarities(inputs, 0) @ coefficients[-1] + offsets[-1]
        own = (self.similarities(inputs, 1) * coefficients[strata]).sum(1) + offsets[strata]
        return (shared + own * (strata >= 0)).to(inputs.dtype).to(inputs.device)
