"""Lexical features of a vocabulary item, the same for training and prediction.

Saved models read these by name: add features freely, but never change what an existing name computes. A name
is `group.feature`. Models of format 1 name the same features without a group, and read an L1's text plainly.
"""

import math
import re
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

from .first_languages import LETTERS, FirstLanguage, PlainLanguage
from .input_sources import Block, Example, NamedFeatures
from .items import VocabularyItem
from .processing_qde import DifficultyProcessor
from .word_features import Features, look_alikes, similarity, spelling, usage
from .word_lists import common_words, fold, library, zipf

SOURCE, CONTEXT = ("L1_source_word",), ("L1_source_word", "L1_context")
_ASIDE = re.compile(r"[(（\[][^()（）\[\]]*[)）\]]")
# Spellings that stand for like sounds in cognates: photograph and fotógrafo, centre and Zentrum.
_SOUNDS = (
    ("ph", "f"),
    ("sch", "s"),
    ("ck|qu|c|z", "k"),
    ("y", "i"),
    ("w", "v"),
    ("h", ""),
    (r"(.)\1", r"\1"),
)
_MOST_WORDS = 200  # of a source or context; the rest would add time and no information


def without_asides(source_word: str) -> str:
    """A source word without its remarks in brackets, such as `(not: aircraft)`."""
    return _ASIDE.sub(" ", source_word).strip() or source_word


def clue_of(word: str) -> list[int]:
    """What a learner knows of a word unseen: its initial, its length and 100 times its Zipf frequency."""
    word = fold(word) or word
    return [ord(word[0]), len(word), round(100 * zipf("en").get(word, 0.0))]


class Prompt(NamedTuple):
    word: str
    language: PlainLanguage
    source: str
    context: str

    @property
    def terms(self) -> list[str]:
        return self.language.words(without_asides(self.source))[:_MOST_WORDS] or [self.source.casefold()]


@lru_cache(maxsize=2**14)
def _in_language(word: str, code: str | None) -> Features:
    """Whether the L1 has borrowed the word, or has one that looks like it."""
    likeness, frequency, _ = max(look_alikes(word, code), default=(0.0, 0.0, ""))
    return {
        "l1_is_listed": code is not None,
        "frequency_in_l1": zipf(code).get(word, 0.0),
        "cognate_similarity": likeness,
        "cognate_frequency": frequency,
    }


@lru_cache(maxsize=2**14)
def _sounds(word: str) -> tuple[str, str]:
    """A word in a rough common spelling, and that without its vowels."""
    for pattern, sound in _SOUNDS:
        word = re.sub(pattern, sound, word)
    return word, re.sub("[aeiou]", "", word)


def _cognates(word: str, terms: list[str]) -> Features:
    """How far the source word gives the English spelling away, or misleads."""
    distance = library("rapidfuzz.distance")
    plain = [fold(term) for term in terms]
    closest = max(plain, key=lambda term: similarity(word, term))
    rivals = [other for other in common_words("en").get((word[0], len(word)), {}) if other != word]
    lure = library("rapidfuzz.process").extractOne(
        closest, rivals, scorer=distance.Levenshtein.normalized_similarity
    )
    return {
        "similarity": similarity(word, closest),
        "sound_similarity": max(similarity(_sounds(word)[0], _sounds(term)[0]) for term in plain),
        "consonant_similarity": max(similarity(_sounds(word)[1], _sounds(term)[1]) for term in plain),
        "edits": min(distance.Levenshtein.distance(word, closest), len(word)),
        "jaro_winkler": distance.JaroWinkler.similarity(word, closest),
        "letters_given": distance.LCSseq.similarity(word, closest) / len(word),
        "shared_prefix": distance.Prefix.similarity(word, closest) / len(word),
        "same_initial": any(term[:1] == word[0] for term in plain),
        "same_spelling": word == closest,
        "lure_similarity": lure[1] if lure else 0.0,
        "lure_excess": (lure[1] if lure else 0.0) - similarity(word, closest),
        "source_frequency_in_en": zipf("en").get(closest, 0.0),
    }


def _asides(word: str, text: str) -> Features:
    """Remarks in brackets often rule out an English word that would fit the clue."""
    asides = LETTERS.findall(fold(" ".join(_ASIDE.findall(text))))[:_MOST_WORDS]
    excluded = [zipf("en").get(other, 0.0) for other in asides if other[0] == word[0]]
    return {"has_aside": bool(asides), "excluded_frequency": max(excluded, default=0.0)}


def _of_source(prompt: Prompt) -> Features:
    word, terms = prompt.word, prompt.terms
    frequencies = [prompt.language.frequencies.get(term, 0.0) for term in terms]
    return {
        **_cognates(word, terms),
        **_asides(word, prompt.source),
        "source_frequency": frequencies[0],
        "source_frequency_min": min(frequencies),
        "source_frequency_max": max(frequencies),
        "source_frequency_excess": max(frequencies) - zipf("en").get(word, 0.0),
        "source_length": math.log1p(len(prompt.source)),
        "source_first_length": math.log1p(len(terms[0])),
        "source_words": math.log(len(terms)),
        "source_alternatives": math.log1p(len(re.findall("[,;/，；、]", without_asides(prompt.source)))),
    }


def _of_context(prompt: Prompt) -> Features:
    words = prompt.language.words(prompt.context)[:_MOST_WORDS]
    frequencies = [prompt.language.frequencies.get(word, 0.0) for word in words] or [0.0]
    return {
        "context_length": math.log1p(len(prompt.context)),
        "context_words": math.log1p(len(words)),
        "context_frequency": fmean(frequencies),
        "context_frequency_min": min(frequencies),
        "context_similarity": max((similarity(prompt.word, fold(word)) for word in words), default=0.0),
        "source_in_context": prompt.terms[0] in prompt.language.spell(prompt.context),
    }


class Group(NamedTuple):
    measure: Callable[[Prompt], Features]
    needs: tuple[str, ...] = ()


GROUPS = {
    "usage": Group(lambda prompt: usage(prompt.word)),
    "word": Group(lambda prompt: spelling(prompt.word)),
    "l1": Group(lambda prompt: _in_language(prompt.word, prompt.language.code)),
    "source": Group(_of_source, SOURCE),
    "context": Group(_of_context, CONTEXT),
}


def _prompt(item: VocabularyItem, language: type[PlainLanguage]) -> Prompt:
    word = fold(item.en_target_word) or item.en_target_word
    return Prompt(word, language.of(item.L1), item.L1_source_word, item.L1_context)


def lexical_features(item: VocabularyItem, groups: Collection[str] = tuple(GROUPS)) -> Features:
    """Named features of one item. Those that need a word list of the L1 are 0 where there is none."""
    prompt = _prompt(item, FirstLanguage)
    return {f"{group}.{name}": x for group in groups for name, x in GROUPS[group].measure(prompt).items()}


def _ungrouped_features(item: VocabularyItem) -> Features:
    prompt = _prompt(item, PlainLanguage)
    features = {name: x for group in GROUPS.values() for name, x in group.measure(prompt).items()}
    return features | _asides(prompt.word, f"{prompt.source} {prompt.context}")


def _group(name: str) -> str:
    return name.rpartition(".")[0]


class LexicalFeatures(NamedFeatures):
    """Only the groups that the config names are worked out, since each loads word lists."""

    def blocks(self) -> list[Block]:
        needs = {name: group.needs for name, group in GROUPS.items()}
        return [Block(n, needs=needs.get(_group(n), CONTEXT), for_network=True) for n in self.config.features]

    def encode(self, items: Sequence[VocabularyItem], processor: DifficultyProcessor) -> list[Example]:
        names = self.config.features
        groups = set(map(_group, names))

        def measure(item: VocabularyItem) -> Features:
            if "" in groups:
                return _ungrouped_features(item)
            return lexical_features(
                item, [g for g in groups if all(getattr(item, n) for n in GROUPS[g].needs)]
            )

        return [{self.name: [float(found.get(name, 0)) for name in names]} for found in map(measure, items)]
