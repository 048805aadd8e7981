"""Gradient training of a model's encoder and heads."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import EarlyStoppingCallback, ProgressCallback, TrainerState, TrainingArguments

from ..model.acceleration import uses_bf16
from ..model.errors import FailedTraining
from ..model.inference import run_batches
from ..model.modeling_base import DifficultyModel
from ..processes.group import best_device
from .encoding import Encoded
from .fast_path import fast_training
from .metric import metrics_for
from .recipe import Recipe
from .trainer import DifficultyTrainer, last_checkpoint

logger = logging.getLogger(__name__)

PROBED_ITEMS = 32
LEAST_SPREAD = 0.005  # among items, as a share of a vector's length. Sound encoders have ten times as much


class Progress(ProgressCallback):
    """The progress bar, with one short line for each evaluation."""

    def on_log(
        self,
        args: TrainingArguments,
        state: TrainerState,
        control: object,
        logs: dict[str, float],
        **kwargs: object,
    ) -> None:
        if self.training_bar is None:
            return
        if "loss" in logs:
            self.training_bar.set_postfix(loss=f"{logs['loss']:.3f}", refresh=False)
        if "eval_rmse" in logs:
            shown = [name for name in ("rmse", "mae", "pearson", "pos_accuracy") if f"eval_{name}" in logs]
            scores = ", ".join(f"{name} {logs[f'eval_{name}']:.3f}" for name in shown)
            self.training_bar.write(f"Epoch {state.epoch:.3g}, held out: {scores}", file=self.training_bar.fp)


def choose_trainable(model: DifficultyModel, recipe: Recipe) -> PeftModel | None:
    """Freeze what the recipe does not train. With LoRA, returns the peft model around the encoder."""
    for reader in model.encoders[1:]:
        reader.requires_grad_(False)
    if not recipe.lora_rank:
        model.encoder.get_input_embeddings().requires_grad_(not recipe.freeze_embeddings)
        return None
    lora = LoraConfig(r=recipe.lora_rank, lora_alpha=2 * recipe.lora_rank, target_modules="all-linear")
    return get_peft_model(model.encoder, lora)  # which changes the encoder in place


def finetune(
    model: DifficultyModel, recipe: Recipe, train: Encoded, held: Encoded, checkpoints: Path
) -> TrainerState:
    """Train `model` in place, ending at the epoch with the lowest RMSE on the `held` items."""
    adapted = choose_trainable(model, recipe)
    state = run_trainer(model, recipe, train, held, checkpoints)
    if adapted:
        model.encoder = adapted.merge_and_unload()
    return state


def history(state: TrainerState) -> list[dict[str, float]]:
    """The held-out metrics after each epoch."""
    return [
        {
            "epoch": log["epoch"],
            **{n: log[f"eval_{n}"] for n in ("rmse", "pos_accuracy") if f"eval_{n}" in log},
        }
        for log in state.log_history
        if "eval_rmse" in log
    ]


def refuse_collapse(model: DifficultyModel, examples: list[dict[str, Any]], precision: str) -> None:
    """A deep encoder can learn to ignore its input, while the features keep the loss looking ordinary."""
    vectors = run_batches(model, examples[:: 1 + len(examples) // PROBED_ITEMS], model.embed, precision)
    if (vectors - vectors.mean(0)).norm() < LEAST_SPREAD * vectors.norm():
        raise FailedTraining("the encoder has collapsed: it gives every item the same vector")


def run_trainer(
    model: DifficultyModel, recipe: Recipe, train: Encoded, held: Encoded, checkpoints: Path
) -> TrainerState:
    """Train the weights that require gradients, resuming from `checkpoints`, and return Trainer's state."""
    options = regression_options(model, recipe, train, held)
    return train_or_resume(make_trainer(model, recipe, checkpoints, **options), checkpoints)


def regression_options(
    model: DifficultyModel, recipe: Recipe, train: Encoded, held: Encoded
) -> dict[str, Any]:
    """What `make_trainer` needs for a difficulty model."""
    held = held.part(np.argsort([len(example["input_ids"]) for example in held.examples], stable=True))
    return {
        "bf16": uses_bf16(recipe.precision, best_device().type, model.config.encoder_config.hidden_size),
        "best_by": "rmse",
        "eval_batch_size": 2 * recipe.batch_size,
        "train_dataset": train.examples,
        "eval_dataset": held.examples,
        "data_collator": model.processor.collate,
        "compute_metrics": metrics_for(held.items, model.config.pos_labels),
    }


def make_trainer(
    model: torch.nn.Module | None,
    recipe: Recipe,
    checkpoints: Path,
    *,
    bf16: bool,
    best_by: str,
    eval_batch_size: int,
    **data: Any,
) -> DifficultyTrainer:
    arguments = TrainingArguments(
        output_dir=str(checkpoints),
        num_train_epochs=recipe.epochs,
        per_device_train_batch_size=recipe.batch_size,
        per_device_eval_batch_size=eval_batch_size,
        gradient_accumulation_steps=recipe.gradient_accumulation,
        lr_scheduler_type=recipe.schedule,
        warmup_steps=recipe.warmup_steps,
        seed=recipe.seed,
        bf16=bf16,
        use_cpu=best_device().type == "cpu",
        dataloader_pin_memory=False,
        ddp_broadcast_buffers=False,
        eval_strategy="epoch",
        save_strategy="epoch",
        save_total_limit=2,
        load_best_model_at_end=True,
        metric_for_best_model=best_by,
        greater_is_better=False,
        restore_callback_states_from_checkpoint=True,
        label_names=["labels"],
        remove_unused_columns=False,
        logging_steps=20,
        disable_tqdm=False,
        report_to="none",
    )
    stopping = [EarlyStoppingCallback(recipe.patience)] if recipe.patience else None
    trainer = DifficultyTrainer(recipe, model=model, args=arguments, callbacks=stopping, **data)
    trainer.remove_callback(ProgressCallback)
    trainer.add_callback(Progress)
    return trainer


def train_or_resume(trainer: DifficultyTrainer, checkpoints: Path) -> TrainerState:
    if resume := last_checkpoint(checkpoints):
        logger.info("Resuming from %s", resume)
    with fast_training(trainer.model.encoder, trainer.recipe, trainer.args.bf16):
        trainer.train(resume_from_checkpoint=resume)
    # Without this, later calls would run in bf16.
    trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False)
    return trainer.state
