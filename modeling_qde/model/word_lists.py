"""Word lists and look-ups, from libraries that only models with lexical features need.

The libraries are imported by name at first use: transformers refuses to load remote code whose import
statements name a missing package, even for a model that would never reach them.
"""

import importlib
import importlib.util
import unicodedata
from collections import defaultdict
from functools import cache
from itertools import islice, repeat
from typing import Any

LEXICAL_LIBRARIES = ("wordfreq", "rapidfuzz", "cefrpy", "lemminflect")
RAREST_ZIPF = 1.8  # of the word table: about one occurrence in 16 million words
COMMON_ZIPF = 2.5  # about one occurrence in three million words


@cache
def library(name: str) -> Any:
    missing = [required for required in LEXICAL_LIBRARIES if importlib.util.find_spec(required) is None]
    if missing:
        raise ImportError(
            f"This model uses lexical features. Install them with: pip install {' '.join(missing)}"
        )
    return importlib.import_module(name)


def fold(text: str) -> str:
    """Lower-case `text` and drop its accents, so that `Avión` can be compared with `avion`."""
    return "".join(c for c in unicodedata.normalize("NFD", text.casefold()) if not unicodedata.combining(c))


@cache
def zipf(language: str | None, latin_only: bool = False) -> dict[str, float]:
    """Each word's Zipf frequency (log10 per billion words), commonest first; empty for `None`."""
    if language is None:
        return {}
    wordfreq = library("wordfreq")
    frequencies: dict[str, float] = {}
    for place, band in enumerate(wordfreq.read_cBpack(wordfreq.available_languages()[language])):
        frequencies.update(zip(filter(str.isascii, band) if latin_only else band, repeat(9 - place / 100)))
    return frequencies


@cache
def common_words(language: str | None) -> dict[tuple[str, int], dict[str, float]]:
    """Common words without accents and their frequencies, by initial and length, as a clue gives them."""
    words: dict[tuple[str, int], dict[str, float]] = defaultdict(dict)
    for word, frequency in zipf(language).items():
        if frequency < COMMON_ZIPF:
            break
        if word.isalpha() and (plain := word if word.isascii() else fold(word)):
            words[plain[0], len(plain)].setdefault(plain, frequency)
    return dict(words)


@cache
def _cefr() -> Any:
    return library("cefrpy").CEFRAnalyzer()


def cefr_levels(word: str) -> dict[str, float]:
    """An English word's CEFR level (1 is A1, 6 is C2) for each Penn tag that it takes."""
    return _cefr().get_pos_level_dict_for_word(word, True, True) if word.isascii() and word.isalpha() else {}


def english_words(count: int) -> list[str]:
    """The commonest English words. Rare ones must be in a dictionary, which keeps names and typos out."""
    lemmas = library("lemminflect").getAllLemmas
    words = (w for w, f in zipf("en").items() if w.isascii() and w.isalpha() and (f > 3.3 or lemmas(w)))
    return list(islice(words, count))


def single_word(compound: str) -> str:
    """What stands in for a hyphenated word, which no list has: its closed spelling, or its rarest part."""
    english, closed = zipf("en"), compound.replace("-", "")
    if english.get(closed, 0.0) >= COMMON_ZIPF and library("lemminflect").getAllLemmas(closed):
        return closed
    return min(compound.split("-"), key=lambda part: english.get(part, 0.0))
