import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from tiny import ARCHITECTURES, QUICK, new_model, question_rows, values, vocabulary_rows
from transformers import AutoModel

from modeling_qde import InputError, load_model, train
from modeling_qde.cli import main
from modeling_qde.files import read_items
from modeling_qde.training import trainer
from modeling_qde.training.build import choose_encoder
from modeling_qde.training.encoding import Encoded
from modeling_qde.training.finetune import run_trainer
from modeling_qde.training.fitting import hold_out
from modeling_qde.training.metric import DifficultyMetric
from modeling_qde.training.recipe import Recipe, load_recipe

ROWS, NEW = vocabulary_rows(40), vocabulary_rows(30, seed=1)


@pytest.fixture
def quick(encoders, tmp_path):
    def run(name="model", rows=ROWS, **settings):
        return train(rows, tmp_path / name, **({"encoder": encoders(), "recipe": "paper"} | QUICK | settings))

    return run


def error(model, rows):
    labels = torch.tensor([row[model.config.label_name] for row in rows])
    return (torch.tensor(values(model.predict(rows))) - labels).square().mean().sqrt().item()


def test_the_network_learns_both_tasks(quick):
    settings = {"epochs": 6, "learning_rate": 1e-3, "encoder_dropout": 0, "batch_size": 16}
    model = quick(rows=vocabulary_rows(300), token_pooling="mean", layer_pooling="scalar_mix", **settings)
    assert error(model, NEW) < 0.6  # the labels spread by 1.4, of which 0.3 is noise
    assert model.config.record["history"][-1]["pos_accuracy"] > 0.7
    assert model.task_loss.log_variances.abs().min() > 0.1


@pytest.mark.parametrize(
    ("fixture", "rows"), [("lexical_model", NEW), ("question_model", question_rows(60, seed=1))]
)
def test_the_default_recipes_learn(request, fixture, rows):
    assert error(load_model(request.getfixturevalue(fixture)), rows) < 0.45


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_every_encoder_trains_by_the_default_recipe_and_is_saved_whole(quick, encoders, kind, tmp_path):
    model = quick(recipe="default", encoder=encoders(kind), epochs=1, kernel_points=16, rival_words=50)
    assert values(load_model(tmp_path / "model").predict(NEW)) == pytest.approx(
        values(model.predict(NEW)), abs=1e-5
    )
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_readers_with_tokenizers_of_their_own(quick, encoders, tmp_path):
    readers = [encoders("xlm-roberta"), "encoder"]
    model = quick(recipe="default", readers=readers, epochs=1, kernel_points=16, rival_words=0)
    assert values(load_model(tmp_path / "model").predict(NEW)) == pytest.approx(
        values(model.predict(NEW)), abs=1e-5
    )
    assert encoders("xlm-roberta") not in (tmp_path / "model/config.json").read_text()


def test_accumulated_batches_equal_one_large_batch(tmp_path):
    rows = [row | {"en_target_pos": None} if n % 3 == 0 else row for n, row in enumerate(vocabulary_rows(8))]
    items, gradients = read_items(rows, labelled=True).items, []

    def note(*_):
        gradients.append(torch.cat([weight.grad.flatten() for weight in model.parameters()]))

    for size, steps in ((16, 1), (4, 4)):
        model = new_model(kind="modernbert", head_dropout=0.0)
        encoded = Encoded(items, model.processor.encode(items))
        recipe = Recipe("", epochs=1, batch_size=size, gradient_accumulation=steps)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(trainer.DifficultyTrainer, "_clip_grad_norm", note)
            run_trainer(model, recipe, encoded, encoded, tmp_path / str(size))
    assert gradients[0].abs().max() > 0.1
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-3)


def test_seeds(quick):
    first, again, other = (values(quick(str(n), seed=seed).predict(NEW)) for n, seed in enumerate((1, 1, 2)))
    assert first == again != other


@pytest.mark.parametrize("lora_rank", [0, 2])
def test_a_killed_run_resumes_to_the_same_model(quick, monkeypatch, tmp_path, lora_rank):
    settings = {"batch_size": 8, "lora_rank": lora_rank}
    monkeypatch.setattr(trainer, "CHECKPOINT_STEPS", 5)
    expected, steps = values(quick("whole", **settings).predict(NEW)), []

    def kill(self, args, state, *_, **__):
        steps.append(state.global_step)
        if len(steps) == 13:
            raise KeyboardInterrupt

    monkeypatch.setattr(trainer.Checkpoints, "on_step_begin", kill)
    with pytest.raises(KeyboardInterrupt):
        quick(**settings)
    assert not (tmp_path / "model").exists()
    (next((tmp_path / "model.checkpoints").iterdir()) / "checkpoint-12").mkdir()  # cut short by the kill
    assert values(quick(**settings).predict(NEW)) == expected
    assert steps[12:14] == [12, 10]
    assert not (tmp_path / "model.checkpoints").exists()


def test_the_best_epoch_is_kept_and_patience_stops_the_run(quick):
    contrary = [row | {"GLMM_score": 3 - row["GLMM_score"]} for row in NEW]
    model = quick(validation=contrary, token_pooling="mean", epochs=40, patience=3, batch_size=8)
    history = [epoch["rmse"] for epoch in model.config.record["history"]]
    assert len(history) == history.index(min(history)) + 4
    assert error(model, contrary) == pytest.approx(min(history), abs=1e-4)


def test_a_failed_run_saves_nothing(quick, tmp_path):
    with pytest.raises(InputError, match="failed"):
        quick(learning_rate=1e4)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_a_sound_encoder_is_not_called_collapsed(kind, encoders, tmp_path):
    train(ROWS, tmp_path / "model", recipe="paper", encoder=encoders(kind), epochs=1)
    assert (tmp_path / "model/model.safetensors").exists()


def test_a_collapsed_run_saves_nothing(encoders, tmp_path):
    flat = shutil.copytree(encoders(), tmp_path / "flat")
    encoder = AutoModel.from_pretrained(flat)
    last = encoder.encoder.layer[-1].output.LayerNorm
    last.weight.data.fill_(1e-3)
    last.bias.data.fill_(1)
    encoder.save_pretrained(flat)
    with pytest.raises(InputError, match="gives every item the same vector"):
        train(ROWS, tmp_path / "model", recipe="paper", encoder=str(flat), epochs=1)
    assert list(tmp_path.iterdir()) == [flat]


def test_scalars_have_their_own_rate_and_no_decay(tmp_path):
    from modeling_qde.training.finetune import make_trainer

    model = new_model(layer_pooling="scalar_mix")
    recipe = Recipe("", learning_rate=1e-5, head_learning_rate=1e-3, weight_decay=0.1)
    made = make_trainer(
        model, recipe, tmp_path, bf16=False, best_by="rmse", eval_batch_size=1, eval_dataset=[{}]
    )
    groups = {
        id(w): (g["lr"], g["weight_decay"]) for g in made.create_optimizer().param_groups for w in g["params"]
    }
    assert groups[id(model.pooler.mix.gamma)] == groups[id(model.task_loss.log_variances)] == (1e-2, 0)
    assert groups[id(model.regressor.dense.weight)] == (1e-3, 0.1)
    assert groups[id(model.encoder.get_input_embeddings().weight)] == (1e-5, 0.1)


def test_batches_are_of_like_length_and_new_each_epoch():
    lengths = torch.randint(5, 60, (1003,), generator=torch.Generator().manual_seed(0))
    sampler = trainer.LikeLengthSampler(lengths.tolist(), 16, seed=0)
    first = list(sampler)
    sampler.set_epoch(1)
    assert sorted(first) == list(range(1003)) and list(sampler) != first
    assert sum(len(batch) * batch.max() for batch in lengths[first].split(16)) < 1.05 * lengths.sum()


def test_the_held_out_part_shares_no_word_with_the_rest():
    kept, held = hold_out(read_items(vocabulary_rows(500)), None, Recipe(""))
    assert len(held) == 100
    assert not {item.en_target_word for item in kept} & {item.en_target_word for item in held}


def test_with_a_holdout_the_validation_items_are_only_reported(quick):
    model = quick(rows=vocabulary_rows(100), validation=NEW, holdout=0.3)
    assert model.config.record["results"]["validation"]["all"]["rmse"] == pytest.approx(
        error(model, NEW), abs=1e-4
    )
    assert not any(model.has_seen(read_items(NEW).items))


def test_training_without_pos_labels(quick):
    model = quick(
        rows=[{name: cell for name, cell in row.items() if name != "en_target_pos"} for row in ROWS]
    )
    assert not model.config.predicts_pos


def test_a_small_bank_says_that_it_has_no_intervals(quick, caplog):
    assert quick(rows=ROWS[:24]).predict(NEW)[0]["lower"] is None
    assert "No interval" in caplog.text


def test_a_saved_model_holds_no_item_text_or_local_path(lexical_model, encoders):
    saved = b"".join(path.read_bytes() for path in lexical_model.iterdir())
    words = [row["en_target_word"] for row in vocabulary_rows(200) if len(row["en_target_word"]) > 6]
    assert not [text for text in (*words, encoders()) if text.encode() in saved]


def test_separate_scales_keep_separate_origins(encoders, tmp_path):
    def on_scales(rows):
        return [
            row | {"scale": "ab"[n % 2], "difficulty": row["difficulty"] + n % 2 * 10}
            for n, row in enumerate(rows)
        ]

    model = train(on_scales(question_rows(120)), tmp_path / "model", encoder=encoders(), kernel_points=64)
    assert error(model, on_scales(question_rows(40, seed=1))) < 0.5
    assert model.config.record["results"]["held_out"]["all"]["baseline_rmse"] < 1.2


def test_labels_that_the_text_cannot_explain_get_a_plain_verdict(encoders, tmp_path, capsys):
    rows = [
        a | {"difficulty": b["difficulty"]}
        for a, b in zip(question_rows(80), question_rows(80, 5), strict=True)
    ]
    pd.DataFrame(rows).to_parquet(tmp_path / "bank.parquet")
    arguments = ["--output", str(tmp_path / "model"), "--encoder", encoders(), "--set", "kernel_points=32"]
    assert main(["train", "--train", str(tmp_path / "bank.parquet"), *arguments]) == 0
    assert "The model is no better than the" in capsys.readouterr().out


def test_the_question_papers_dropouts_are_applied(encoders, tmp_path):
    for kind in ("bert", "distilbert"):
        model = train(question_rows(20), tmp_path / kind, recipe="paper", encoder=encoders(kind), epochs=1)
        assert {module.p for module in model.encoder.modules() if isinstance(module, torch.nn.Dropout)} == {
            0.2
        }
        assert model.regressor.dropout.p == 0.3


def test_training_from_an_answer_log(encoders, tmp_path, caplog):
    torch.manual_seed(0)
    rows = question_rows(60)
    chances = torch.sigmoid(torch.randn(300, 1) - torch.tensor([row.pop("difficulty") for row in rows]))
    log = pd.DataFrame(torch.bernoulli(chances).int().numpy(), columns=[row["item_id"] for row in rows])
    rows += [rows[0], rows[1] | {"question": "Another question?"}]
    model = train(rows, tmp_path / "model", log=log.iloc[:, :50], encoder=encoders(), kernel_points=32)
    assert model.config.record["train_rows"] == 49
    assert "cannot be told apart in the input, and are left out: q00001" in caplog.text
    assert error(model, question_rows(60, seed=1)) < 0.55


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"validation": ROWS[3:5]}, "also in"),
        ({"validation": vocabulary_rows(3, ["fr"], 1)}, "no items for 'fr'"),
        ({"rows": [row | {"GLMM_score": 1} for row in ROWS]}, "do not vary"),
        ({"rows": ROWS[:4]}, "2 different items"),
        ({"rows": [*ROWS, ROWS[0] | {"GLMM_score": "hard"}]}, "81.*GLMM_score.*hard"),
        ({"encoder": "no/such/encoder"}, "no/such/encoder cannot be loaded"),
        ({"recipe": "nope"}, "those are baseline, "),
        ({"epoch": 2}, "did you mean epochs"),
        ({"batch_size": 0}, "batch_size must be greater than 0"),
        ({"layer_pooling": "sum"}, "must be 'none', 'mean'"),
        ({"encoding": "all"}, "not a setting of vocabulary"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(quick, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        quick(**settings)
    assert list(tmp_path.iterdir()) == []


def test_a_model_is_replaced_only_on_request(quick):
    quick(epochs=1)
    with pytest.raises(InputError, match="overwrite=True"):
        quick()
    assert len(quick(overwrite=True).config.record["history"]) == 3


def test_flags_override_a_recipe_file(encoders, tmp_path):
    pd.DataFrame(ROWS).to_csv(tmp_path / "bank.csv", index=False)
    (tmp_path / "mine.yaml").write_text(
        f"encoder: {encoders()}\nepochs: 9\nlearning_rate: 2e-3\ntoken_pooling: mean"
    )
    command = f"train --train {tmp_path}/bank.csv --output {tmp_path}/m --recipe {tmp_path}/mine.yaml"
    assert main([*command.split(), "--epochs", "1", "--layer-pooling", "max", "--single-task"]) == 0
    config = json.loads((tmp_path / "m/config.json").read_text())
    assert (config["layer_pooling"], config["token_pooling"], config["multi_task"]) == ("max", "mean", False)
    assert (config["record"]["settings"]["learning_rate"], len(config["record"]["history"])) == (0.002, 1)


def test_the_encoder_follows_the_banks_language():
    recipe = replace(load_recipe("question"), encoder="any", english_encoder="english")
    english, other = (
        read_items([{"question": text}]).items for text in ("Which of these?", "Qual a capital?")
    )
    assert [choose_encoder(recipe, items) for items in (english, other, english + other)] == [
        "english",
        "any",
        "any",
    ]


@pytest.mark.corpus
def test_the_metric_gives_the_official_baselines_scores(data_dir):
    frames = [
        pd.read_csv(data_dir / f"kvl/data/dev/{l1}/kvl_shared_task_{l1}_dev.csv").merge(
            pd.read_csv(data_dir / f"kvl/predictions/open/dev/{l1}/baseline_open_xx_preds.csv")
        )
        for l1 in ("es", "de", "cn")
    ]
    dev = pd.concat(frames)
    scores = DifficultyMetric().compute(
        predictions=dev.prediction, references=dev.GLMM_score, strata=list(dev.L1)
    )
    assert [round(scores[f"rmse_{l1}"], 3) for l1 in ("es", "de", "cn")] == [1.206, 1.149, 1.021]
    assert [round(scores[f"pearson_{l1}"], 3) for l1 in ("es", "de", "cn")] == [0.787, 0.800, 0.804]


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_lora_in_bf16_leaves_an_fp32_model_with_exact_frozen_weights(quick, encoders, kind):
    model = quick(encoder=encoders(kind), lora_rank=2, precision="bf16", epochs=1)
    base = load_file(f"{encoders(kind)}/model.safetensors")
    changes = {name: weight - base[name] for name, weight in model.encoder.state_dict().items()}
    assert {weight.dtype for weight in model.parameters()} == {torch.float32}
    assert {torch.linalg.matrix_rank(c, atol=1e-6).item() for c in changes.values() if c.ndim == 2} == {0, 2}
    assert not any(change.any() for change in changes.values() if change.ndim == 1)
