"""Whether a question is like those on which a model's intervals were measured."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from .inference import Doubt
from .items import QuestionItem
from .ngrams import NGRAM_FAMILIES, WORD, letter_ngrams

COMMON_NGRAMS = 2000
BITS = 2**15  # of the mask in which they are kept. Many n-grams share each bit.
RARE = 0.01  # the share of a bank's own items that may be called unlike it
MARGIN = 0.9
LENGTH_FACTOR = 3
SHAPES = {
    "open": "it has no choices",
    "unkeyed": "it has choices but no key",
    "keyed": "it has choices and a key",
}


def _shape(item: QuestionItem) -> str:
    return "open" if len(item.blind_texts) == 2 else "keyed" if item.correct else "unkeyed"


def _length(item: QuestionItem) -> int:
    return sum(map(len, item.blind_texts))


def describe_bank(items: Sequence[QuestionItem]) -> dict[str, Any]:
    """The bank's shapes, its length, its commonest runs of letters, and how many of them an item has."""
    runs = [letter_ngrams(item.blind_texts) for item in items]
    families = defaultdict(set)
    for item, found in zip(items, runs, strict=True):
        families[item.family or item.identity].update(found)
    uses = Counter(run for found in families.values() for run in found)
    common = [(run, count) for run, count in uses.most_common(COMMON_NGRAMS) if count >= NGRAM_FAMILIES]
    # A new item has had no say in which runs are common, so the bank's are measured as if they had none.
    fewest = common[-1][1] if common else 0
    settled = _mask([run for run, count in common if count > fewest])
    shares = sorted(_share(found, settled) for found in runs)
    shapes = Counter(map(_shape, items))
    return {
        "shapes": sorted(shape for shape, count in shapes.items() if count > RARE * len(items)),
        "most_characters": 2 ** (LENGTH_FACTOR * max(map(_length, items))).bit_length(),
        "common_letters": f"{_mask([run for run, _ in common]):x}",
        "least_familiar": round(MARGIN * shares[int(RARE * len(shares))], 2),
    }


def _mask(runs: Sequence[int]) -> int:
    return sum({1 << run % BITS for run in runs})


def _share(runs: Sequence[int], mask: int) -> float:
    return fmean([mask >> run % BITS & 1 for run in runs] or [0])


def question_doubts(items: Sequence[QuestionItem], bank: Mapping[str, Any]) -> list[Doubt | None]:
    """`bank` is from `describe_bank`, or empty for a model that has no such record."""
    common = int(bank.get("common_letters", "0"), 16)

    def doubt(item: QuestionItem) -> Doubt | None:
        if not any(map(WORD.search, item.blind_texts)):
            return Doubt("it has no word or number", has_estimate=False)
        if _shape(item) not in bank["shapes"]:
            return Doubt(f"{SHAPES[_shape(item)]}, unlike the questions that trained the model")
        if _length(item) > bank["most_characters"]:
            return Doubt("it is far longer than any question that trained the model")
        if _share(letter_ngrams(item.blind_texts), common) < bank["least_familiar"]:
            return Doubt(
                "its words are unlike those of the questions that trained the model; "
                "it may be in another language, on another subject, or garbled"
            )
        return None

    return [doubt(item) if bank else None for item in items]
