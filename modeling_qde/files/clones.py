"""Which texts are clones of one template, or share a passage. It takes near-linear time, in any script."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from math import fsum
from operator import add

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

ALIKE = 0.56  # the share of their words, by weight, that two clones have in common
CORE = 0.4  # and that a whole family has, so that chains of resemblances do not join it to others
PASSAGE = 100  # characters
LONG_WORD = 6  # a word weighs its length, up to this
SHORT_STEM = 20  # a stem that weighs less, such as "Which is true?", makes no family without its choices
SMALL_BANK = 50  # shares of a smaller bank say nothing, so they are taken of this many
ROUNDS = 32

# Thai, Lao, Burmese, Khmer, kana and Chinese have no spaces, so pairs of characters stand for words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{2,}")
_WORD = re.compile(r"\d[\d.,]*|[^\s\d!-/:-@\[-`{-~\u2000-\u206f\u3000-\u303f]+")

Link = tuple[int, int]


@lru_cache(maxsize=2)  # a run asks about one bank many times
def related(texts: tuple[tuple[str, str], ...]) -> list[Link]:
    """Links that join the families among `texts`, each of which is a stem, and that stem with its choices."""
    stems, wholes = ([_words(text) for text in part] for part in zip(*texts, strict=True))
    bank = max(len(texts), SMALL_BANK)
    # Words that much of the bank has are a stock phrase's. Stems alone are weaker evidence, so less is much.
    return [
        *_passages(stems, max(0.2 * bank, 30)),
        *_templates(wholes, (0.1 * bank, 0.5 * bank), 0),
        *_templates(stems, (0.05 * bank + 5, 0.15 * bank + 5), SHORT_STEM),
    ]


def _words(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).casefold()
    return _WORD.findall(_UNSPACED.sub(lambda run: " ".join(["", *map(add, run[0], run[0][1:]), ""]), text))


def _passages(stems: Sequence[list[str]], stock: float) -> Iterator[Link]:
    """Stems with a long run of words in common, unless so many have it that it is an instruction."""
    runs = list(map(_runs, stems))
    rows = np.repeat(np.arange(len(runs)), list(map(len, runs)))
    _, firsts, codes, counts = np.unique(np.concatenate(runs), True, True, True)
    shared = (counts[codes] > 1) & (counts[codes] <= stock)
    # A stem follows only the one that it shares most with, so a long stock question cannot join passages.
    votes = Counter(zip(rows[shared].tolist(), rows[firsts[codes[shared]]].tolist(), strict=True))
    yield from dict(sorted(votes, key=lambda link: (votes[link], link))).items()


def _runs(words: list[str]) -> np.ndarray:
    text, starts = " ".join(words), accumulate((len(word) + 1 for word in words), initial=0)
    found = {hash(text[start : start + PASSAGE]) for start in starts if start + PASSAGE <= len(text)}
    return np.array(list(found), dtype=np.int64)


def _templates(texts: Sequence[list[str]], stock: tuple[float, float], least: float) -> Iterator[Link]:
    """Texts with mostly the same words, of at least the weight `least`. All numbers are one word.

    A word's weight fades between the two counts of texts in `stock`.
    """
    bags = [frozenset("0" if word[0].isdigit() else word for word in words) for words in texts]
    counts = Counter(word for bag in bags for word in bag)
    fades = np.interp(list(counts.values()), stock, (1, 1 / 64))
    weights = {
        word: min(len(word), LONG_WORD) * fade for word, fade in zip(counts, fades.tolist(), strict=True)
    }

    def weight(bag: frozenset[str]) -> float:
        return fsum(map(weights.__getitem__, bag))

    sizes, pairs = list(map(weight, bags)), _candidates(bags, weights)
    alike = {(a, b): 2 * weight(bags[a] & bags[b]) / (sizes[a] + sizes[b]) for a, b in sorted(pairs)}
    families, cores = DisjointSet(range(len(bags))), list(zip(bags, sizes, strict=True))
    for a, b in sorted((pair for pair in alike if alike[pair] >= ALIKE), key=lambda pair: -alike[pair]):
        (one, first), (other, second) = cores[families[a]], cores[families[b]]
        core, mean = one & other, (first + second) / (families.subset_size(a) + families.subset_size(b))
        if weight(core) >= max(CORE * mean, least) and families.merge(a, b):
            cores[families[a]] = core, first + second
            yield a, b


def _candidates(bags: Sequence[frozenset[str]], weights: dict[str, float]) -> set[Link]:
    """Pairs worth comparing: the neighbours when texts are sorted by weighted MinHashes, many times over."""
    rows = np.flatnonzero([len(bag) for bag in bags])
    if not len(rows):
        return set()
    places = {word: place for place, word in enumerate(sorted(weights))}
    words = np.array([places[word] for bag in bags for word in bag])
    starts = np.cumsum([0, *map(len, bags)])[rows]
    rng, rates, pairs = np.random.default_rng(0), np.array([weights[word] for word in places]), set()
    for _ in range(ROUNDS):
        draws = rng.exponential(size=(4, len(rates))) / rates
        hashes = np.array([np.minimum.reduceat(line[words], starts) for line in draws])
        order = np.lexsort(hashes[::-1])
        close = (np.diff(hashes[:2, order]) == 0).all(0)
        pairs |= set(zip(rows[order[:-1][close]].tolist(), rows[order[1:][close]].tolist(), strict=True))
    return pairs
