"""What dictionaries and frequency lists say about each word of the table. Only `build.py` needs it."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import median

import lemminflect
import pandas as pd

from ..model.word_lists import cefr_levels, zipf
from .lexicon import CAPITALISED, NAME

_CALENDAR = re.compile(
    r"(mon|tues|wednes|thurs|fri|satur|sun)day|(janu|febru)ary|march|april|may|june|july|august|"
    r"(septem|octo|novem|decem)ber|christmas|easter"
)
_NATIONALITY = re.compile(r"\w{2,}(an|ish|ese|ch|ic|i|ek|iss)")
# A name is about as common in these languages' text as in English, where an English word is far rarer.
_NEIGHBOURS = ("de", "es", "fr", "it", "nl")
_NAME_ZIPF = 0.75
# A headword that is this much commoner than another word's forms is not one of them: ground, evening.
_APART_ZIPF, _PLURAL_ZIPF = 0.6, 0.75
# Dictionaries put these under much, can, shall, will and may, but they are learnt as words of their own.
_GRAMMAR = ("more", "most", "could", "should", "would", "might")


def describe(words: Sequence[str]) -> pd.DataFrame:
    """The columns of the table that depend on neither the model nor the L1."""
    listed, forms = set(words), defaultdict(list)
    inflected = {form for word in words for form in _inflections(word)}
    for form in sorted(listed | inflected):
        if lemma := _lemma(form, listed):
            forms[lemma].append(form)
    inflected = {form for spelt in forms.values() for form in spelt}
    return pd.DataFrame(
        {
            "word": words,
            "forms": [" ".join(forms[word]) for word in words],
            "is_headword": [word in inflected and word in _lemmas(word) for word in words],
            "capital": list(map(_capital, words)),
            "zipf": [round(zipf("en").get(word, 0.0), 2) for word in words],
            "level": list(map(_level, words)),
        }
    )


def _level(word: str) -> int:
    """The CEFR level of a word's easiest part of speech, from 1 to 6, or 0."""
    return round(min(cefr_levels(word).values(), default=0))


def _lemmas(form: str) -> set[str]:
    return {lemma for found in lemminflect.getAllLemmas(form).values() for lemma in found}


def _inflections(word: str, part_of_speech: str | None = None) -> set[str]:
    """The dictionary's forms of a word or, for one that it lacks, a plural that people use."""
    found = {form for forms in lemminflect.getAllInflections(word, part_of_speech).values() for form in forms}
    return {form for form in found or {word + "s"} & zipf("en").keys() if form.isalpha()}


def _lemma(form: str, listed: Collection[str]) -> str | None:
    """The word that a form most often stands for in a text, or None if that is the form itself."""
    english, by_part = zipf("en"), lemminflect.getAllLemmas(form)
    if not by_part:  # websites, but not Paris
        singular = form.removesuffix("s")
        plural = len(form) > 3 and singular in listed and english.get(singular, 0) > english.get(form, 0)
        return singular if plural else None
    choices = [
        (lemma, part) for part in by_part for lemma in by_part[part] if lemma != form and lemma in listed
    ]
    if not choices or form in _GRAMMAR:
        return None
    lemma, part = max(choices, key=lambda choice: english.get(choice[0], 0))
    expected = english.get(lemma, 0.0)
    if form not in _lemmas(form):  # learners meet stairs, not stair
        is_usual = part == "NOUN" and form in listed and english.get(form, 0.0) - expected > _PLURAL_ZIPF
        return None if is_usual else lemma
    others = [english.get(other, 0.0) for other in _inflections(lemma, part) - {form, lemma}]
    if others and form.startswith(lemma[:-1]):  # the lemma's own count may be another word's: even, evening
        expected = min(expected, max(others))
    apart = english.get(form, 0.0) - expected > _APART_ZIPF or 0 < _level(form) < _level(lemma)
    return None if apart and form in listed else lemma


def _capital(word: str) -> str:
    tags = cefr_levels(word)
    if _CALENDAR.fullmatch(word):
        return CAPITALISED
    abroad = median(zipf(language, latin_only=True).get(word, 0.0) for language in _NEIGHBOURS)
    is_proper = "NNP" in tags or bool(lemminflect.getAllLemmas(word.title(), "PROPN"))
    if is_proper and len(word) > 2 and abroad > zipf("en").get(word, 0.0) - _NAME_ZIPF:
        return NAME
    return CAPITALISED if "JJ" in tags and _NATIONALITY.fullmatch(word) and not _lemmas(word) else ""
