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

from .first_languages import LETTERS, FirstLanguage
from .headwords import headword
from .inference import Doubt
from .items import FULL, NO_CONTEXT, VocabularyItem
from .lexical_features import without_asides
from .word_lists import RAREST_ZIPF, zipf

Inputs = Mapping[str, Tensor]  # the kernel head's, by block
Items = Sequence[VocabularyItem]

TYPICAL_SHARE, TYPICAL_ITEMS = 0.03, 100  # a trait is typical with either
CAUTION = 3.0  # standard errors of a mean, since few items say little of how low a measure can be
ENGLISH_LEAD = 1.2  # in Zipf frequency over the L1, which few of an L1's own words have in English
WORD_KINDS = {
    "no word": "the English word has no letters of English",
    "phrase": "the model was trained on single words, and a phrase is not as hard as its words are",
    "unknown": "the English word is misspelt, or rarer than any that the model knows",
    "unlisted": "the English word is not in the model's dictionary; check its spelling",
    "hyphenated": "the model was trained on words without a hyphen, and reads this one as a simpler word",
}
ROUGH_KINDS = ("unlisted", "hyphenated")  # with a prompt, there is still enough to go on


class Check(NamedTuple):
    form: str
    share: float  # of the training items, which would be doubted
    reason: str
    most: float = math.inf  # a measure above this is never doubted


_FOREIGN = Doubt("the source word does not seem to be in the item's L1")
_MISFIT = "the prompt does not seem to mean the English word, or means a rare sense of it"
CHECKS = {
    # One rare word lowers a short context's mean frequency, but not as far as another language does.
    "language": Check(FULL, 0.002, "the context does not seem to be in the item's L1", most=-3.5),
    "fit": Check(FULL, 0.009, _MISFIT),
    "source_fit": Check(NO_CONTEXT, 0.015, _MISFIT),
    "other_word": Check(FULL, 0.003, "the prompt seems to mean another English word"),
    "context": Check(FULL, 0.001, "the context does not seem to use the source word"),
}


def _word_kind(word: str, is_listed: bool) -> str:
    if not re.search("[a-z]", word):
        return "no word"
    if re.search(r"[\s/,;]", word):
        return "phrase"
    if is_listed:
        return "hyphenated" if "-" in word else ""
    return "unlisted" if zipf("en").get(word, 0.0) >= RAREST_ZIPF else "unknown"


def _script(text: str) -> str:
    names = Counter(unicodedata.name(letter, "?").split()[0] for letter in text if letter.isalpha())
    return max(names, key=names.__getitem__, default="")


def _traits(given: VocabularyItem, read: VocabularyItem, listed: bool | None) -> Iterator[tuple[str, Doubt]]:
    """What may be odd about an item, gravest first, and what follows if it is.

    `listed` is None for a model without the word table, which may lack the word lists too.
    """
    word, source = headword(given.en_target_word), without_asides(read.L1_source_word).casefold()
    if kind := _word_kind(word, listed is not False):
        yield kind, Doubt(WORD_KINDS[kind], has_estimate=bool(source) and kind in ROUGH_KINDS)
    if not source:
        return
    yield f"script {_script(source)}", _FOREIGN
    native = FirstLanguage.of(read.L1).frequencies if listed is not None else {}
    if (
        native
        and source != word
        and zipf("en").get(source, 0.0) > max(3, native.get(source, 0.0)) + ENGLISH_LEAD
    ):
        yield "English source", _FOREIGN
    shown = LETTERS.findall(f"{read.L1_source_word} {read.L1_context}".casefold())
    if word in shown and word not in LETTERS.findall(source):
        yield "given away", Doubt("the prompt shows the English word")


def _measures(inputs: Inputs) -> dict[str, Tensor]:
    """Those of `CHECKS` that the model has the inputs for. The inputs are in standard deviations."""

    def of_readers(name: str) -> Tensor:
        return torch.stack([x for block, x in inputs.items() if re.fullmatch(rf"reader_\d+_{name}", block)])

    found = {"language": inputs["context.context_frequency"]} if "context.context_frequency" in inputs else {}
    if {"reader_0_context_token_fit", "reader_0_source_gap"} <= inputs.keys():
        lead = of_readers("source_fit")[0] - 0.5 * of_readers("source_gap")[0]
        found["fit"] = lead + 1.5 * of_readers("context_token_fit").mean(0)
        found["source_fit"] = lead + 0.7 * of_readers("source_fit").mean(0)
        found["context"] = of_readers("context_token_source").mean(0)
        # The source word and its context agree, and both put a rival far ahead. The default recipe's last
        # reader was trained on paraphrases, so it best tells a related word (dog, cat) from a synonym.
        agreed = of_readers("source_in_context") + of_readers("source_gap") + of_readers("context_gap")
        found["other_word"] = -agreed[-1]
    return found


def _listed(inputs: Inputs, count: int) -> Sequence[bool | None]:
    return inputs["word_is_listed"].bool().tolist() if "word_is_listed" in inputs else [None] * count


def find_typical(given: Items, read: Items, inputs: Inputs) -> dict[str, Any]:
    """For each L1, its items' common traits, and the least of each measure that is not doubted."""
    rows, listed, measures, typical = defaultdict(list), _listed(inputs, len(read)), _measures(inputs), {}
    for row, item in enumerate(read):
        rows[item.L1].append(row)
    for l1, places in rows.items():
        traits = Counter(name for n in places for name, _ in _traits(given[n], read[n], listed[n]))
        fewest, least = min(TYPICAL_ITEMS, TYPICAL_SHARE * len(places)), {}
        for name, values in measures.items():
            if able := [n for n in places if read[n].has(CHECKS[name].form)]:
                least[name] = _least(values[able], CHECKS[name])
        typical[l1] = {"traits": sorted(name for name in traits if traits[name] >= fewest), "least": least}
    return typical


def _least(values: Tensor, check: Check) -> float:
    margin = CAUTION * values.std(correction=0) / math.sqrt(len(values))
    return min(check.most, math.floor(100 * (values.quantile(check.share) - margin)) / 100)


def find_doubts(
    typical: Mapping[str, Any], given: Items, read: Items, inputs: Inputs
) -> Iterator[Doubt | None]:
    """Each item's gravest doubt. One of another L1, with no interval anyway, is judged by its word."""
    measures = {name: values.tolist() for name, values in _measures(inputs).items()}
    anywhere = {"traits": [name for known in typical.values() for name in known["traits"]], "least": {}}
    for row, (item, listed) in enumerate(zip(read, _listed(inputs, len(read)), strict=True)):
        known = typical.get(item.L1, anywhere)
        doubts = [
            doubt
            for name, doubt in _traits(given[row], item, listed)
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
