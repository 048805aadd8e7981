import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from modeling_qde.model.adapters import KernelWeights
from modeling_qde.model.errors import InputError
from modeling_qde.model.input_sources import Block
from modeling_qde.model.kernel import KernelHead
from modeling_qde.training import kernel
from modeling_qde.training.kernel import adapt_head, fit_head, head_errors
from modeling_qde.training.kernel_rows import STARTS, KernelData
from modeling_qde.training.kernel_solver import NOISE_FLOOR, Noise, Term, fit_weights
from modeling_qde.training.kernel_terms import Columns

NUMBERS = [Block(name) for name in "abcd"]
TEXT = [*NUMBERS, Block("text", 60, "linear")]


def rows_of(inputs, targets, strata=None, families=None, task="question"):
    count = len(targets)
    strata = torch.zeros(count, dtype=torch.long) if strata is None else strata
    families = torch.arange(count) if families is None else families
    return KernelData(inputs, strata, families, targets, torch.zeros(count), STARTS[task])


def waves(count, noise=0.2):
    """Two rows a family. Only the first input matters, and it works the other way in the second stratum."""
    inputs, strata = torch.randn(count, 4), torch.arange(count) % 2
    targets = torch.sin(2 * inputs[:, 0]) * (1 - 2 * strata) + strata + noise * torch.randn(count)
    data = rows_of(inputs, targets, strata, torch.arange(count) // 2, "vocabulary")
    return replace(data, start=replace(data.start, number=0.5))


def rmse(errors):
    return float(errors[0].square().mean().sqrt())


def error_on(new, blocks, data, strata=1):
    head = KernelHead(blocks, 64, strata)
    fit_head(head, data, seed=0)
    return rmse(head_errors(head, new))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(100)  # not the seed of the random points


def test_an_unknown_stratum_gets_the_shared_part():
    head = KernelHead([Block("a")], points=1, strata=1)
    head.relevance[:] = torch.tensor([[1.0], [2.0]])
    head.coefficients[:] = torch.tensor([[5.0], [3.0]])
    head.offsets[:] = torch.tensor([0.25, 1.0])
    shared = 3 * math.exp(-0.5) + 1
    result = head(torch.ones(2, 1), torch.tensor([0, -1]))
    assert result.tolist() == pytest.approx([shared + 5 * math.exp(-2) + 0.25, shared])


def test_closed_form_estimates_are_those_of_fits_without_each_fold():
    data = replace(waves(40), label_variances=torch.rand(40))
    kept, folds = {}, data.families % 4
    terms = [
        Term(Columns(data.inputs), lambda weights, row: kept.update({row: weights}), variance, by_stratum)
        for variance, by_stratum in ((0.7, False), (0.3, True))
    ]
    known, hidden = fit_weights(terms, Noise(0.2, 0.1), data, folds, 100).numpy()

    x, y, strata, families = (t.numpy() for t in (data.inputs, data.targets, data.strata, data.families))
    shared = 0.7 * x @ x.T
    signal = shared + 0.3 * x @ x.T * (strata[:, None] == strata)
    noise = 0.2 * (families[:, None] == families) + np.diag(0.1 + NOISE_FLOOR + data.label_variances.numpy())
    for fold in range(4):
        held = folds.numpy() == fold
        duals = np.linalg.solve((signal + noise)[~held][:, ~held], y[~held])
        assert known[held] == pytest.approx(signal[held][:, ~held] @ duals, abs=1e-4)
        assert hidden[held] == pytest.approx(shared[held][:, ~held] @ duals, abs=1e-4)
    assert kept[-1].numpy() == pytest.approx(0.7 * x.T @ np.linalg.solve(signal + noise, y), abs=1e-4)


@pytest.mark.parametrize("exact", [False, True])
def test_it_recovers_a_function_and_only_an_exact_head_holds_rows(exact):
    data, head = waves(400), KernelHead(NUMBERS, 400, 2, exact)
    held_out = rmse(fit_head(head, data, seed=0))
    assert rmse(head_errors(head, waves(400, noise=0))) < 0.2
    assert 0.2 < held_out < 0.3
    assert head.relevance[1, 0] > 2 * head.relevance[1, 1:].max()
    nearest = torch.cdist(data.inputs, head.locations(torch.arange(400)).float()).amin(1)
    assert nearest.max() < 0.04 if exact else nearest.median() > 0.3


def test_an_exact_head_needs_a_point_for_each_row():
    with pytest.raises(InputError, match="all 40 rows"):
        fit_head(KernelHead(NUMBERS, 30, 2, exact=True), waves(40), seed=0)


@pytest.mark.parametrize("exact", [False, True])
def test_estimates_have_gradients_and_ignore_batch_mates(exact):
    data, head = waves(60), KernelHead(NUMBERS, 60, 2, exact)
    fit_head(head, data, seed=0)
    with torch.inference_mode():
        alone = torch.cat([head(data.inputs[i : i + 1], data.strata[i : i + 1]) for i in range(60)])
    inputs, step = data.inputs.clone().requires_grad_(), torch.tensor([0.01, 0, 0, 0])
    together = head(inputs, data.strata)
    together.sum().backward()
    assert together.tolist() == pytest.approx(alone.tolist(), abs=1e-5)
    slopes = (head(data.inputs + step, data.strata) - head(data.inputs - step, data.strata)) / 0.02
    assert inputs.grad[:, 0].tolist() == pytest.approx(slopes.tolist(), abs=0.01)


def test_a_bank_solved_in_shares_is_nearly_as_accurate(monkeypatch):
    inputs = torch.randn(1800, 64)
    data = rows_of(inputs, inputs[:, 4:].sum(1) / 10 + 0.6 * torch.randn(1800))
    old, new = data[torch.arange(900)], data[torch.arange(900, 1800)]
    whole = error_on(new, TEXT, old)
    monkeypatch.setattr(kernel, "SHARE_ROWS", 300)
    assert whole < 0.66
    assert error_on(new, TEXT, old) < 1.02 * whole


@pytest.mark.parametrize("effect", [lambda x: x, lambda x: x.abs() * 1.5 - 1.2], ids=["line", "valley"])
def test_a_covariate_that_explains_most_of_the_label_is_learned_in_full(effect):
    inputs = torch.randn(1300, 65)
    data = rows_of(inputs, 0.9 * effect(inputs[:, -1]) + 0.4 * torch.randn(1300))
    blocks = [*TEXT, Block("rating", kind="covariate")]
    assert error_on(data[torch.arange(300, 1300)], blocks, data[torch.arange(300)]) < 0.43


def test_useless_covariates_cost_under_a_hundredth():
    ratios = []
    for _ in range(4):
        inputs = torch.randn(2400, 68)
        data = rows_of(inputs, inputs[:, 4:64].sum(1) / 15 + 0.85 * torch.randn(2400))
        old, new = data[torch.arange(400)], data[torch.arange(400, 2400)]
        bare = error_on(
            replace(new, inputs=new.inputs[:, :64]), TEXT, replace(old, inputs=old.inputs[:, :64])
        )
        ratios.append(error_on(new, [*TEXT, *(Block(n, kind="covariate") for n in "wxyz")], old) / bare)
    assert np.mean(ratios) < 1.01


def test_precise_labels_are_trusted_more():
    inputs, errors = torch.randn(800, 64), torch.where(torch.arange(800) % 2 == 0, 0.1, 1.5)
    truth = inputs[:, 4:].sum(1) / 10
    old = rows_of(inputs, truth + errors * torch.randn(800))[torch.arange(300)]
    new = rows_of(inputs, truth)[torch.arange(300, 800)]
    assert error_on(new, TEXT, replace(old, label_variances=errors[:300] ** 2)) < 0.5 * error_on(
        new, TEXT, old
    )


@pytest.mark.parametrize("strata", [2, 10, 100])
def test_on_noise_the_held_out_errors_are_no_better_than_the_true_mean(strata):
    ratios = []
    for seed in range(10):
        data = rows_of(torch.randn(150, 64), torch.randn(150), torch.arange(150) % strata)
        ratios.append(rmse(fit_head(KernelHead(TEXT, 32, strata), data, seed)) / rmse(data.targets[None]))
    assert 1 < np.mean(ratios) < 1.04


def test_an_adapter_learns_what_the_base_leaves_unexplained():
    head, weights = KernelHead(NUMBERS, 200, 2), KernelWeights(200)
    fit_head(head, waves(200), seed=0)
    before = {name: tensor.clone() for name, tensor in head.state_dict().items()}
    inputs = torch.randn(600, 4)
    data = rows_of(inputs, inputs[:, 0].tanh() + 0.5 + 0.2 * torch.randn(600), task="vocabulary")
    held_out = rmse(adapt_head(head, weights, data[torch.arange(200)], seed=0))
    assert rmse(head_errors(head, data[torch.arange(200, 600)], weights)) == pytest.approx(held_out, abs=0.04)
    assert held_out < 0.26
    assert all(torch.equal(tensor, before[name]) for name, tensor in head.state_dict().items())
