"""The packaged table of English words: their forms, facts and estimates. `build.py` writes it."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet
from rapidfuzz import distance, process

from ..model.word_lists import fold

TABLE = Path(__file__).with_name("lexicon.parquet")
STEPS = 1000  # estimates are stored as whole thousandths
LEVELS = ("", "A1", "A2", "B1", "B2", "C1", "C2")
# What a capital letter says about a word of the table: Tom is usually a name, and Monday is a word.
NAME, CAPITALISED = "name", "capitalised"

# British and American spellings. The table has both wherever both are common.
_RESPELLINGS = (
    (r"(?<=\w\w[iy])s(?=e|ing|ation|abl)", "z"),
    (r"(?<=\w\w[iy])z(?=e|ing|ation|abl)", "s"),
    (r"(?<=\w{3})our", "or"),
    (r"(?<=\w{3})or", "our"),
    (r"(?<=\w\w[bt])re(?=s?$)", "er"),
    (r"(?<=\w\w[bt])er(?=s?$)", "re"),
    (r"(?<=\w{3}[aeo])ll(?=ed|ing|er|or|ous)", "l"),
    (r"(?<=\w{3}[aeo])l(?=ed|ing|er|or|ous)", "ll"),
    (r"[ao]e(?=\w{3})", "e"),
    (r"(?<=gram)me(?=s?$)", ""),
)


class Lexicon:
    """`frame` has a row for each word, commonest first. `quantiles` are of KVL's scores, for each L1."""

    def __init__(self, path: Path) -> None:
        table = pyarrow.parquet.ParquetFile(path).read()
        self.quantiles: dict[str, list[float]] = json.loads(table.schema.metadata[b"quantiles"])
        self.l1s: list[str] = json.loads(table.schema.metadata[b"l1s"])
        self.words: list[str] = table["word"].to_pylist()
        self.frame: pd.DataFrame = table.to_pandas()
        self._rows = {word: row for row, word in enumerate(self.words)}
        forms = zip(self.words, table["forms"].to_pylist(), strict=True)
        self._lemmas = {form: word for word, spelt in forms if spelt for form in spelt.split()}

    def find(self, word: str, *, as_lemma: bool = False) -> str | None:
        """The table's entry for a lower-case word: itself or else its lemma; `as_lemma` reverses that."""
        for spelling in _spellings(word):
            if spelling in self._lemmas and (as_lemma or spelling not in self._rows):
                return self._lemmas[spelling]
            if spelling in self._rows:
                return spelling
        return None

    def rows(self, words: Sequence[str | None]) -> pd.DataFrame:
        """The rows of these words, in their order, and a blank one for each that the table lacks."""
        return self.frame.reindex([self._rows.get(word or "", -1) for word in words]).reset_index(drop=True)

    @cached_property
    def capitals(self) -> dict[str, str]:
        """`NAME` or `CAPITALISED`, for the words that are either."""
        marked = self.frame[self.frame["capital"] != ""]
        return dict(zip(marked["word"], marked["capital"], strict=True))

    @cached_property
    def headwords(self) -> set[str]:
        """The forms of other words that a dictionary also lists by themselves: building, left."""
        return set(self.frame["word"][self.frame["is_headword"]])

    def nearest(self, words: Sequence[str]) -> dict[str, str]:
        """For each word that has one, the commonest spelling one slip away, or two in a long word."""
        found: dict[str, str] = {}
        lengths = self.frame["word"].str.len().to_numpy()
        for length in {len(word) for word in words if len(word) > 2}:
            slips = 1 if length < 8 else 2
            choices = self.frame["word"][abs(lengths - length) <= slips].tolist()
            asked = [word for word in words if len(word) == length] if choices else []
            for start in range(0, len(asked), 1000):
                part = asked[start : start + 1000]
                edits = process.cdist(part, choices, scorer=distance.OSA.distance, dtype=np.int8)
                best = zip(part, edits.argmin(1), edits.min(1), strict=True)
                found |= {word: choices[place] for word, place, count in best if count <= slips}
        return found


@cache
def packaged_lexicon() -> Lexicon:
    return Lexicon(TABLE)


def _spellings(word: str) -> Iterator[str]:
    yield word
    yield (plain := fold(word))
    yield plain.replace("-", "")
    for pattern, replacement in _RESPELLINGS:
        yield re.sub(pattern, replacement, plain)
