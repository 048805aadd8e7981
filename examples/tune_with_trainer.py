"""Tune a saved model further with the plain Hugging Face tools: datasets, evaluate, Trainer and peft.

python examples/tune_with_trainer.py MODEL ITEMS.jsonl OUTPUT
"""

import sys
import tempfile

import evaluate
from datasets import load_dataset
from peft import LoraConfig, get_peft_model
from transformers import AutoModel, Trainer, TrainingArguments

from modeling_qde import METRIC_PATH

name, items, output = sys.argv[1:]
model = AutoModel.from_pretrained(name, trust_remote_code=True)

# These splits are at random. If your items come in families, such as clones, keep each family in one part.
parts = load_dataset("json", data_files=items, split="train").train_test_split(0.4, seed=0)
held = parts["test"].train_test_split(0.5, seed=0)  # one half picks the epoch, the other sizes the intervals
train, validation = (rows.map(model.processor, batched=True) for rows in (parts["train"], held["train"]))

metric = evaluate.load(METRIC_PATH)
tuned = get_peft_model(
    model, LoraConfig(r=8, target_modules=["query", "value", "q", "v"], modules_to_save=["regressor"])
)
with tempfile.TemporaryDirectory() as checkpoints:
    arguments = TrainingArguments(
        checkpoints,
        num_train_epochs=6,
        learning_rate=1e-3,
        eval_strategy="epoch",
        save_strategy="epoch",
        load_best_model_at_end=True,
        metric_for_best_model="rmse",
        greater_is_better=False,
        dataloader_pin_memory=False,
    )
    trainer = Trainer(
        tuned,
        arguments,
        data_collator=model.processor,
        train_dataset=train,
        eval_dataset=validation,
        compute_metrics=lambda found: metric.compute(
            predictions=found.predictions, references=found.label_ids
        ),
    )
    before = trainer.evaluate()["eval_rmse"]
    trainer.train()
    print(f"RMSE {before:.3f} before, {trainer.evaluate()['eval_rmse']:.3f} after")

merged = tuned.merge_and_unload()
merged.measure_intervals(held["test"])  # the old intervals went with the old weights
merged.save_pretrained(output)  # pipeline("text-regression", model=output, trust_remote_code=True) opens it
