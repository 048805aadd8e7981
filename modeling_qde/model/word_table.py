"""Fixed vectors of English words, as an input of the kernel head."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from .items import VocabularyItem
from .processing_qde import Batch, Block, DifficultyProcessor, Example, InputSource, text_key


class WordTable(nn.Module):
    """Fixed int8 vectors of English words, found by a hash of the word. An unlisted word gets zeros."""

    keys: Tensor
    vectors: Tensor

    def __init__(self, words: int, size: int) -> None:
        super().__init__()
        self.register_buffer("keys", torch.zeros(words, dtype=torch.int64))
        self.register_buffer("vectors", torch.zeros(words, size, dtype=torch.int8))

    def forward(self, word_keys: Tensor) -> tuple[Tensor, Tensor]:
        """The words' vectors, and whether each word is listed."""
        places = torch.searchsorted(self.keys, word_keys).clamp_max(len(self.keys) - 1)
        listed = (self.keys[places] == word_keys).unsqueeze(1)
        return self.vectors[places] * listed, listed


class WordVectors(InputSource):
    name, input_names = "word_vectors", ("word_keys",)

    def blocks(self) -> list[Block]:
        return (
            [Block("word", self.config.word_size, "vector"), Block("word_is_listed")]
            if self.config.word_count
            else []
        )

    def encode(self, items: Sequence[VocabularyItem], processor: DifficultyProcessor) -> list[Example]:
        return [{"word_keys": text_key(item.en_target_word.casefold())} for item in items]

    def compute(self, model: PreTrainedModel, batch: Batch) -> Tensor:
        return torch.cat([part.float() for part in model.words(batch["word_keys"])], 1)
