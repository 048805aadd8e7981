"""Scored answers as the matrix that calibration works on."""

from string import ascii_uppercase

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from .cells import Texts
from .joining import REPEATED, Found
from .keys import parts, spelled
from .questions import Question
from .result import MAX_STEPS, Answers, Options
from .sheet import NO_ANSWER

MAX_OPTIONS = 12
"""With more different responses than this, an item is taken as free text."""


def assemble(found: Found, partial_credit: bool) -> Answers:
    user_ids, user_order, person = _sorted(found.user_ids, found.person)
    item_ids, item_order, item = _sorted(found.item_ids, found.item)
    questions = [found.questions[place] for place in item_order]
    understood = found.understood
    partial = np.count_nonzero((found.credit > 0) & (found.credit < 1))
    if partial and partial_credit:
        step, credit = _steps(item, found.credit, len(item_ids))
        steps = (~np.isnan(credit)).sum(axis=1) - 1
        understood = [*understood, f"Items with partial credit, scored in steps: {(steps > 1).sum():,}."]
    else:
        step, steps = (found.credit == 1).view(np.int8), np.ones(len(item_ids), int)
        credit = np.tile([0.0, 1.0], (len(item_ids), 1))
        if partial:
            understood = [*understood, f"Answers with partial credit count as wrong: {partial:,}."]

    def matrix(values: np.ndarray) -> csr_array:
        return csr_array((values, (person, item)), shape=(len(user_ids), len(item_ids)))

    options = None
    if found.response:
        chosen, names, key = _options(item, found.response, found.credit, questions, steps)
        options = Options(matrix(chosen + 2).data - 2, names, key) if any(names) else None
    return Answers(
        name=found.name,
        scores=matrix(step - (step == 0)),
        steps=steps,
        credit=credit,
        user_ids=user_ids,
        item_ids=item_ids,
        user_order=user_order,
        item_order=item_order,
        counts=None if found.counts is None else found.counts[user_order],
        groups=None if found.groups is None else pd.Categorical(np.array(found.groups)[user_order]),
        options=options,
        questions=_bank(questions, options),
        left_out={rule: int(found.left_out[rule]) for rule in (NO_ANSWER, REPEATED, *found.left_out)},
        understood=tuple(understood),
    )


def _sorted(names: list[str], codes: np.ndarray) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    """The names that have answers in sorted order, their places in `names`, and the codes in that order."""
    used = np.zeros(len(names), bool)
    used[codes] = True
    ids = pd.Index(names, dtype="str")
    order = ids.argsort()
    order = order[used[order]]
    places = np.zeros(len(names), np.int32)
    places[order] = np.arange(len(order))
    return ids[order], order, places[codes]


def _steps(item: np.ndarray, credit: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each answer's place among its item's distinct marks, and those marks. None and full always count."""

    def rounded(shares: np.ndarray, levels: int) -> np.ndarray:
        inner = np.clip(np.round(shares * levels), 1, levels - 1) * (100 // levels)
        return np.where((shares > 0) & (shares < 1), inner, shares * 100).astype(np.uint8)

    def given(percent: np.ndarray) -> np.ndarray:
        seen = np.zeros((count, 101), bool)
        seen[item, percent] = seen[:, [0, 100]] = True
        return seen

    percent = rounded(credit, 100)
    if (fine := (given(percent).sum(axis=1) > MAX_STEPS + 1)[item]).any():
        percent[fine] = rounded(credit[fine], MAX_STEPS)
    seen = given(percent)
    step = seen.cumsum(axis=1, dtype=np.int8) - 1
    marks = np.full((count, step.max() + 1), np.nan)
    items, percents = np.nonzero(seen)
    marks[items, step[items, percents]] = percents / 100
    return step[item, percent], marks


def _options(
    item: np.ndarray, response: Texts, credit: np.ndarray, questions: list[Question], steps: np.ndarray
) -> tuple[np.ndarray, list[tuple[str, ...]], np.ndarray]:
    """For the items where one option earns the mark, and few enough are given that they are not free text."""
    case, pairs = response.paired(item)
    items, texts = pairs[:, 0], [response.spellings[code] for code in pairs[:, 1]]
    times = np.bincount(case)
    share_right = np.bincount(case, credit) / times
    by_item: list[list[int]] = [[] for _ in questions]
    for i, text in enumerate(texts):
        if text:
            by_item[items[i]].append(i)
    chosen = np.full(len(pairs), -1, np.int16)
    names: list[tuple[str, ...]] = [()] * len(questions)
    key = np.full(len(questions), -1)
    for place, (question, given) in enumerate(zip(questions, by_item, strict=True)):
        right = [texts[i] for i in given if share_right[i] > 0] or [question.key]
        options = sorted({*(texts[i] for i in given), *map(spelled, question.choices), *right})
        few = 1 < len(options) <= MAX_OPTIONS and (question.key or 2 * len(given) <= times[given].sum())
        if few and len(right) == 1 and right[0] and steps[place] == 1 and not (share_right[given] % 1).any():
            names[place], key[place] = tuple(options), options.index(right[0])
            chosen[given] = [options.index(texts[i]) for i in given]
    return chosen[case], names, key


def _bank(questions: list[Question], options: Options | None) -> pd.DataFrame:
    """The items' text, with their choices where the file lists them or people's responses show them all.

    Nobody may pick the wrong options of an easy item, and a model would learn that from a shortened list.
    """
    if not any(question.text for question in questions):
        return pd.DataFrame(index=range(len(questions)))
    if options and not any(q.choices for q in questions) and len({*map(len, options.names)} - {0}) == 1:
        questions = [
            question._replace(choices=names, key=names[key]) if names else question
            for question, names, key in zip(questions, options.names, options.key, strict=True)
        ]
    bank = pd.DataFrame({"question": [question.text for question in questions]})
    if any(question.choices for question in questions):
        bank = bank.assign(choices=[list(q.choices) for q in questions], key=[*map(_letters, questions)])
    return bank


def _letters(question: Question) -> str:
    choices = [*map(spelled, question.choices)]
    right = [question.key] if question.key in choices else parts(question.key)
    return ",".join(
        letter for letter, choice in zip(ascii_uppercase, choices, strict=False) if choice in right
    )
