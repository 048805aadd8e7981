import json

import pytest
import torch
from safetensors.torch import load_file, save_file
from tiny import ARCHITECTURES, new_model, question_rows, values, vocabulary_rows

from modeling_qde import InputError, MmBertForDifficultyWithPOS, load_model
from modeling_qde.model.configuration_qde import LAYER_POOLINGS, TOKEN_POOLINGS
from modeling_qde.pretrained import load_pretrained

ROWS = {"vocabulary": vocabulary_rows(4), "question": question_rows(8)}
EVERY_PART = {
    "layer_pooling": "scalar_mix",
    "token_pooling": "attention",
    "features": ["length"],
    "kernel_points": 4,
}


@pytest.fixture
def stale_memory_is_nan():
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


@pytest.mark.parametrize("kind", ARCHITECTURES)
@pytest.mark.parametrize("task", ROWS)
def test_batch_mates_and_padding_do_not_matter(task, kind):
    for layers in LAYER_POOLINGS:
        for tokens in TOKEN_POOLINGS:
            model = new_model(task, kind, layer_pooling=layers, token_pooling=tokens, label_std=100.0)
            together = values(model.predict(ROWS[task]))
            assert values(model.predict(ROWS[task], batch_size=1)) == pytest.approx(together, abs=2e-4)
            assert len(set(together)) > 1


@pytest.mark.parametrize(
    ("fixture", "task"), [("lexical_model", "vocabulary"), ("question_model", "question")]
)
def test_batch_mates_do_not_matter_to_a_kernel_head(request, fixture, task):
    model = load_model(request.getfixturevalue(fixture))
    alone = [model.predict(row)[0]["prediction"] for row in ROWS[task]]
    assert values(model.predict(ROWS[task])) == pytest.approx(alone, abs=1e-3)


def test_layer_pooling_reads_the_last_layers():
    model = new_model(layer_pooling="mean", pooled_layers=2)
    batch = model.processor(ROWS["vocabulary"])
    inputs = {name: batch[name] for name in ("input_ids", "attention_mask")}
    states = model.encoder(**inputs, output_hidden_states=True).hidden_states
    assert all(map(torch.equal, model.read_tokens(**inputs), states[1:]))


def test_no_regression_gradient_reaches_the_pos_branch():
    model = new_model(layer_pooling="scalar_mix", token_pooling="attention")
    batch = model.processor(ROWS["vocabulary"])
    model(**batch).logits.square().sum().backward()
    reached = {name.split(".")[0] for name, weight in model.named_parameters() if weight.grad is not None}
    assert reached == {"encoder", "pooler", "regressor"}
    model(**batch).loss.backward()
    assert all(weight.grad is not None for weight in model.parameters())


def test_pos_logits_reach_the_regressor_and_pos_labels_do_not():
    model, rows = new_model(), ROWS["vocabulary"]
    before = values(model.predict(rows))
    assert values(model.predict([row | {"en_target_pos": None} for row in rows])) == before
    model.pos_head.out.bias.data += 3
    assert values(model.predict(rows)) != pytest.approx(before, abs=1e-3)


def test_a_single_task_model_has_a_plain_squared_loss():
    model = new_model(multi_task=False, label_mean=1.0, label_std=2.0)
    batch = model.processor(ROWS["vocabulary"])
    output = model(**batch)
    assert output.pos_logits is None
    assert not any("pos" in name.split("_") for name, _ in model.named_children())
    assert output.loss.item() == pytest.approx(
        ((output.logits[:, 0] - batch["labels"]) ** 2).mean().item() / 4
    )


def assert_initialised(model):
    assert all(tensor.isfinite().all() for tensor in (*model.parameters(), *model.buffers()))
    for pooler in (model.pooler, model.pos_pooler):
        assert (pooler.mix.scores.tolist(), pooler.mix.gamma.tolist()) == ([0, 0], [1])
        assert 0.01 < pooler.attention.key.weight.std() < 0.03
    assert model.task_loss.log_variances.tolist() == [0, 0]
    assert (model.regressor.norm.weight == 1).all()
    assert 0.01 < model.regressor.dense.weight.std() < 0.03


@pytest.mark.usefixtures("stale_memory_is_nan")
@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_new_parameters_are_initialised_on_every_path(kind, encoders, tmp_path):
    fresh = new_model(kind=kind, **EVERY_PART)
    assert_initialised(fresh)
    pretrained = load_file(f"{encoders(kind)}/model.safetensors")

    settings = {"encoder": encoders(kind), "encoder_layers": None, "encoder_dropout": None, "readers": []}
    assembled = load_pretrained(settings).assemble(fresh.config)
    from_encoder = MmBertForDifficultyWithPOS.from_pretrained(encoders(kind), config=fresh.config)
    assembled.save_pretrained(tmp_path)
    weights = load_file(tmp_path / "model.safetensors")
    save_file({n: w for n, w in weights.items() if n.startswith("encoder.")}, tmp_path / "model.safetensors")
    for model in (assembled, from_encoder, MmBertForDifficultyWithPOS.from_pretrained(tmp_path)):
        assert_initialised(model)
    for model in (assembled, from_encoder):
        assert all(
            torch.equal(weight, pretrained[name]) for name, weight in model.encoder.state_dict().items()
        )
    with pytest.raises(InputError, match="lacks weights"):
        load_model(tmp_path)


@pytest.mark.usefixtures("stale_memory_is_nan")
@pytest.mark.parametrize("kind", ARCHITECTURES)
@pytest.mark.parametrize("task", ROWS)
def test_saving_and_loading_keeps_predictions(task, kind, tmp_path):
    model = new_model(task, kind, layer_pooling="scalar_mix", token_pooling="attention", label_mean=3.0)
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    model.save_pretrained(tmp_path)
    assert load_model(tmp_path).predict(ROWS[task]) == model.predict(ROWS[task])


def test_a_later_format_is_refused(tmp_path):
    new_model().save_pretrained(tmp_path)
    path = tmp_path / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match="format version 99"):
        load_model(tmp_path)


def test_what_is_not_a_model_gets_a_plain_error(encoders, tmp_path):
    with pytest.raises(InputError, match="not a qde model"):
        load_model(encoders())
    with pytest.raises(InputError, match="neither a folder nor a Hub model"):
        load_model(tmp_path / "absent")


def test_further_training_drops_the_old_intervals(vocabulary_model):
    model = load_model(vocabulary_model)
    assert model.predict(ROWS["vocabulary"])[0]["lower"] is not None
    model.train()(**model.processor(ROWS["vocabulary"]))
    assert model.predict(ROWS["vocabulary"])[0]["lower"] is None
    assert not model.config.run.results
