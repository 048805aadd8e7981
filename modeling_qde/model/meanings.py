"""What a vocabulary model's readers find, as an input of its heads."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor
from transformers import PreTrainedModel

from .input_sources import Batch, Block, Example, InputSource, text_key
from .items import VocabularyItem
from .lexical_features import CONTEXT, SOURCE, clue_of, without_asides
from .meaning_reader import FINE_MEASURES, MEASURES, RIVAL_MEASURES, meaning_size
from .processing_qde import PART_LENGTH, DifficultyProcessor

PARTS = 3  # the source word, the context and the English word
READER_ITEMS = 512  # whose parts are sorted by length together
VECTORS = ("source_less_word", "word_form")


class Meanings(InputSource):
    """All readers' measures, then all their vectors. An item with no source word is not read."""

    name, input_names, runs_encoder = "meanings", ("word_keys", "clues", "part_ids", "part_mask"), True

    @cached_property
    def columns(self) -> list[tuple[int, str, Block]]:
        """Each block, with its reader's number and that reader's name for it."""
        readers, columns = list(enumerate(self.config.readers)), []
        for n, reader in readers:
            rivals, fine = bool(self.config.rival_words), reader.get("fine_measures", False)
            for name in MEASURES + RIVAL_MEASURES * rivals + FINE_MEASURES * fine:
                needs = CONTEXT if "context" in name else SOURCE
                columns.append((n, name, Block(f"reader_{n}_{name}", needs=needs, for_network=True)))
        for (n, reader), (config, _) in zip(readers, self.config.reader_configs(), strict=True):
            width = min(meaning_size(config), reader.get("vector_size", config.hidden_size))
            for name in VECTORS if width else ():
                columns.append((n, name, Block(f"reader_{n}_{name}", width, "vector", SOURCE)))
        return columns

    def blocks(self) -> list[Block]:
        return [block for *_, block in self.columns]

    def encode(self, items: Sequence[VocabularyItem], processor: DifficultyProcessor) -> list[Example]:
        examples: list[Example] = [
            {
                "word_keys": text_key(word.casefold()),
                "clues": clue_of(word),
                "part_ids": [],
                "truncated": False,
            }
            for word in (item.en_target_word for item in items)
        ]
        prompted = [
            (item, example) for item, example in zip(items, examples, strict=True) if item.L1_source_word
        ]
        texts = [
            text
            for item, _ in prompted
            for text in (without_asides(item.L1_source_word), item.L1_context, item.en_target_word.casefold())
        ]
        for template in processor.reader_templates:
            room = PART_LENGTH - len(template.joined([[]]))
            for number, tokens in enumerate(template.tokenise(texts)):
                _, example = prompted[number // PARTS]
                example["truncated"] |= len(tokens) > room
                example["part_ids"].append(template.joined([tokens[:room]]))
        return examples

    def batches(self, examples: Sequence[Example], device: torch.device) -> list[list[int]]:
        # Readers batch the parts themselves, and read a word once for all the L1s in a step.
        by_word = torch.tensor([example["word_keys"] for example in examples]).argsort()
        return [step.tolist() for step in by_word.split(READER_ITEMS)]

    def compute(self, model: PreTrainedModel, batch: Batch) -> Tensor:
        keys, width = batch["word_keys"], sum(block.width for block in self.blocks())
        columns, prompted = (
            torch.zeros(len(keys), width, device=keys.device),
            batch["part_mask"].flatten(1).any(1),
        )
        if not prompted.any():
            return columns
        ids, mask = (batch[name][prompted].unflatten(1, (-1, PARTS)) for name in ("part_ids", "part_mask"))
        found = [
            reader(model.states_of(n), ids[:, n], mask[:, n], keys[prompted], batch["clues"][prompted])
            for n, reader in enumerate(model.readers)
        ]
        read = [found[n][name].reshape(len(ids), -1)[:, : block.width] for n, name, block in self.columns]
        return columns.index_put((prompted,), torch.cat(read, 1))
