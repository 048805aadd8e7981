"""Intervals and results belong to the weights that earned them, and an adapter to its base."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from tiny import question_rows, values, vocabulary_rows
from transformers import AutoModel, pipeline

from modeling_qde import InputError, adapt, evaluate, load_model, predict, train

ROWS = question_rows(30, seed=1)


def with_lora(model, **options):
    torch.manual_seed(0)
    return get_peft_model(model, LoraConfig(r=2, target_modules=["query", "value"], **options))


@pytest.fixture(scope="module")
def users_adapter(question_model, tmp_path_factory):
    folder, tuned = (
        tmp_path_factory.mktemp("lora"),
        with_lora(load_model(question_model), init_lora_weights=False),
    )
    tuned.save_pretrained(folder)
    return folder, tuned.predict(ROWS)


def test_a_users_lora_has_no_intervals_by_any_route(question_model, users_adapter, tmp_path):
    folder, expected = users_adapter
    assert values(expected) != pytest.approx(values(load_model(question_model).predict(ROWS)), abs=1e-3)
    wrapped = PeftModel.from_pretrained(
        AutoModel.from_pretrained(question_model, trust_remote_code=True), folder
    )
    routes = [
        wrapped.predict(ROWS),
        pipeline("text-regression", model=str(folder), trust_remote_code=True)(ROWS),
    ]
    wrapped.merge_and_unload().save_pretrained(tmp_path)
    routes += [load_model(name).predict(ROWS) for name in (folder, tmp_path)]
    routes += [load_model(question_model, [folder]).predict(ROWS), expected]
    for results in routes:
        assert values(results) == pytest.approx(values(expected), abs=1e-3)
        assert all(row["lower"] is None and "not measured" in row["note"] for row in results)
    assert "results" not in json.loads((tmp_path / "config.json").read_text())["record"]
    assert not load_model(folder).config.run.results


def test_the_workflows_take_a_users_lora(users_adapter):
    folder, expected = users_adapter
    assert predict(ROWS, folder)["prediction"].tolist() == pytest.approx(values(expected), abs=1e-3)
    errors = torch.tensor(values(expected)) - torch.tensor([row["difficulty"] for row in ROWS])
    assert evaluate(ROWS, folder).row()["rmse"] == pytest.approx(
        errors.square().mean().sqrt().item(), abs=1e-3
    )


@pytest.mark.parametrize("fixture", ["question_model", "lexical_model"])
def test_lora_on_attention_alone_gets_a_gradient(request, fixture):
    model = with_lora(load_model(request.getfixturevalue(fixture)))
    model(**model.processor(ROWS if fixture == "question_model" else vocabulary_rows(8))).loss.backward()
    assert max(w.grad.abs().max() for w in model.parameters() if w.grad is not None) > 1e-6


def test_a_changed_weight_ends_the_intervals_and_another_format_does_not(question_model):
    model = load_model(question_model)
    for dtype in (torch.float64, torch.bfloat16):
        assert load_model(question_model).to(dtype).predict(ROWS)[0]["lower"] is not None
    model.encoder.encoder.layer[0].output.dense.weight.data *= 1.001
    assert model.predict(ROWS)[0]["lower"] is None and not model.config.run.results


def test_intervals_can_be_measured_again(users_adapter, tmp_path):
    model = load_model(users_adapter[0])
    with pytest.raises(InputError, match="item 1: it trained this model"):
        model.measure_intervals(question_rows(120))
    with pytest.raises(InputError, match="need 20"):
        model.measure_intervals(ROWS[:10])
    model.measure_intervals(question_rows(300, seed=2))
    model.save_pretrained(tmp_path)
    frame = predict(question_rows(600, seed=3), tmp_path).dropna(subset="lower")
    assert (
        len(frame) > 550 and 0.85 < frame["difficulty"].between(frame["lower"], frame["upper"]).mean() < 0.95
    )


@pytest.mark.parametrize("saved", ["now", "format-1"])
def test_every_route_refuses_an_adapter_on_another_base(saved, vocabulary_model, tmp_path, monkeypatch):
    rows, base, adapter = vocabulary_rows(30, ["fr"], 3), vocabulary_model, tmp_path / "adapter"
    if saved == "now":
        adapt(rows, adapter, base, epochs=1)
    else:
        monkeypatch.chdir(
            shutil.copytree(Path(__file__).parent / "saved/format-1", tmp_path, dirs_exist_ok=True)
        )
        base = tmp_path / "vocabulary"
    changed = load_model(base)
    changed.encoder.encoder.layer[0].output.dense.weight.data *= 2
    changed.save_pretrained(tmp_path / "changed")
    with pytest.raises(InputError, match="another base"):
        load_model(tmp_path / "changed", [adapter])
    with pytest.raises(InputError, match="another base"):
        PeftModel.from_pretrained(load_model(tmp_path / "changed"), adapter).predict(rows)
    path = adapter / "adapter_config.json"
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"base_model_name_or_path": str(tmp_path / "changed")})
    )
    with pytest.raises(ValueError, match="another base"):
        pipeline("text-regression", model=str(adapter), trust_remote_code=True)(rows)


def test_a_model_that_did_not_beat_the_mean_says_so_each_time(question_model, encoders, tmp_path, caplog):
    labels = [row["difficulty"] for row in question_rows(80, 5)]
    rows = [row | {"difficulty": label} for row, label in zip(question_rows(80), labels, strict=True)]
    train(rows, tmp_path / "noise", encoder=encoders(), kernel_points=32)
    model = load_model(tmp_path / "noise")
    for _ in range(2):
        caplog.clear()
        assert all("not measurably better than the mean" in row["note"] for row in model.predict(ROWS))
        assert caplog.text.count("not measurably better") == 1
    assert not any("mean" in row["note"] for row in load_model(question_model).predict(ROWS))
