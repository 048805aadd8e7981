"""The rows that a kernel head is fitted to, and what is expected of each task before any label is seen."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor


@dataclass(frozen=True)
class Start:
    """A task's settings. Variances are shares of the labels' variance."""

    number: float  # the relevance of a block of one column
    vector: float  # and of a wider one
    relevance_steps: int
    variances: tuple[float, float, float, float, float]  # the two kernels, a stratum's offset, family, row
    # Where the inputs show the answer, a head may keep only so many weights for each family that trained it.
    # With more, they could be solved for the rows.
    weights_per_family: float = math.inf
    # Whether only rows with one id share an error, as one sense of a word does across L1s. A secret bank's
    # rows stay in their families, by which its weights are counted.
    errs_by_id: bool = False


STARTS = {
    "vocabulary": Start(
        0.05, 0.223, 150, (1.0, 0.135, 0.135, 0.082, 0.223), weights_per_family=0.4, errs_by_id=True
    ),
    # A question bank's text says too little to show which of its numbers matter.
    "question": Start(0.15, 0.15, 0, (0.08, 0.04, 0.15, 0.2, 0.3)),
}


@dataclass(frozen=True)
class KernelData:
    """Training rows, in standard units."""

    inputs: Tensor
    strata: Tensor
    families: Tensor  # numbered from 0; the rows of one family share part of their error
    targets: Tensor
    label_variances: Tensor  # 0 where a label's error is not known
    start: Start

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: Tensor) -> "KernelData":
        return replace(
            self,
            inputs=self.inputs[rows],
            strata=self.strata[rows],
            families=self.families[rows].unique(return_inverse=True)[1],
            targets=self.targets[rows],
            label_variances=self.label_variances[rows],
        )

    def shuffled(self, generator: torch.Generator) -> Tensor:
        """All rows in a random order that keeps each family together."""
        places = torch.randperm(int(self.families.max()) + 1, generator=generator)
        return places[self.families].argsort(stable=True)

    def by_stratum(self, rows: Tensor) -> list[Tensor]:
        """`rows`, parted by their strata."""
        ordered = rows[self.strata[rows].argsort(stable=True)]
        return list(ordered.split(self.strata[ordered].unique(return_counts=True)[1].tolist()))
