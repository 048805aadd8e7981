"""Which English words the packaged table holds, and what WordNet says of their senses."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import lemminflect

from ..model.word_features import Features
from ..model.word_lists import RAREST_ZIPF, zipf

PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")
SENSE_TYPES = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}
SPELLING_LISTS = ("american-english-large", "british-english-large")
RAREST_OTHER = (
    3.0  # the Zipf frequency of inflected forms, and of words with a capital such as Monday and Italian
)


def _wordnet_words(share: Path) -> Iterator[str]:
    """WordNet's words as it spells them, without the names of single people and places."""
    for part in PARTS_OF_SPEECH:
        for line in (share / "wordnet" / f"data.{part}").read_text("utf-8").splitlines():
            fields = line.split()
            if not line.startswith(" ") and "@i" not in fields:
                yield from (word.split("(")[0] for word in fields[4 : 4 + 2 * int(fields[3], 16) : 2])


def choose_words(share: Path) -> list[str]:
    """The words of wordfreq's English list that a dictionary knows, commonest first."""
    wordnet = set(_wordnet_words(share))
    capitalised = {word.lower() for word in wordnet}
    spelt = {word for name in SPELLING_LISTS for word in (share / "dict" / name).read_text("utf-8").split()}

    def belongs(word: str, frequency: float) -> bool:
        if word in wordnet:
            return True
        if "'" in word:
            return False
        if lemmas := lemminflect.getAllLemmas(word).values():
            return frequency >= RAREST_OTHER or any(word in found for found in lemmas)
        return word in spelt or (word in capitalised and frequency >= RAREST_OTHER)

    return [
        word
        for word, frequency in zipf("en").items()
        if frequency >= RAREST_ZIPF
        and word.isascii()
        and word.replace("'", "").isalpha()
        and belongs(word, frequency)
    ]


def sense_facts(share: Path, words: Sequence[str]) -> Iterator[Features]:
    """How many senses each word has, and how its uses in WordNet's tagged texts divide among them."""
    senses = defaultdict(list)
    for line in (share / "wordnet" / "index.sense").read_text("utf-8").splitlines():
        key, _, _, count = line.split()
        word, _, place = key.partition("%")
        kind, field, *_ = place.split(":")
        senses[word].append((SENSE_TYPES[kind], field, int(count)))
    for found in map(senses.__getitem__, words):
        uses = sum(count for *_, count in found)
        shares = [(part, (count + 0.5) / (uses + len(found) / 2)) for part, _, count in found]
        yield {
            "count": math.log1p(len(found)),
            "fields": math.log1p(len({field for _, field, _ in found})),
            "uses": math.log1p(uses),
            "entropy": -sum(p * math.log(p) for _, p in shares),
            "commonest": max((p for _, p in shares), default=1.0),
            **{name: sum(p for part, p in shares if part == name) for name in PARTS_OF_SPEECH},
        }
