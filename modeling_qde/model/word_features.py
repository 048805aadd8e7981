"""Lexical features of an English word alone. What an existing name computes must never change."""

import math
import re
from functools import lru_cache
from statistics import fmean

from .word_lists import cefr_levels, common_words, library, zipf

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


def _total(frequencies: list[float]) -> float:
    return math.log10(1 + sum(10**f for f in frequencies if f))


def _level(word: str) -> float:
    return min(cefr_levels(word).values(), default=UNLISTED_LEVEL)


def similarity(a: str, b: str) -> float:
    return library("rapidfuzz.distance").Levenshtein.normalized_similarity(a, b)


def look_alikes(word: str, language: str | None) -> list[tuple[float, float, str]]:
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


@lru_cache(maxsize=2**14)
def usage(word: str) -> Features:
    """How common and how advanced the word, its family and each of its parts of speech are."""
    english, inflect, levels = zipf("en"), library("lemminflect"), cefr_levels(word)
    lemmas = sorted({word, *(lemma for found in inflect.getAllLemmas(word).values() for lemma in found)})
    forms = inflect.getAllInflections(word)
    frequency = english.get(word, 0.0)
    parts = [word[:n] + end for n in range(max(3, len(word) // 2), len(word)) for end in ("", "e", "y")]
    parts += [word[n:] for n in range(2, len(word) - 3)]
    stem = max((p for p in parts if p != word and english.get(p, 0) > 3), key=len, default=word)
    features = {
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
def spelling(word: str) -> Features:
    """The word's frequency, its spelling, and the other words that its clue or its look may call up."""
    frequency = zipf("en").get(word, 0.0)
    rivals = [f for other, f in common_words("en").get((word[0], len(word)), {}).items() if other != word]
    alike = [(score, f) for score, f, other in look_alikes(word, "en") if other != word] or [(0.0, 0.0)]
    return {
        "frequency": frequency,
        **{name: len(re.findall(pattern, word)) for name, pattern in SPELLINGS.items()},
        "length": len(word),
        "distinct_letters": len(set(word)) / len(word),
        "rivals": math.log1p(len(rivals)),
        "commoner_rivals": math.log1p(sum(f > frequency for f in rivals)),
        "share_of_clue": frequency - _total([frequency, *rivals]),
        "lookalike_similarity": alike[0][0],
        "lookalike_excess": alike[0][1] - frequency,
    }
