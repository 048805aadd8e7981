import numpy as np
import pytest
import torch

from modeling_qde.model.kernel import KernelHead
from modeling_qde.training.kernel import KernelData, fit_kernel, fit_prior, fit_weights


def bank(rows, seed=0):
    """Two rows an item. Only the first input matters, and it works the other way in the second stratum."""
    torch.manual_seed(seed)
    inputs, strata = torch.randn(rows, 4), torch.arange(rows) % 2
    truth = torch.sin(2 * inputs[:, 0]) * (1 - 2 * strata) + strata
    return KernelData(
        inputs, torch.arange(4), strata, torch.arange(rows) // 2, truth + 0.2 * torch.randn(rows)
    ), truth


def test_with_a_point_on_every_row_it_is_the_exact_process():
    data, _ = bank(30)
    data.inputs.mul_(16).round_().div_(16)
    head = KernelHead(4, 30, 2)
    head.steps[:] = 1 / 16
    head.points[:], head.relevance[:] = 16 * data.inputs, torch.tensor([[0.5], [0.9]])
    shared, own, offset, item, row = variances = (1.0, 0.5, 0.3, 0.2, 0.1)
    head.coefficients[:], head.offsets[:] = fit_weights(head, data, torch.tensor(variances), 2)

    x, strata, groups = data.inputs.numpy(), data.strata.numpy(), data.groups.numpy()
    squares = ((x[:, None] - x) ** 2).sum(-1)
    signal = (
        1
        + shared * np.exp(-0.25 * squares / 2)
        + (own * np.exp(-0.81 * squares / 2) + offset) * (strata[:, None] == strata)
    )
    noise = item * (groups[:, None] == groups) + (row + 1e-3) * np.eye(30)
    expected = signal @ np.linalg.solve(signal + noise, data.targets.numpy())
    assert head(data.inputs, data.strata).tolist() == pytest.approx(expected, abs=1e-3)


def test_it_recovers_a_function_and_stores_no_row():
    (data, _), (new, truth) = bank(400), bank(400, seed=1)
    head = KernelHead(4, 128, 2)
    fit_kernel(head, data, fit_prior(data, seed=0))
    assert (head(new.inputs, new.strata) - truth).square().mean().sqrt() < 0.2
    assert head.relevance[1, 0] > 5 * head.relevance[1, 1:].max()
    assert torch.cdist(head.points * head.steps + head.center, data.inputs).min() > 0.02
