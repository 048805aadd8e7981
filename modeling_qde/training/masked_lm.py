"""Masked-language-model training, on the same trainer as the difficulty models."""

from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoModelForMaskedLM,
    DataCollatorForLanguageModeling,
    PreTrainedModel,
    PreTrainedTokenizerBase,
    set_seed,
)

from ..model.acceleration import uses_bf16
from ..model.errors import InputError
from ..model.processing_qde import Template
from ..pretrained import load_encoder
from ..processes.group import best_device
from .finetune import make_trainer, train_or_resume
from .recipe import Recipe

MASKED_SHARE = 0.15
FEWEST_PASSAGES = 4
IGNORED = -100


class MaskedOnly(torch.nn.Module):
    """Scores only the masked tokens: scoring them all can cost more than the encoder does."""

    def __init__(self, model: PreTrainedModel) -> None:
        super().__init__()
        self.encoder = model

    def forward(
        self, input_ids: torch.Tensor, attention_mask: torch.Tensor, labels: torch.Tensor
    ) -> dict[str, Any]:
        masked = labels != IGNORED
        with self.encoder.get_output_embeddings().register_forward_pre_hook(
            lambda _, inputs: inputs[0][masked]
        ):
            logits = self.encoder(input_ids=input_ids, attention_mask=attention_mask).logits
        loss = torch.nn.functional.cross_entropy(logits.float(), labels[masked], reduction="sum")
        return {"loss": loss / masked.sum().clamp_min(1)}


def passages(
    paragraphs: list[str], tokenizer: PreTrainedTokenizerBase, length: int
) -> list[dict[str, list[int]]]:
    """The text as one stream, cut into sequences that are full and so need no padding."""
    template = Template(tokenizer)
    room = length - len(template.joined([[]]))
    stream = [
        token
        for start in range(0, len(paragraphs), 1000)
        for tokens in template.tokenise(paragraphs[start : start + 1000])
        for token in tokens
    ]
    return [
        {"input_ids": template.joined([stream[start : start + room]])}
        for start in range(0, len(stream), room)
    ]


def fit_masked_lm(
    paragraphs: list[str], recipe: Recipe, checkpoints: Path
) -> tuple[PreTrainedModel, PreTrainedTokenizerBase, dict[str, float]]:
    """The trained model, its tokenizer, and the held-out loss before and after."""
    set_seed(recipe.seed)
    model, tokenizer = load_encoder(recipe.encoder, dropout=recipe.encoder_dropout, kind=AutoModelForMaskedLM)
    if tokenizer.mask_token_id is None:
        raise InputError(f"{recipe.encoder} has no mask token, so it cannot be pre-trained in this way")
    model.get_input_embeddings().requires_grad_(not recipe.freeze_embeddings)
    examples = passages(
        paragraphs, tokenizer, min(recipe.max_length, model.config.max_position_embeddings - 2)
    )
    if len(examples) < FEWEST_PASSAGES:
        raise InputError(
            f"the documents are too short: {len(examples)} passages, of {FEWEST_PASSAGES} needed"
        )
    count = min(max(1, round(len(examples) * (recipe.holdout or 0))), len(examples) - 1)
    examples = [examples[place] for place in torch.randperm(len(examples))]
    mask = DataCollatorForLanguageModeling(tokenizer, mlm_probability=MASKED_SHARE)
    # Masked once, so that every evaluation asks the same questions.
    held = [
        mask(examples[start : min(start + recipe.batch_size, count)])
        for start in range(0, count, recipe.batch_size)
    ]

    trainer = make_trainer(
        MaskedOnly(model),
        recipe,
        checkpoints,
        bf16=uses_bf16(recipe.precision, best_device().type, model.config.hidden_size),
        best_by="loss",
        eval_batch_size=1,
        train_dataset=examples[count:],
        eval_dataset=held,
        data_collator=lambda rows: rows[0] if "labels" in rows[0] else mask(rows),
    )
    before = trainer.evaluate()["eval_loss"]
    state = train_or_resume(trainer, checkpoints)
    return model, tokenizer, {"loss_before": round(before, 4), "loss_after": round(state.best_metric, 4)}
