"""A question's words, word runs and letter runs, as hashes. They cover all of it, however long it is.

Saved models read these: never change what they compute.
"""

import re
import zlib
from collections.abc import Iterable, Sequence
from itertools import pairwise

import torch

from .input_sources import Block, Example, InputSource
from .items import QuestionItem

HASH_BITS = 24  # so that a float32 holds each exactly
ITEM_NGRAMS = 1024  # of each kind. A longer item keeps those with the lowest hashes, a fair sample.
NGRAM_FAMILIES = 3  # that must use an n-gram before a model keeps any trace of it
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff"  # scripts that are read letter by letter
WORD = re.compile(rf"[^\W{UNSPACED}]+|[{UNSPACED}]")
TOKEN = re.compile(rf"{WORD.pattern}|\S")


def _plain(text: str) -> str:
    """How long a number is says more than which it is."""
    return re.sub(r"\d", "0", text.casefold())


def _hashed(ngrams: Iterable[str]) -> list[int]:
    return sorted({zlib.crc32(ngram.encode(errors="replace")) % (2**HASH_BITS - 1) + 1 for ngram in ngrams})


def word_ngrams(texts: Iterable[str]) -> list[int]:
    """Runs of one to three words or symbols."""
    runs: set[str] = set()
    for text in texts:
        tokens = TOKEN.findall(_plain(text))
        runs.update(tokens, map(" ".join, pairwise(tokens)))
        runs.update(map(" ".join, zip(tokens, tokens[1:], tokens[2:], strict=False)))
    return _hashed(runs)


def letter_ngrams(texts: Iterable[str]) -> list[int]:
    """Runs of four letters within a word and the spaces around it."""
    words = {f" {word} " for text in texts for word in WORD.findall(_plain(text))}
    return _hashed({word[start : start + 4] for word in words for start in range(max(1, len(word) - 3))})


class Ngrams(InputSource):
    name = "ngrams"

    def blocks(self) -> list[Block]:
        wanted = self.config.kernel_points and self.config.trained_in_format > 1
        return [Block(name, ITEM_NGRAMS, "counts") for name in ("words", "letters") if wanted]

    def encode(self, items: Sequence[QuestionItem], processor: object) -> list[Example]:
        hashes = torch.zeros(len(items), 2, ITEM_NGRAMS, dtype=torch.int32)
        for rows, item in zip(hashes.numpy(), items, strict=True):
            texts = item.blind_texts
            for row, found in zip(rows, (word_ngrams(texts), letter_ngrams(texts)), strict=True):
                row[: len(found)] = found[:ITEM_NGRAMS]
        return [{self.name: rows.flatten()} for rows in hashes]
