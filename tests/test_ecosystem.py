"""The habits of Hugging Face's libraries, and machines unlike this one."""

import copy
import subprocess
import sys

import pytest
import torch
from datasets import Dataset
from huggingface_hub.utils import are_progress_bars_disabled
from tiny import new_model, question_rows, values, vocabulary_rows
from transformers import AutoProcessor, DataCollatorWithPadding, Trainer, TrainingArguments, pipeline

from modeling_qde import InputError, load_model
from modeling_qde.model import acceleration
from modeling_qde.pretrained.models import quiet

ROWS = {"vocabulary": vocabulary_rows(24, seed=1), "question": question_rows(48, seed=1)}


@pytest.fixture(params=["vocabulary_model", "lexical_model", "question_model"])
def folder(request):
    return request.getfixturevalue(request.param)


def arguments(tmp_path, **options):
    return TrainingArguments(tmp_path, use_cpu=True, report_to="none", disable_tqdm=True, **options)


def test_a_dict_of_columns_is_several_items(folder):
    model = load_model(folder)
    rows = ROWS[model.config.task][:5]
    columns, expected = Dataset.from_list(rows)[:], model.predict(rows)
    assert model.predict(columns) == expected
    assert pipeline("text-regression", model=str(folder), trust_remote_code=True)(columns) == expected
    batch = AutoProcessor.from_pretrained(folder, trust_remote_code=True)(
        columns, padding=True, return_tensors="pt"
    )
    assert model(**batch).logits[:, 0].tolist() == pytest.approx(values(expected), abs=1e-3)


def test_columns_of_unequal_length_are_refused():
    with pytest.raises(InputError, match="one length"):
        new_model("question").predict({"question": ["One?", "Two?"], "group": ["a"]})


@pytest.mark.parametrize("options", [{}, {"padding": True, "return_tensors": "pt"}])
@pytest.mark.parametrize("batched", [True, False])
def test_mapped_rows_collate_to_the_same_estimates(folder, batched, options):
    model = load_model(folder)
    rows = ROWS[model.config.task][:9]
    mapped = Dataset.from_list(rows).map(model.processor, batched=batched, batch_size=4, fn_kwargs=options)
    for collate in (model.processor, DataCollatorWithPadding(model.processor)):
        for stored in (mapped, mapped.with_format("torch")):
            batch = collate(list(stored))
            assert batch["labels"].tolist() == pytest.approx([row[model.config.label_name] for row in rows])
            assert model(**batch).logits[:, 0].tolist() == pytest.approx(
                values(model.predict(rows)), abs=1e-3
            )


def test_a_plain_trainer_evaluates_learns_and_keeps_the_best(folder, tmp_path):
    model = load_model(folder)
    label = model.config.label_name
    rows = [row | {label: row[label] + 2} for row in ROWS[model.config.task]]
    mapped = Dataset.from_list(rows).map(model.processor, batched=True)

    def metrics(outputs):
        return {"rmse": float(((outputs.predictions[:, 0] - outputs.label_ids) ** 2).mean() ** 0.5)}

    epochs = {"eval_strategy": "epoch", "save_strategy": "epoch", "num_train_epochs": 3}
    settings = arguments(tmp_path, learning_rate=1e-2, load_best_model_at_end=True, **epochs)
    trainer = Trainer(model, settings, model.processor, mapped, mapped, compute_metrics=metrics)
    before = trainer.evaluate()
    expected = (
        (torch.tensor(values(model.predict(rows))) - torch.tensor(mapped[label][:])).square().mean().sqrt()
    )
    assert before["eval_rmse"] == pytest.approx(expected.item(), abs=1e-3) and before["eval_loss"] > 0
    trainer.train()
    after = trainer.evaluate()["eval_rmse"]
    assert after < 0.7 * before["eval_rmse"]
    found = torch.tensor(values(load_model(trainer.state.best_model_checkpoint).predict(rows)))
    assert (found - torch.tensor(mapped[label][:])).square().mean().sqrt().item() == pytest.approx(
        after, abs=1e-2
    )


def test_a_stock_collator_serves_a_model_that_reads_one_sequence(vocabulary_model, tmp_path):
    model = load_model(vocabulary_model)
    mapped = Dataset.from_list(ROWS["vocabulary"]).map(model.processor, batched=True)
    trainer = Trainer(model, arguments(tmp_path), processing_class=model.processor.tokenizer)
    found = trainer.predict(mapped).predictions[:, 0]
    assert found.tolist() == pytest.approx(values(model.predict(ROWS["vocabulary"])), abs=1e-4)


@pytest.mark.parametrize("task", ROWS)
def test_hidden_states_are_the_encoders(task):
    model = new_model(task)
    batch = model.processor(ROWS[task][:3])
    tokens = {
        name: batch[name] for name in ("input_ids", "attention_mask", "token_type_ids") if name in batch
    }
    expected = model.encoder(**tokens, output_hidden_states=True).hidden_states
    torch.testing.assert_close(model(**batch, output_hidden_states=True).hidden_states, expected)
    assert model(**batch).hidden_states is None


def replica(module):
    """A copy as `DataParallel` makes for each GPU, whose weights are plain attributes."""
    other = module._replicate_for_data_parallel()
    other._modules = {
        name: None if child is None else replica(child) for name, child in module._modules.items()
    }
    vars(other).update(module._parameters)
    return other


def test_a_replica_for_a_second_gpu_runs_its_share_of_a_batch(folder):
    model = load_model(folder)
    batch = model.processor(ROWS[model.config.task][:6])
    other = replica(model)
    assert not list(other.parameters())
    share = other(**{name: tensor[3:] for name, tensor in batch.items()}).logits
    torch.testing.assert_close(share, model(**batch).logits[3:], atol=1e-3, rtol=0)


def test_a_torch_without_the_private_operators_is_only_slower(monkeypatch):
    model = new_model()
    expected = values(model.predict(ROWS["vocabulary"]))
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported")
    for name in ("can_pack", "has_bf16"):
        monkeypatch.setattr(acceleration, name, getattr(acceleration, name).__wrapped__)
    assert not acceleration.has_bf16("cpu")
    assert values(copy.deepcopy(model).predict(ROWS["vocabulary"])) == pytest.approx(expected, abs=1e-5)


def test_an_old_transformers_gets_a_plain_message():
    script = (
        "import transformers; transformers.__version__ = '5.4.0'; import modeling_qde.model.configuration_qde"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "needs transformers 5.10 or newer, and 5.4.0 is installed" in run.stderr


def test_loading_does_not_hide_a_downloads_progress():
    with quiet():
        assert not are_progress_bars_disabled()
