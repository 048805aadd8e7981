"""Which item of a bank each answered item is."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from ...model.cells import as_list, cell_text
from ...model.markup import plain_text
from ..table import Table
from . import words
from .cells import tidy
from .result import Answers

NOT_FOUND, AMBIGUOUS = -1, -2
_NUMBERED = re.compile(r"(\D{0,12})(\d{1,3})(?:\.\d{1,2})?(?: \(.{1,30}\))?")
_UNSEEN = re.compile(r"\[[^\[\]]*+\]|[\s_*^]")  # pictures and emphasis, which each export words differently


class Wording(NamedTuple):
    """A question's stem, after its passage if it has one, and its choices."""

    text: str
    choices: Sequence[str] = ()


def place_in_test(item_id: str) -> int | None:
    """The number in an id such as `3`, `Q3` or `Item.3`, which says only where an item stood."""
    match = _NUMBERED.fullmatch(item_id)
    return int(match[2]) if match and words.squeezed(match[1]) in ("", "q", *words.ITEM) else None


def _look_up(wanted: Sequence[Hashable], among: Sequence[Hashable]) -> np.ndarray:
    places: dict[Hashable, int] = {}
    for place, key in enumerate(among):
        places[key] = AMBIGUOUS if key in places else place
    return np.array([NOT_FOUND if key in (None, "") else places.get(key, NOT_FOUND) for key in wanted], int)


def by_id(wanted: Sequence[str], among: Sequence[str]) -> np.ndarray:
    """The place of each id. If none is there as written, `q1`, `Q1` and `1` are taken as the same.

    The first questions of a larger bank are not a test's, so `1` is `Q1` only where there are no others.
    """
    places = _look_up(wanted, among)
    for loose in (str.casefold, place_in_test) if len(among) <= len(wanted) else (str.casefold,):
        if (places == NOT_FOUND).all():
            places = _look_up([*map(loose, wanted)], [*map(loose, among)])
    return places


def _letters(text: str) -> str:
    return _UNSEEN.sub("", unicodedata.normalize("NFKC", text).casefold()).rstrip(":")


def match_items(answers: Answers, ids: Sequence[str], wordings: Sequence[Wording] = ()) -> np.ndarray:
    """For each answered item, its place in a bank: -1 if it is not there, and -2 if several could be it.

    Text decides where both sides have it, and otherwise the id. An id that is only a place in a test (`Q3`)
    never overrules a text that differs.

    Args:
        answers: What `read_answers` returned.
        ids: The bank's ids, with "" for none.
        wordings: The bank's questions, in the same order, if it has them.

    >>> from modeling_qde.files.answers import read_answers
    >>> match_items(read_answers({"a": [1, 0], "b": [0, 0]}), ["b", "c"]).tolist()
    [-1, 0]
    """
    places = by_id([*answers.item_ids], ids)
    if not wordings or "question" not in answers.questions:
        return places
    alike: dict[Hashable, dict[int, Wording]] = defaultdict(dict)
    for place, wording in enumerate(wordings):
        alike[_letters(wording.text)][place] = alike[_exactly(wording)][place] = wording
    for item, row in enumerate(answers.questions.to_dict("records")):
        asked = Wording(row["question"], row.get("choices") or ())
        if not (stem := _letters(asked.text)):
            continue
        chosen = answers.options.names[item] if answers.options else ()
        best = _closest(asked, chosen, (asked.choices and alike[_exactly(asked)]) or alike[stem])
        if places[item] in best:
            continue
        if len({_exactly(wordings[place]) for place in best}) == 1:  # banks hold copies of their questions
            places[item] = best[0]
        elif places[item] < 0 or place_in_test(answers.item_ids[item]) is not None:
            places[item] = AMBIGUOUS if best else NOT_FOUND
    taken = np.bincount(places[places >= 0], minlength=len(ids) + 2)
    return np.where((places >= 0) & (taken[places] > 1), AMBIGUOUS, places)


def _exactly(wording: Wording) -> tuple[str, ...]:
    return (" ".join(wording.text.split()), *sorted(wording.choices))


def _closest(asked: Wording, chosen: Sequence[str], alike: dict[int, Wording]) -> list[int]:
    """Of the questions with a like stem, those with most of its choices: "Which is true?" has many."""
    seen, scores = {*map(_letters, asked.choices or chosen)}, {}
    for place, wording in alike.items():
        shared = len(seen & {*map(_letters, wording.choices)})
        if not (asked.choices and wording.choices) or 2 * shared >= len(seen):
            scores[place] = (shared, _exactly(wording)[0] == _exactly(asked)[0])
    most = max(scores.values(), default=None)
    return [place for place, score in scores.items() if score == most]


def match_table(answers: Answers, table: Table) -> np.ndarray:
    """`match_items` for a table with `item_id`, or questions, or both.

    Args:
        answers: What `read_answers` returned.
        table: Anchors, say, read with the columns of items among its `known` ones.

    >>> from modeling_qde.files import read_table
    >>> from modeling_qde.files.answers import read_answers
    >>> match_table(read_answers({"a": [1, 0], "b": [0, 0]}), read_table({"item_id": ["b"]})).tolist()
    [-1, 0]
    """
    wordings = []
    if "question" in answers.questions and table.has("question"):
        parts = [table.texts(name) for name in ("context", "question") if table.has(name)]
        cells = table.frame[table.header("choices")] if table.has("choices") else [None] * len(table)
        wordings = [
            Wording(plain_text(" ".join(texts)), [*map(cell_text, as_list(cell) or ())])
            for cell, *texts in zip(cells, *parts, strict=True)
        ]
    ids = [*map(tidy, table.texts("item_id"))] if table.has("item_id") or not wordings else [""] * len(table)
    return match_items(answers, ids, wordings)
