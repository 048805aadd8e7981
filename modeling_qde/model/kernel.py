"""The kernel head: a Gaussian process over what the input sources find in an item."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from .acceleration import derived
from .configuration_qde import DifficultyConfig
from .input_sources import Block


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
        within = (self.similarities(inputs, 1) * coefficients[strata]).sum(1) + offsets[strata]
        return (shared + within * (strata >= 0)).to(inputs.dtype).to(inputs.device)


def build_head(config: DifficultyConfig, blocks: Sequence[Block]) -> KernelHead:
    return KernelHead(sum(block.width for block in blocks), config.kernel_points, len(config.strata))
