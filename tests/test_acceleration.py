"""The fast path against a plain forward pass."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from peft import LoraConfig, get_peft_model
from tiny import ARCHITECTURES, new_model, question_rows, values, vocabulary_rows

from modeling_qde import load_model
from modeling_qde.model import acceleration
from modeling_qde.model.acceleration import like_length_batches
from modeling_qde.training.fast_path import fast_lora

ROWS = {"vocabulary": vocabulary_rows(12, seed=1), "question": question_rows(24, seed=1)}


def plain(model, rows):
    with torch.no_grad():
        return [model(**model.processor(row)).logits.item() for row in rows]


def lively(task="vocabulary", kind="bert", **settings):
    """A model whose weights are large enough for a wrong token or layer to show."""
    model = new_model(task, kind, **settings)
    for weight in model.parameters():
        if weight.ndim == 2:
            torch.nn.init.normal_(weight, std=0.2)
    return model


@pytest.mark.parametrize("task", ROWS)
@pytest.mark.parametrize("kind", ARCHITECTURES)
@pytest.mark.parametrize("pooling", [{}, {"token_pooling": "mean"}, {"layer_pooling": "max"}])
def test_fp32_equals_one_plain_pass_for_each_item(task, kind, pooling):
    model = lively(task, kind, **pooling)
    expected = plain(model, ROWS[task])
    assert max(expected) - min(expected) > 0.01
    assert values(model.predict(ROWS[task], precision="fp32")) == pytest.approx(expected, abs=1e-4)
    assert plain(model, ROWS[task]) == expected


@pytest.mark.parametrize("fixture", ["lexical_model", "question_model"])
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("bf16", 0.05)])
def test_models_with_kernel_heads_and_repeated_items(request, fixture, precision, tolerance):
    model = load_model(request.getfixturevalue(fixture))
    rows = ROWS[model.config.task] + [row | {"item_id": "again"} for row in ROWS[model.config.task][:3]]
    results = model.predict(rows, precision=precision)
    assert values(results) == pytest.approx(plain(model, rows), abs=tolerance)
    assert results[0] == results[-3] and results[0] is not results[-3]


def test_changed_weights_are_noticed():
    model, rows = lively(), ROWS["vocabulary"]
    layer = model.encoder.encoder.layer[0].output.dense
    for change in (
        lambda: layer.weight.data.mul_(3),  # as peft merges, unseen by the tensor's version
        lambda: layer.bias.detach()[5:6].add_(4),
        lambda: setattr(layer.weight, "data", -layer.weight.data),
    ):
        before = values(model.predict(rows))
        change()
        assert values(model.predict(rows)) == pytest.approx(plain(model, rows), abs=1e-4)
        assert values(model.predict(rows)) != pytest.approx(before, abs=1e-3)


def test_threads_can_share_a_model():
    model, rows = lively(), ROWS["vocabulary"]
    precisions = ["fp32", "bf16"] * 8
    expected = {precision: model.predict(rows, precision=precision) for precision in precisions[:2]}
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda precision: model.predict(rows, precision=precision), precisions))
    for precision, results in zip(precisions, found, strict=True):
        assert values(results) == pytest.approx(values(expected[precision]), abs=1e-4)


@pytest.mark.parametrize("limit", ["AVX2", "avx512_core", "AVX512_CORE_VNNI"])
def test_bf16_is_not_chosen_where_it_would_be_emulated(monkeypatch, limit):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", limit)
    monkeypatch.setattr(acceleration, "has_bf16", acceleration.has_bf16.__wrapped__)
    assert not acceleration.uses_bf16("auto", "cpu", 768)


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_fast_lora_gives_pefts_gradients(kind):
    model = lively(kind=kind)
    get_peft_model(model.encoder, LoraConfig(r=2, target_modules="all-linear", init_lora_weights=False))
    batch, weights = model.processor(ROWS["vocabulary"]), [w for w in model.parameters() if w.requires_grad]
    expected = torch.autograd.grad(model(**batch).loss, weights)
    with fast_lora(model.encoder, bf16=False):
        torch.testing.assert_close(
            torch.autograd.grad(model(**batch).loss, weights), expected, atol=1e-3, rtol=1e-3
        )


@pytest.mark.parametrize("seed", range(5))
def test_batches_hold_each_row_once_within_their_limits(seed):
    lengths = random.Random(seed).choices(range(1, 300), k=200)
    batches = list(like_length_batches(lengths, torch.device("cpu"), most_items=9))
    assert sorted(place for batch in batches for place in batch) == list(range(200))
    for own in ([lengths[place] for place in batch] for batch in batches):
        assert len(own) <= 9 and len(own) * max(own) <= min(768, sum(own) + 32)
