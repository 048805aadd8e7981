"""What is known of an English word alone, worked out in advance: a vector, and some named facts."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from .input_sources import Batch, Block, Example, InputSource, text_key
from .items import VocabularyItem
from .processing_qde import DifficultyProcessor


class WordTable(nn.Module):
    """A fixed int8 row for each English word, found by its hash. An unlisted word gets zeros."""

    keys: Tensor
    vectors: Tensor

    def __init__(self, words: int, size: int) -> None:
        super().__init__()
        self.register_buffer("keys", torch.zeros(words, dtype=torch.int64))
        self.register_buffer("vectors", torch.zeros(words, size, dtype=torch.int8))

    def forward(self, word_keys: Tensor) -> tuple[Tensor, Tensor]:
        """The words' rows, and whether each word is listed."""
        places = torch.searchsorted(self.keys, word_keys).clamp_max(len(self.keys) - 1)
        listed = (self.keys[places] == word_keys).unsqueeze(1)
        return self.vectors[places] * listed, listed


class WordVectors(InputSource):
    name, input_names = "word_vectors", ("word_keys",)

    def blocks(self) -> list[Block]:
        config = self.config
        if not config.word_count:
            return []
        facts = [Block(name, for_network=True) for name in config.word_facts]
        return [Block("word", config.word_size - len(facts), "vector"), *facts, Block("word_is_listed")]

    def encode(self, items: Sequence[VocabularyItem], processor: DifficultyProcessor) -> list[Example]:
        return [{"word_keys": text_key(item.en_target_word.casefold())} for item in items]

    def compute(self, model: PreTrainedModel, batch: Batch) -> Tensor:
        return torch.cat([part.float() for part in model.words(batch["word_keys"])], 1)
