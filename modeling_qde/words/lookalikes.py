"""The word of another language that is spelt like an English one. Its meaning is not compared."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from ..model.first_languages import FirstLanguage
from ..model.word_lists import fold, zipf

COMMON_ZIPF = 3.0  # once in a million words
# Every language's text holds some English. A word counts as the L1's if it is at most this much rarer there.
BORROWED_ZIPF = 0.5
ZIPF_WEIGHT = 0.15  # of a word's frequency, against its likeness from 0 to 1
SHORT_STEM, LONG_STEM = 5, 7  # shorter stems are alike by chance, and long ones may differ by a letter

# The regular differences between English and European spellings, which a learner reads through.
_REGULAR = (
    ("ph", "f"),
    ("th", "t"),
    ("s?ch", "sh"),
    ("ck|qu|[kz]", "c"),
    ("y", "i"),
    (r"(\w)\1", r"\1"),
    ("^es(?=[cpt])", "s"),
    (r"(?<=\w{2})(?:[tc]ione?|cao)$", "cion"),
    (r"(?<=\w{3})(?:t[iea]|dade?|tat)$", "t"),
    (r"(?<=\w{3})(?:li|mente)$", "mente"),
    (r"(?<=\w{3})(?:ous|eux)$", "os"),
    (r"(?<=\w{4})(?:ieren|ate|[aei]r|ish|[aeo])$", ""),
)


def lookalikes(words: Sequence[str], l1: str) -> list[str] | None:
    """Each word's look-alike in the L1, or "". None for an L1 with no word list in the Latin script."""
    english, listed = zipf("en"), FirstLanguage.of(l1).frequencies
    common = list(takewhile(lambda word: listed[word] >= COMMON_ZIPF, listed))
    native = [w for w in common if w.isalpha() and listed[w] > english.get(fold(w), 0) - BORROWED_ZIPF]
    if 2 * sum(fold(word).isascii() for word in native) <= len(native):
        return None
    by_stem: dict[str, list[str]] = defaultdict(list)
    for word, stem in zip(native, _stems(native), strict=True):
        by_stem[stem].append(word)
    long_stems: dict[str, list[str]] = defaultdict(list)
    for stem in by_stem:
        long_stems[stem[:2] if len(stem) >= LONG_STEM else ""].append(stem)

    def closest(word: str, stem: str) -> str:
        others, least = by_stem.get(stem, []), 0.6 if len(stem) < LONG_STEM else 0.0
        if len(stem) < SHORT_STEM:
            others = [other for other in others if fold(other)[:3] == word[:3] and len(other) >= len(word)]
            least = 0.75 if len(word) > 3 else 1.0
        elif not others and len(stem) >= LONG_STEM:
            near = process.extract(stem, long_stems[stem[:2]], scorer=Levenshtein.distance, score_cutoff=1)
            others, least = [other for match in near for other in by_stem[match[0]]], 0.78
        likeness = {other: Levenshtein.normalized_similarity(word, fold(other)) for other in others}
        alike = [other for other in others if likeness[other] >= least and len(word) > 2]
        return max(alike, key=lambda other: likeness[other] + ZIPF_WEIGHT * listed[other], default="")

    return list(map(closest, words, _stems(words)))


def _stems(words: Sequence[str]) -> list[str]:
    text = "".join(f"{fold(word)}\n" for word in words)
    for pattern, replacement in _REGULAR:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text.split("\n")[:-1]
