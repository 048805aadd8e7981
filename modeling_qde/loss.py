"""The multi-task loss."""

import torch
from torch import Tensor, nn

NO_LABEL = -100


class UncertaintyLoss(nn.Module):
    """Kendall et al.'s task weighting, with `s = log(sigma ** 2)` learned for each task:

    `exp(-s0) / 2 * squared_error + s0 / 2 + exp(-s1) * cross_entropy + s1 / 2`

    Both terms are summed item by item and divided by the batch size. An item without a POS label then adds
    nothing to the second, and accumulated batches equal one large batch wherever the labels are missing.
    """

    def __init__(self) -> None:
        super().__init__()
        self.log_variances = nn.Parameter(torch.zeros(2))

    def forward(self, mean_squared_error: Tensor, pos_logits: Tensor, pos_labels: Tensor | None) -> Tensor:
        regression, pos = self.log_variances
        loss = (torch.exp(-regression) * mean_squared_error + regression) / 2
        if pos_labels is None:
            return loss
        entropy = nn.functional.cross_entropy(pos_logits, pos_labels, ignore_index=NO_LABEL, reduction="none")
        return loss + (torch.exp(-pos) * entropy + (pos_labels != NO_LABEL) * pos / 2).mean()
