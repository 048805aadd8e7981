"""Lexical features of a vocabulary item, the same for training and prediction.

Saved models read these by name: add features freely, but never change what an existing name computes.
"""

import importlib
import importlib.util
import math
import re
import unicodedata
from collections import defaultdict
from functools import cache, lru_cache
from itertools import islice, repeat
from statistics import fmean
from typing import Any

from .configuration_qde import LEXICAL_LIBRARIES
from .items import VocabularyItem
from .processing_qde import NamedFeatures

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
def language_of(l1: str) -> str | None:
    """wordfreq's code for an L1, or None where it has no list."""
    code = {"cn": "zh"}.get(l1, l1.replace("_", "-").split("-")[0])
    return code if code in library("wordfreq").available_languages() else None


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


Features = dict[str, float]

# A word that turns up in other languages' text is one that learners have met outside the classroom.
BORROWERS = ("ja", "zh", "ru", "ar", "ko", "pl", "fr", "it")
UNLISTED_LEVEL = 7.0
SPELLINGS = {
    "syllables": r"[aeiouy]+",
    "double_consonants": r"([^aeiou])\1",
    "vowel_pairs": r"[aeiou]{2}",
    "silent_letters": r"gh|^kn|^wr|mb$|^ps|gn|sc[ei]|^wh|ph|tch|dg|que|gu[aei]",
    "weak_endings": r"(?:[ae]nce|[ae]nt|[ai]ble|[aeo]r|[aeo]ry|ous)$",
    "negative_prefix": r"^(?:un|in|im|dis|non|mis)",
    "ends_ly": r"ly$",
    "ends_ing": r"ing$",
    "ends_ed": r"ed$",
    "ends_latinate": r"(?:ion|ity|ive|al|ic|is[mt]|i[sz]e|ate|ment)$",
    "ends_germanic": r"(?:ness|less|ful|ship|hood|ish)$",
}
_ASIDE = re.compile(r"[(（\[][^()（）\[\]]*[)）\]]")
_WORD = re.compile(r"[^\W\d_]+")
_MOST_WORDS = 200  # of a source or context; the rest would add time and no information


def _total(frequencies: list[float]) -> float:
    return math.log10(1 + sum(10**f for f in frequencies if f))


def _level(word: str) -> float:
    return min(cefr_levels(word).values(), default=UNLISTED_LEVEL)


def _similarity(a: str, b: str) -> float:
    return library("rapidfuzz.distance").Levenshtein.normalized_similarity(a, b)


def _nearest(word: str, language: str | None) -> list[tuple[float, float, str]]:
    """(similarity, frequency, word) of the most alike common words with the same initial."""
    found = []
    for length in range(len(word) - 2, len(word) + 3):
        words = common_words(language).get((word[:1], length), {})
        scorer = library("rapidfuzz.distance").Levenshtein.normalized_similarity
        for other, score, _ in library("rapidfuzz.process").extract(
            word, list(words), scorer=scorer, limit=3
        ):
            found.append((score, words[other], other))
    return sorted(found, reverse=True)


def _usage(word: str) -> Features:
    """How common and how advanced the word, its family and each of its parts of speech are."""
    english, inflect, levels = zipf("en"), library("lemminflect"), cefr_levels(word)
    lemmas = sorted({word, *(lemma for found in inflect.getAllLemmas(word).values() for lemma in found)})
    forms = inflect.getAllInflections(word)
    frequency = english.get(word, 0.0)
    parts = [word[:n] + end for n in range(max(3, len(word) // 2), len(word)) for end in ("", "e", "y")]
    parts += [word[n:] for n in range(2, len(word) - 3)]
    stem = max((p for p in parts if p != word and english.get(p, 0) > 3), key=len, default=word)
    features = {
        "frequency": frequency,
        "lemma_frequency": max(english.get(lemma, 0.0) for lemma in lemmas),
        "family_frequency": _total([english.get(f, 0.0) for f in sorted({word}.union(*forms.values()))]),
        "stem_frequency": english.get(stem, 0.0),
        "stem_share": len(stem) / len(word),
        "stem_level": _level(stem),
        "lemma_level": min(map(_level, lemmas)),
        "level": _level(word),
        "level_mean": fmean(levels.values()) if levels else UNLISTED_LEVEL,
        "level_max": max(levels.values(), default=UNLISTED_LEVEL),
        "parts_of_speech": len({tag[:2] for tag in levels}),
        "is_inflected": len(lemmas) > 1,
    }
    for tag in ("NN", "VB", "JJ", "RB"):
        features[f"level_{tag}"] = levels.get(tag, UNLISTED_LEVEL)
    for tag in ("NNS", "VBD", "VBG", "JJR"):
        others = [english.get(form, 0.0) - frequency for form in forms.get(tag, ()) if form != word]
        features[f"form_{tag}"] = max([-3.0, *others])
    features["form_ly"] = max(-3.0, english.get(word + "ly", 0.0) - frequency)
    for language in BORROWERS:
        features[f"frequency_in_{language}"] = zipf(language, latin_only=True).get(word, 0.0)
    borrowed = [features[f"frequency_in_{language}"] for language in BORROWERS]
    features["frequency_abroad"] = fmean(borrowed)
    features["frequency_abroad_excess"] = fmean(borrowed) - frequency
    features["stem_frequency_abroad"] = fmean(
        zipf(lang, latin_only=True).get(stem, 0.0) for lang in BORROWERS
    )
    return features


@lru_cache(maxsize=2**14)
def _of_word(word: str) -> Features:
    frequency = zipf("en").get(word, 0.0)
    rivals = [f for other, f in common_words("en").get((word[0], len(word)), {}).items() if other != word]
    alike = [(score, f) for score, f, other in _nearest(word, "en") if other != word] or [(0.0, 0.0)]
    return {
        **_usage(word),
        **{name: len(re.findall(pattern, word)) for name, pattern in SPELLINGS.items()},
        "length": len(word),
        "distinct_letters": len(set(word)) / len(word),
        "rivals": math.log1p(len(rivals)),
        "commoner_rivals": math.log1p(sum(f > frequency for f in rivals)),
        "share_of_clue": frequency - _total([frequency, *rivals]),
        "lookalike_similarity": alike[0][0],
        "lookalike_excess": alike[0][1] - frequency,
    }


def _cognates(word: str, terms: list[str], language: str | None) -> Features:
    """How far the source word, or any word of the L1, gives the English spelling away or misleads."""
    distance = library("rapidfuzz.distance")
    plain = [fold(term) for term in terms]
    closest = max(plain, key=lambda term: _similarity(word, term))
    rivals = [other for other in common_words("en").get((word[0], len(word)), {}) if other != word]
    lure = library("rapidfuzz.process").extractOne(
        closest, rivals, scorer=distance.Levenshtein.normalized_similarity
    )
    similarity, frequency, _ = max(_nearest(word, language), default=(0.0, 0.0, ""))
    return {
        "similarity": _similarity(word, closest),
        "edits": min(distance.Levenshtein.distance(word, closest), len(word)),
        "jaro_winkler": distance.JaroWinkler.similarity(word, closest),
        "letters_given": distance.LCSseq.similarity(word, closest) / len(word),
        "shared_prefix": distance.Prefix.similarity(word, closest) / len(word),
        "same_initial": any(term[:1] == word[0] for term in plain),
        "same_spelling": word == closest,
        "lure_similarity": lure[1] if lure else 0.0,
        "lure_excess": (lure[1] if lure else 0.0) - _similarity(word, closest),
        "source_frequency_in_en": zipf("en").get(closest, 0.0),
        "frequency_in_l1": zipf(language).get(word, 0.0),
        "cognate_similarity": similarity,
        "cognate_frequency": frequency,
    }


def without_asides(source_word: str) -> str:
    """A source word without its remarks in brackets, such as `(not: aircraft)`."""
    return _ASIDE.sub(" ", source_word).strip() or source_word


def clue_of(word: str) -> list[int]:
    """What a learner knows of a word unseen: its initial, its length and 100 times its Zipf frequency."""
    word = fold(word) or word
    return [ord(word[0]), len(word), round(100 * zipf("en").get(word, 0.0))]


def lexical_features(target_word: str, l1: str, source_word: str, context: str) -> Features:
    """Named features of one item. Those that need a word list of the L1 are 0 where there is none."""
    word, language = fold(target_word) or target_word, language_of(l1)
    native = zipf(language)
    bare = without_asides(source_word).casefold()
    terms = _WORD.findall(bare)[:_MOST_WORDS] or [source_word.casefold()]
    frequencies = [native.get(term, 0.0) for term in terms]
    context_words = _WORD.findall(context.casefold())[:_MOST_WORDS]
    asides = _WORD.findall(fold(" ".join(_ASIDE.findall(f"{source_word} {context}"))))[:_MOST_WORDS]
    excluded = [zipf("en").get(other, 0.0) for other in asides if other[0] == word[0]]
    return {
        **_of_word(word),
        **_cognates(word, terms, language),
        "l1_is_listed": language is not None,
        "source_frequency": frequencies[0],
        "source_frequency_min": min(frequencies),
        "source_frequency_max": max(frequencies),
        "source_frequency_excess": max(frequencies) - zipf("en").get(word, 0.0),
        "source_length": math.log1p(len(source_word)),
        "source_first_length": math.log1p(len(terms[0])),
        "source_words": math.log(len(terms)),
        "source_alternatives": math.log1p(len(re.findall("[,;/，；、]", bare))),
        "has_aside": bool(asides),
        "excluded_frequency": max(excluded, default=0.0),
        "context_length": math.log1p(len(context)),
        "context_words": math.log1p(len(context_words)),
        "context_frequency": fmean([native.get(w, 0.0) for w in context_words] or [0.0]),
        "context_similarity": max((_similarity(word, fold(w)) for w in context_words), default=0.0),
        "source_in_context": terms[0] in context.casefold(),
    }


class LexicalFeatures(NamedFeatures):
    @staticmethod
    def measure(item: VocabularyItem) -> Features:
        return lexical_features(item.en_target_word, item.L1, item.L1_source_word, item.L1_context)
