"""The kernel head: the mean of a Gaussian process over what the input sources find in an item.

A block's `kind` says how the head reads it:

- "number" and "vector": through the item's similarity to each of the head's points
- "linear", and "key" for the few numbers that depend on a question's key: with a weight for each column
- "covariate": the same, and a single column also through a smooth curve
- "counts": hashes of n-grams, with a weight for each common one

Saved models hold only the tensors: never change what those of an existing kind compute.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import cast

import torch
from torch import Tensor, nn

from .acceleration import derived
from .adapters import KernelWeights
from .configuration_qde import DifficultyConfig
from .input_sources import Block
from .ngrams import HASH_BITS

CURVED = ("number", "vector")
FLAT = ("linear", "covariate", "key")
KNOTS = tuple(step / 2 for step in range(-6, 7))  # of a covariate's curve, in standard deviations
NGRAMS_PER_POINT = 64
SHARED, WITHIN = 0, 1  # the two kernels


def squared_distances(a: Tensor, b: Tensor, b_squares: Tensor | None = None) -> Tensor:
    """From each row of `a` to each row of `b`."""
    b_squares = b.square().sum(1) if b_squares is None else b_squares
    return torch.addmm(b_squares, a, b.T, alpha=-2).add_(a.square().sum(1, keepdim=True))


def likeness(squares: Tensor, exact: bool) -> Tensor:
    """The kernel: Gaussian, or in an exact head, which can follow finer detail, Matern's of order 3/2."""
    if not exact:
        return torch.exp(squares / -2)
    distances = (3 * squares).clamp_min(1e-12).sqrt()
    return (1 + distances) / distances.exp()


def of_kinds(blocks: Sequence[Block], inputs: Tensor, kinds: Collection[str]) -> list[tuple[Block, Tensor]]:
    """The blocks of those kinds, each with its columns."""
    columns = inputs.split([block.width for block in blocks], 1)
    return [(block, values) for block, values in zip(blocks, columns, strict=True) if block.kind in kinds]


def flat_columns(blocks: Sequence[Block], inputs: Tensor) -> list[tuple[Block, Tensor]]:
    """The columns that have a weight each: those of the `FLAT` blocks, then those of the curves."""
    flat, knots = of_kinds(blocks, inputs, FLAT), inputs.new_tensor(KNOTS)
    return flat + [
        (Block(block.name, len(KNOTS), "curve"), torch.exp(-2 * (values - knots).square()))
        for block, values in flat
        if block.kind == "covariate" and block.width == 1
    ]


class NgramWeights(nn.Module):
    """A weight for each listed n-gram. `hashes` are sorted, and unused places have a `rarity` of 0."""

    hashes: Tensor
    rarity: Tensor
    weights: Tensor
    step: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("hashes", torch.zeros(size, dtype=torch.int64))
        self.register_buffer("rarity", torch.zeros(size, dtype=torch.int8))
        self.register_buffer("weights", torch.zeros(size, dtype=torch.int8))
        self.register_buffer("step", torch.zeros(1))

    def look_up(self, hashes: Tensor) -> tuple[Tensor, Tensor]:
        """Each n-gram's place in the list, and its share of the item's unit vector."""
        wanted = hashes.to(self.hashes).contiguous()
        places = torch.searchsorted(self.hashes, wanted).clamp_max(len(self.hashes) - 1)
        shares = self.rarity[places] * (self.hashes[places] == wanted)
        return places, nn.functional.normalize(shares.float())

    def forward(self, hashes: Tensor) -> Tensor:
        places, shares = self.look_up(hashes)
        return (shares * self.weights[places]).sum(1) * self.step


class KernelHead(nn.Module):
    """One process for all items, and one more with an offset in each stratum.

    A row of `coefficients` has a weight for each point and then for each of the `flat_columns`. Its last row
    and the last of `offsets` are shared; an unknown stratum (-1) gets that part alone. Only an `exact` head
    has training rows as its points.
    """

    center: Tensor
    relevance: Tensor
    points: Tensor
    steps: Tensor
    coefficients: Tensor
    offsets: Tensor

    def __init__(self, blocks: Sequence[Block], points: int, strata: int, exact: bool = False) -> None:
        super().__init__()
        self.blocks, self.exact = list(blocks), exact
        size = sum(block.width for block in blocks if block.kind in CURVED)
        no_rows = torch.zeros(0, sum(block.width for block in blocks), device="cpu")
        flat = sum(block.width for block, _ in flat_columns(blocks, no_rows))
        self.register_buffer("center", torch.zeros(size))
        self.register_buffer("relevance", torch.zeros(2, size))
        self.register_buffer("points", torch.zeros(points, size, dtype=torch.int8))
        self.register_buffer("steps", torch.zeros(size))  # what one unit of `points` is worth in each column
        self.register_buffer("coefficients", torch.zeros(strata + 1, points + flat))
        self.register_buffer("offsets", torch.zeros(strata + 1))
        tables = sum(block.kind == "counts" for block in blocks) * (2 if strata > 1 else 1)
        self.ngrams = nn.ModuleList(NgramWeights(NGRAMS_PER_POINT * points) for _ in range(tables))

    def ngram_inputs(self, inputs: Tensor, strata: Tensor) -> Iterator[tuple[NgramWeights, Tensor, bool]]:
        """Each table, the hashes that it reads, and whether they are those of n-grams within a stratum."""
        plain = [hashes.long() for _, hashes in of_kinds(self.blocks, inputs, ["counts"])]
        tags = strata.to(inputs.device)[:, None] + 1
        tagged = [(hashes + (tags << HASH_BITS)) * (hashes * tags > 0) for hashes in plain]
        for number, (table, hashes) in enumerate(zip(self.ngrams, plain + tagged, strict=False)):
            yield cast(NgramWeights, table), hashes, number >= len(plain)

    def _precise(self, values: Tensor) -> Tensor:
        # Unless the head is exact, its coefficients are large and of both signs, and single precision would
        # let batch-mates show. Not every device has double precision.
        return values.to(self.center.device).float() if self.exact else values.cpu().double()

    def curved(self, inputs: Tensor) -> Tensor:
        """The columns in which the points lie."""
        return torch.cat([inputs[:, :0], *(values for _, values in of_kinds(self.blocks, inputs, CURVED))], 1)

    def locations(self, places: Tensor) -> Tensor:
        """The points at `places`, as `curved` inputs."""
        return self._precise(self.points[places]) * self._precise(self.steps) + self._precise(self.center)

    def similarities(self, curved: Tensor, kernel: int, places: slice | Tensor = slice(None)) -> Tensor:
        """How like each row of `curved` is to the points at `places`."""
        relevance = self._precise(self.relevance[kernel])

        @torch.inference_mode(False)  # training may use what a prediction has cached
        def place_points() -> tuple[Tensor, Tensor]:
            points = self.points.to(relevance.device) * (self._precise(self.steps) * relevance)
            return points, points.square().sum(1)

        points, squares = derived(self, kernel, [self.points, self.steps, self.relevance], place_points)
        centred = self._precise(curved) - self._precise(self.center)
        return likeness(squared_distances(centred * relevance, points[places], squares[places]), self.exact)

    def forward(self, inputs: Tensor, strata: Tensor, weights: KernelWeights | None = None) -> Tensor:
        """`weights` holds `coefficients` and `offsets` to use in place of the head's own."""
        source, curved = weights or self, self._precise(self.curved(inputs))
        flat = self._precise(
            torch.cat([inputs[:, :0], *(v for _, v in flat_columns(self.blocks, inputs))], 1)
        )

        def process(row: int, kernel: int, items: slice | Tensor) -> Tensor:
            of_points, of_flat = self._precise(source.coefficients[row]).tensor_split([len(self.points)])
            total = flat[items] @ of_flat + self._precise(source.offsets[row])
            if len(used := of_points.nonzero()):  # an exact head's stratum uses only its own run of points
                places = slice(int(used[0]), int(used[-1]) + 1)
                total = total + self.similarities(curved[items], kernel, places) @ of_points[places]
            return total

        total, strata = process(-1, SHARED, slice(None)), strata.to(curved.device)
        for stratum in set(strata.tolist()) - {-1}:
            members = (strata == stratum).nonzero()[:, 0]
            total = total.index_add(0, members, process(stratum, WITHIN, members))
        for table, hashes, _ in self.ngram_inputs(inputs, strata):
            total = total + self._precise(table(hashes))
        return total.to(inputs.dtype).to(inputs.device)


def build_head(config: DifficultyConfig, blocks: Sequence[Block]) -> KernelHead:
    return KernelHead(blocks, config.kernel_points, len(config.strata), config.public_data)
