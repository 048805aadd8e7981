"""Which vocabulary items are unlike those that a model's intervals were measured on.

Nothing here is odd in itself: a bank of phrasal verbs makes phrases typical. An item is doubted for a trait
that few training items of its L1 had, or for a measure that is lower than nearly all of theirs.
"""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .first_languages import LETTERS
from .headwords import headword
from .inference import Doubt
from .items import FULL, NO_CONTEXT, VocabularyItem
from .lexical_features import without_asides
from .word_lists import zipf

Inputs = Mapping[str, Tensor]  # the kernel head's, by block
TYPICAL_SHARE, TYPICAL_ITEMS = 0.03, 100  # a trait is typical with either
CAUTION = 3.0  # standard errors of a mean, since few items say little of how low a measure can be
WORD_KINDS = {
    "no word": "the English word has no letters of English",
    "phrase": "the model was trained on single words, and a phrase is not as hard as its words are",
    "unknown": "the English word is in no word list; check its spelling",
    "unlisted": "the English word is not in the model's dictionary; check its spelling",
    "hyphenated": "the model was trained on words without a hyphen, and reads this one as a simpler word",
}
ROUGH_KINDS = ("unlisted", "hyphenated")  # with a prompt, there is still enough to go on


class Check(NamedTuple):
    form: str
    share: float  # of the training items, which would be doubted
    reason: str


_MISFIT = "the prompt does not seem to mean the English word, or means a rare sense of it"
CHECKS = {
    "language": Check(FULL, 0.002, "the context does not seem to be in the item's L1"),
    "fit": Check(FULL, 0.010, _MISFIT),
    "source_fit": Check(NO_CONTEXT, 0.014, _MISFIT),
    "context": Check(FULL, 0.002, "the context does not seem to use the source word"),
}


def _word_kind(word: str, is_listed: bool) -> str:
    if not re.search("[a-z]", word):
        return "no word"
    if re.search(r"[\s/,;]", word):
        return "phrase"
    if is_listed:
        return "hyphenated" if "-" in word else ""
    return "unlisted" if word in zipf("en") else "unknown"


def _script(text: str) -> str:
    names = Counter(unicodedata.name(letter, "?").split()[0] for letter in text if letter.isalpha())
    return max(names, key=names.__getitem__, default="")


def _traits(given: VocabularyItem, read: VocabularyItem, is_listed: bool) -> Iterator[tuple[str, Doubt]]:
    """What may be odd about an item, gravest first, and what follows if it is."""
    word, source = headword(given.en_target_word), read.L1_source_word
    if kind := _word_kind(word, is_listed):
        yield kind, Doubt(WORD_KINDS[kind], has_estimate=bool(source) and kind in ROUGH_KINDS)
    if source:
        yield (
            f"script {_script(without_asides(source))}",
            Doubt("the source word does not seem to be in the item's L1"),
        )
        bare, whole = (
            LETTERS.findall(text.casefold())
            for text in (without_asides(source), f"{source} {read.L1_context}")
        )
        if word in whole and word not in bare:
            yield "given away", Doubt("the prompt shows the English word")


def _measures(inputs: Inputs) -> dict[str, Tensor]:
    """Those of `CHECKS` that the model has the inputs for. The inputs are in standard deviations."""

    def of_readers(name: str) -> Tensor:
        return torch.stack(
            [x for block, x in inputs.items() if re.fullmatch(rf"reader_\d+_{name}", block)]
        ).mean(0)

    found = {"language": inputs["context.context_frequency"]} if "context.context_frequency" in inputs else {}
    if "reader_0_context_token_fit" in inputs:
        lead = inputs["reader_0_source_fit"] - 0.5 * inputs.get("reader_0_source_gap", 0)
        found["fit"] = lead + 1.5 * of_readers("context_token_fit")
        found["source_fit"] = lead + 0.7 * of_readers("source_fit")
        found["context"] = of_readers("context_token_source")
    return found


def _listed(inputs: Inputs, count: int) -> list[bool]:
    return inputs["word_is_listed"].bool().tolist() if "word_is_listed" in inputs else [True] * count


def find_typical(
    given: Sequence[VocabularyItem], read: Sequence[VocabularyItem], inputs: Inputs
) -> dict[str, Any]:
    """For each L1, its items' common traits, and the least of each measure that is not doubted."""
    rows, listed, measures, typical = defaultdict(list), _listed(inputs, len(read)), _measures(inputs), {}
    for row, item in enumerate(read):
        rows[item.L1].append(row)
    for l1, places in rows.items():
        traits = Counter(name for n in places for name, _ in _traits(given[n], read[n], listed[n]))
        fewest = min(TYPICAL_ITEMS, TYPICAL_SHARE * len(places))
        least = {}
        for name, values in measures.items():
            if able := [n for n in places if read[n].has(CHECKS[name].form)]:
                margin = CAUTION / math.sqrt(len(able)) * values.std(correction=0)
                least[name] = math.floor(100 * (values[able].quantile(CHECKS[name].share) - margin)) / 100
        typical[l1] = {
            "traits": sorted(name for name, count in traits.items() if count >= fewest),
            "least": least,
        }
    return typical


def find_doubts(
    typical: Mapping[str, Any],
    given: Sequence[VocabularyItem],
    read: Sequence[VocabularyItem],
    inputs: Inputs,
) -> Iterator[Doubt | None]:
    """Each item's gravest doubt. One of another L1, with no interval anyway, is judged by its word."""
    measures = {name: values.tolist() for name, values in _measures(inputs).items()}
    anywhere = {"traits": [name for known in typical.values() for name in known["traits"]], "least": {}}
    for row, (item, is_listed) in enumerate(zip(read, _listed(inputs, len(read)), strict=True)):
        known = typical.get(item.L1, anywhere)
        doubts = [
            doubt
            for name, doubt in _traits(given[row], item, is_listed)
            if name not in known["traits"] and (item.L1 in typical or name in WORD_KINDS)
        ]
        doubts += [
            Doubt(check.reason)
            for name, check in CHECKS.items()
            if check.form == item.form
            and name in known["least"]
            and measures[name][row] < known["least"][name]
        ]
        yield doubts[0] if doubts else None
