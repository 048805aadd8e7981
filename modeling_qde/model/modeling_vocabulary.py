"""The vocabulary model."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig

from .configuration_qde import MmBertForDifficultyWithPOSConfig
from .heads import MlpHead, Pooler, UncertaintyLoss, WordTable
from .meaning_reader import PARTS, MeaningReader, meaning_size
from .modeling_base import DifficultyModel, DifficultyOutput, build_encoder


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
        self.readers = nn.ModuleList(
            MeaningReader(build_encoder(AutoConfig.for_model(**reader["config"])), config.rival_words)
            for reader in config.readers
        )
        self.regressor = MlpHead(self.head_inputs + tags, hidden, 1, config.head_dropout)
        self.post_init()

    def read_texts(self, number: int, ids: Tensor, mask: Tensor) -> Tensor:
        """One reader's vectors for each text."""
        shared = self.config.readers[number]["shared"]
        reader: Any = self.readers[number]
        return reader.read(ids, mask, self.encoder.get_input_embeddings() if shared else None)

    @torch.no_grad()
    def meanings(self, **batch: Any) -> Tensor:
        """All readers' measures, then all their vectors. Training works them out once and passes them in."""
        if batch.get("meanings") is not None:
            return batch["meanings"]
        ids, mask = (
            batch[name].unflatten(0, (-1, len(self.readers), len(PARTS)))
            for name in ("part_ids", "part_mask")
        )
        found = []
        for number, reader in enumerate(self.readers):
            parts = self.read_texts(number, ids[:, number].flatten(0, 1), mask[:, number].flatten(0, 1))
            with self.full_precision():
                found.append(reader(parts.unflatten(0, (-1, len(PARTS))), batch["word_keys"], batch["clues"]))
        measures, vectors = zip(*found, strict=True)
        return torch.cat([*measures, *vectors], 1)

    def feature_values(self, features: Tensor | None = None, **batch: Any) -> Tensor | None:
        if features is None or not self.readers:
            return features
        return torch.cat([features, self.meanings(**batch)], 1)[:, : self.config.feature_count]

    def kernel_blocks(self) -> list[int]:
        config = self.config
        sizes = [meaning_size(AutoConfig.for_model(**reader["config"])) for reader in config.readers]
        vectors = [width for size in sizes for width in (size, size)]
        return [1] * config.feature_count + vectors + ([config.word_size, 1] if config.word_count else [])

    def kernel_inputs(self, **batch: Any) -> Tensor:
        config, values = self.config, batch["features"]
        if self.readers:
            values = torch.cat([values, self.meanings(**batch)], 1)
        parts = [
            self.feature_encoder.standardise(values[:, : config.feature_count]),
            values[:, config.feature_count :],
        ]
        if config.word_count:
            parts += self.words(batch["word_keys"])
        return torch.cat([part.float() for part in parts], 1)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        features: Tensor | None = None,
        word_keys: Tensor | None = None,
        clues: Tensor | None = None,
        part_ids: Tensor | None = None,
        part_mask: Tensor | None = None,
        meanings: Tensor | None = None,
        strata: Tensor | None = None,
        labels: Tensor | None = None,
        pos_labels: Tensor | None = None,
        **kwargs: Any,
    ) -> DifficultyOutput:
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        if self.readers and meanings is None and part_ids is not None:
            meanings = self.meanings(part_ids=part_ids, part_mask=part_mask, word_keys=word_keys, clues=clues)
        layers, extras = self.read_item(input_ids, mask, self.feature_values(features, meanings=meanings))
        with self.full_precision():
            pos_logits = None
            if self.config.predicts_pos:
                pos_logits = self.pos_head(self.pos_pooler(layers, mask))
                extras.append(pos_logits.detach())
            estimate = self.regressor(torch.cat([self.pooler(layers, mask), *extras], 1))
            if self.settings.kernel_weight:
                inputs = self.kernel_inputs(features=features, meanings=meanings, word_keys=word_keys)
                estimate = self.blend(estimate, inputs, strata)
            output = self.score(estimate, labels)
            loss = output.loss
            if loss is not None and pos_logits is not None:
                loss = self.task_loss(loss, pos_logits, pos_labels)
        return DifficultyOutput(loss=loss, logits=output.logits, pos_logits=pos_logits)
