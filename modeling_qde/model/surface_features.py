"""Surface features of a question in any language: lengths, numbers, and words that its parts share.

Saved models read these by name: add features freely, but never change what an existing name computes.
"""

import math
import re
from collections import Counter
from statistics import fmean, pstdev

from .input_sources import NamedFeatures
from .items import QuestionItem


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _mean(values: list[float]) -> float:
    return fmean(values) if values else 0.0


def _shared(words: list[str], others: set[str]) -> float:
    return _mean([word in others for word in words if len(word) > 3])


def _style(name: str, text: str) -> dict[str, float]:
    words = _words(text)
    return {
        f"{name}_length": math.log1p(len(text)),
        f"{name}_word_length": _mean([len(word) for word in words]),
        f"{name}_long_words": _mean([len(word) > 8 for word in words]),
        f"{name}_numbers": _mean([word[0].isdigit() for word in words]),
        f"{name}_capitals": _mean([word[0].isupper() for word in text.split()[1:]]),
        f"{name}_symbols": math.log1p(len(re.findall(r"[=+×÷/^√%<>()]", text))),
    }


def _stem_features(item: QuestionItem) -> dict[str, float]:
    return {
        **_style("context", item.context),
        **_style("question", item.question),
        "is_cloze": not item.question.endswith(("?", "？")),
        "choices": len(item.choices),
    }


def blind_features(item: QuestionItem) -> dict[str, float]:
    """Those that are the same whichever choice is the key. A new model reads only these."""
    context, question, *choices = item.blind_texts
    stem, words = set(_words(f"{context} {question}")), [_words(choice) for choice in choices]
    echoes = [_shared(some, stem) for some in words]
    uses = Counter(word for some in words for word in set(some))
    repeated = {word for word, count in uses.items() if count > 1}
    return {
        **_stem_features(item),
        **_style("choices", " ".join(choices)),
        "choices_length_spread": pstdev([math.log1p(len(choice)) for choice in choices] or [0]),
        "choices_echo": _mean(echoes),
        "choices_most_echo": max(echoes, default=0.0),
        "choices_overlap": _mean([_shared(some, repeated) for some in words]),
    }


def keyed_features(item: QuestionItem) -> dict[str, float]:
    """Those that a model in format 1 reads."""
    keys = [item.choices[i] for i in item.correct]
    distractors = [choice for i, choice in enumerate(item.choices) if i not in item.correct]
    stem = set(_words(f"{item.context} {item.question}"))
    key_words = _words(" ".join(keys))
    key_length = _mean([math.log1p(len(key)) for key in keys])
    lengths = [math.log1p(len(choice)) for choice in distractors]
    key_echo = _shared(key_words, stem)
    echoes = [_shared(_words(choice), stem) for choice in distractors]
    return {
        **_stem_features(item),
        **_style("key", " ".join(keys)),
        **_style("distractor", " ".join(distractors)),
        "keys": len(keys),
        "key_place": _mean([i / len(item.choices) for i in item.correct]),
        "key_length_excess": key_length - _mean(lengths),
        "key_length_rank": _mean([key_length > length for length in lengths]),
        "choice_length_spread": pstdev([key_length, *lengths]),
        "key_echo": key_echo,
        "key_echo_excess": key_echo - _mean(echoes),
        "distractor_echo": max(echoes, default=0.0),
        "key_in_distractors": _shared(key_words, set(_words(" ".join(distractors)))),
    }


class SurfaceFeatures(NamedFeatures):
    @staticmethod
    def measure(item: QuestionItem) -> dict[str, float]:
        return keyed_features(item) | blind_features(item)
