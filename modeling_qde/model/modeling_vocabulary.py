"""The vocabulary model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from .acceleration import full_precision
from .configuration_qde import MmBertForDifficultyWithPOSConfig
from .first_languages import LETTERS
from .heads import NO_LABEL, MlpHead, Pooler, UncertaintyLoss
from .headwords import headword
from .inference import Doubt
from .input_sources import Batch, Example
from .items import WORD_ONLY, VocabularyItem
from .lexical_features import LexicalFeatures, lexical_features
from .meaning_reader import MeaningReader, States, token_states
from .meanings import Meanings
from .modeling_base import DifficultyModel
from .modeling_network import build_encoder
from .processing_qde import DifficultyProcessor
from .token_templates import shorten
from .vocabulary_doubts import find_doubts, find_typical
from .word_lists import single_word
from .word_table import WordTable, WordVectors

CUT_ORDER = ("L1_context", "L1_source_word", "en_target_clue", "en_target_word")


class VocabularyProcessor(DifficultyProcessor):
    config_class = MmBertForDifficultyWithPOSConfig
    source_types = (LexicalFeatures, Meanings, WordVectors)

    @classmethod
    def settings_for(cls, items: Sequence[VocabularyItem], features: bool) -> dict[str, Any]:
        return {
            "features": list(lexical_features(items[0])) if features else [],
            "pos_labels": sorted({item.pos for item in items if item.pos}),
        }

    def prepare(self, item: VocabularyItem) -> VocabularyItem:
        """The item with its headword, and without a prompt that only copies that word."""
        if self.config.trained_in_format == 1:
            return item
        given, word = item.en_target_word, headword(item.en_target_word)
        prompt = headword(item.L1_source_word), headword(item.L1_context)
        if WORD_ONLY in self.config.forms and {*LETTERS.findall(" ".join(prompt))} == {
            *LETTERS.findall(word)
        }:
            item = item.reduced(WORD_ONLY)
        if self.config.word_count and re.fullmatch(r"\w+(-\w+)+", word):
            word = single_word(word)
        clue = item.en_target_clue if len(word) == len(given) else word[0] + "_" * (len(word) - 1)
        return replace(item, en_target_word=word, en_target_clue=clue)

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
    # A frozen encoder's own file of weights can serve as a shard, with parts that nothing here reads.
    _keys_to_ignore_on_load_unexpected: ClassVar[list[str]] = [r"pooler\.dense\.", "position_ids"]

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
            MeaningReader(
                shape, None if reader.get("is_encoder") else build_encoder(shape), config.rival_words
            )
            for reader, (shape, _) in zip(config.readers, config.reader_configs(), strict=True)
        )
        self.regressor = MlpHead(self.head_inputs + tags, hidden, 1, config.head_dropout)
        self.post_init()

    @property
    def encoders(self) -> list[PreTrainedModel]:
        """The main encoder, then the one of each reader, which may be the same."""
        return [self.encoder, *(reader.encoder or self.encoder for reader in self.readers)]

    def states_of(self, number: int) -> States:
        """How one reader reads tokens."""
        encoder = self.encoders[number + 1]
        embeds = self.encoder if self.config.readers[number]["shared"] else encoder
        return partial(token_states, encoder, embeds.get_input_embeddings())

    def find_typical(self, items: Sequence[VocabularyItem], inputs: Mapping[str, Tensor]) -> dict[str, Any]:
        return find_typical(items, list(map(self.processor.as_read, items)), inputs)

    def doubts(self, items: Sequence[VocabularyItem], inputs: Mapping[str, Tensor]) -> list[Doubt | None]:
        if not (typical := self.settings.typical):
            return [None] * len(items)
        return list(find_doubts(typical, items, list(map(self.processor.as_read, items)), inputs))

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
        return self.task_loss(squared_error, pos_logits, batch.get("pos_ids", batch.get("pos_labels")))
