"""The vocabulary model."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from .acceleration import full_precision
from .configuration_qde import MmBertForDifficultyWithPOSConfig
from .heads import NO_LABEL, MlpHead, Pooler, UncertaintyLoss
from .items import VocabularyItem
from .lexical_features import LexicalFeatures
from .meaning_reader import MeaningReader, Meanings
from .modeling_base import DifficultyModel, build_encoder
from .processing_qde import Batch, DifficultyProcessor, Example, shorten
from .word_table import WordTable, WordVectors

CUT_ORDER = ("L1_context", "L1_source_word", "en_target_clue", "en_target_word")


class VocabularyProcessor(DifficultyProcessor):
    config_class = MmBertForDifficultyWithPOSConfig
    source_types = (LexicalFeatures, Meanings, WordVectors)

    @classmethod
    def settings_for(cls, items: Sequence[VocabularyItem], features: bool) -> dict[str, Any]:
        return {
            "features": list(LexicalFeatures.measure(items[0])) if features else [],
            "pos_labels": sorted({item.pos for item in items if item.pos}),
        }

    def tokens(self, items: Sequence[VocabularyItem]) -> list[Example]:
        config, template, fields = self.config, self.template, self.config.input_fields
        columns = [template.tokenise([getattr(item, name) for item in items]) for name in fields]
        room = config.max_length - len(template.joined([[] for _ in fields]))
        pos_ids = {label: place for place, label in enumerate(config.pos_labels)}
        examples = []
        for item, *parts in zip(items, *columns, strict=True):
            truncated = shorten([[parts[fields.index(name)]] for name in CUT_ORDER if name in fields], room)
            examples.append({"input_ids": template.joined(parts), "truncated": truncated})
            if config.predicts_pos:
                examples[-1]["pos_ids"] = pos_ids.get(item.pos, NO_LABEL)
        return examples


class MmBertForDifficultyWithPOS(DifficultyModel):
    """Difficulty of a vocabulary item, helped by a part-of-speech task (Li, Aguinalde and Shin, 2026).

    The POS head has its own pooling. Its logits join the regressor's input detached, so the regression
    cannot bend them. The true tags, `pos_ids`, only ever enter the loss.

    >>> model = MmBertForDifficultyWithPOS.from_pretrained("my-model")
    >>> model.predict([{"en_target_word": "house", "L1": "es", "L1_source_word": "casa", "L1_context": ""}])
    """

    processor_class = VocabularyProcessor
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
            MeaningReader(build_encoder(reader), config.rival_words) for reader, _ in config.reader_configs()
        )
        self.regressor = MlpHead(self.head_inputs + tags, hidden, 1, config.head_dropout)
        self.post_init()

    def read_texts(self, number: int, ids: Tensor, mask: Tensor) -> Tensor:
        """One reader's vectors for each text."""
        shared = self.config.readers[number]["shared"]
        reader: Any = self.readers[number]
        return reader.read(ids, mask, self.encoder.get_input_embeddings() if shared else None)

    @property
    def encoders(self) -> list[PreTrainedModel]:
        return [self.encoder, *(reader.encoder for reader in self.readers)]

    def run_network(self, batch: Batch) -> tuple[Tensor, Tensor | None]:
        if not self.config.predicts_pos:
            return super().run_network(batch)
        layers, extras = self.read_item(batch)
        mask = batch["attention_mask"]
        with full_precision(mask):
            pos_logits = self.pos_head(self.pos_pooler(layers, mask))
            inputs = torch.cat([self.pooler(layers, mask), *extras, pos_logits.detach()], 1)
            return self.regressor(inputs), pos_logits

    def total_loss(self, squared_error: Tensor, pos_logits: Tensor | None, batch: Batch) -> Tensor:
        if pos_logits is None:
            return squared_error
        return self.task_loss(squared_error, pos_logits, batch.get("pos_ids"))
