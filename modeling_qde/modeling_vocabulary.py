"""The vocabulary model."""

from typing import Any

import torch
from torch import Tensor

from .configuration_qde import MmBertForDifficultyWithPOSConfig
from .heads import MlpHead, WordTable
from .loss import UncertaintyLoss
from .modeling_base import DifficultyModel, DifficultyOutput
from .pooling import Pooler


class MmBertForDifficultyWithPOS(DifficultyModel):
    """Difficulty of a vocabulary item, helped by a part-of-speech task (Li, Aguinalde and Shin, 2026).

    The POS head has its own pooling. Its logits join the regressor's input detached, so the regression
    cannot bend them. `pos_labels` only ever enter the loss.

    >>> model = MmBertForDifficultyWithPOS.from_pretrained("my-model")
    >>> model.predict([{"en_target_word": "house", "L1": "es", "L1_source_word": "casa", "L1_context": ""}])
    """

    config_class = MmBertForDifficultyWithPOSConfig

    def __init__(self, config: MmBertForDifficultyWithPOSConfig) -> None:
        super().__init__(config)
        hidden = config.head_size or self.width
        tags = len(config.pos_labels) if config.predicts_pos else 0
        if tags:
            self.pos_pooler = Pooler(config)
            self.pos_head = MlpHead(self.width, hidden, tags, config.head_dropout)
            self.task_loss = UncertaintyLoss()
        if config.word_count:
            self.words = WordTable(config.word_count, config.word_size)
        self.regressor = MlpHead(self.head_inputs + tags, hidden, 1, config.head_dropout)
        self.post_init()

    def kernel_blocks(self) -> list[int]:
        config = self.config
        return [1] * len(config.features) + ([config.word_size, 1] if config.word_count else [])

    def kernel_inputs(
        self, features: Tensor | None = None, word_keys: Tensor | None = None, **_: Any
    ) -> Tensor:  # type: ignore[override]
        parts = [self.feature_encoder.standardise(features)]
        if self.config.word_count:
            parts += self.words(word_keys)
        return torch.cat([part.float() for part in parts], 1)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        features: Tensor | None = None,
        word_keys: Tensor | None = None,
        strata: Tensor | None = None,
        labels: Tensor | None = None,
        pos_labels: Tensor | None = None,
        **kwargs: Any,
    ) -> DifficultyOutput:
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        layers, extras = self.read_item(input_ids, mask, features)
        with self.full_precision():
            pos_logits = None
            if self.config.predicts_pos:
                pos_logits = self.pos_head(self.pos_pooler(layers, mask))
                extras.append(pos_logits.detach())
            estimate = self.regressor(torch.cat([self.pooler(layers, mask), *extras], 1))
            if self.config.kernel_weight:
                estimate = self.blend(estimate, self.kernel_inputs(features, word_keys), strata)
            output = self.score(estimate, labels)
            loss = output.loss
            if loss is not None and pos_logits is not None:
                loss = self.task_loss(loss, pos_logits, pos_labels)
        return DifficultyOutput(loss=loss, logits=output.logits, pos_logits=pos_logits)
