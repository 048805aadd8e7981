"""Each formula against values worked out by hand or in plain NumPy."""

import math

import numpy as np
import pytest
import torch
from tiny import encoder_config

from modeling_qde import MmBertForDifficultyWithPOSConfig
from modeling_qde.model.acceleration import mean_vectors
from modeling_qde.model.heads import NO_LABEL, MlpHead, Pooler, UncertaintyLoss
from modeling_qde.model.word_table import WordTable

RNG = np.random.default_rng(0)
LAYERS = RNG.normal(size=(3, 2, 5, 32))
MASK = np.array([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]])


def pooler(**settings):
    return Pooler(
        MmBertForDifficultyWithPOSConfig(encoder_config=encoder_config(layers=3), **settings)
    ).double()


def pooled(module):
    return module(list(torch.tensor(LAYERS)), torch.tensor(MASK)).detach().numpy()


def normalised(x):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)


@pytest.mark.parametrize(
    ("name", "expected"), [("none", LAYERS[2]), ("mean", LAYERS.mean(0)), ("max", LAYERS.max(0))]
)
def test_fixed_layer_pooling(name, expected):
    np.testing.assert_allclose(pooled(pooler(layer_pooling=name)), expected[:, 0])


def test_scalar_mix():
    module = pooler(layer_pooling="scalar_mix")
    module.mix.scores.data = torch.tensor([1.0, 2.0, 5.0]).double().log()
    module.mix.gamma.data.fill_(2)
    a, b, c = normalised(LAYERS)
    np.testing.assert_allclose(pooled(module), 2 * (a + 2 * b + 5 * c)[:, 0] / 8)


def test_mean_leaves_padding_out():
    expected = [LAYERS[2, 0].mean(0), LAYERS[2, 1, :3].mean(0)]
    np.testing.assert_allclose(pooled(pooler(token_pooling="mean")), expected)


def test_attention_queries_with_the_first_token():
    module = pooler(token_pooling="attention")
    q, k, v = (getattr(module.attention, n).weight.detach().numpy().T for n in ("query", "key", "value"))
    for result, states in zip(pooled(module), (LAYERS[2, 0], LAYERS[2, 1, :3]), strict=True):
        weights = np.exp((states[0] @ q) @ (states @ k).T / math.sqrt(32))
        np.testing.assert_allclose(result, weights / weights.sum() @ states @ v)


def test_mean_vectors_keep_their_order_across_bands():
    lengths = torch.tensor([9, 1, 4, 30, 2, 4])
    ids = torch.arange(180).view(6, 30)
    means = mean_vectors(lambda ids, _: ids[..., None], ids, torch.arange(30) < lengths[:, None])
    assert means[:, 0].tolist() == [4, 30, 61.5, 104.5, 120.5, 151.5]


def test_mlp_head():
    head = MlpHead(32, 8, 2, dropout=0.5).double().eval()
    w = {name: value.numpy() for name, value in head.state_dict().items()}
    hidden = LAYERS[0, 0] @ w["dense.weight"].T + w["dense.bias"]
    hidden = hidden * (1 + np.vectorize(math.erf)(hidden / math.sqrt(2))) / 2
    expected = normalised(hidden) @ w["out.weight"].T + w["out.bias"]
    np.testing.assert_allclose(head(torch.tensor(LAYERS[0, 0])).detach(), expected)


def test_uncertainty_loss():
    loss = UncertaintyLoss()
    loss.log_variances.data = torch.tensor([2.0**2, 0.5**2]).log()
    logits, error = torch.tensor([[1.0, 3.0], [1.0, 1.0]]).log(), torch.tensor(3.0)
    regression = 3 / (2 * 2**2) + math.log(2)
    first, second = (-math.log(p) / 0.5**2 + math.log(0.5) for p in (0.75, 0.5))
    assert loss(error, logits, torch.tensor([1, 0])).item() == pytest.approx(
        regression + (first + second) / 2
    )
    assert loss(error, logits, torch.tensor([1, NO_LABEL])).item() == pytest.approx(regression + first / 2)
    assert loss(error, logits, torch.tensor([NO_LABEL] * 2)).item() == pytest.approx(regression)
    assert loss(error, logits, None).item() == pytest.approx(regression)


def test_word_table_gives_zeros_for_an_unlisted_word():
    table = WordTable(2, 1)
    table.load_state_dict({"keys": torch.tensor([-5, 7]), "vectors": torch.tensor([[1], [2]])})
    vectors, listed = table(torch.tensor([7, 0, -5, 99]))
    assert vectors[:, 0].tolist() == [2, 0, 1, 0]
    assert listed[:, 0].tolist() == [True, False, True, False]
