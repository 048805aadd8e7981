"""From a file's answers to the blocks that are fitted: which items, which people, and in which groups."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..files.answers import Answers
from ..model.errors import InputError, option
from .absent import find_absent
from .blocks import split_blocks
from .design import Design
from .forms import find_groups
from .matrix import lengths

MIN_RESPONSES = 5
"""Items with this many answers inform the fit, and by default are reported."""
TRAINING_RESPONSES = 50
"""The answers that an item needs to serve as a label."""
MIN_GROUP, MOST_GROUPS = 5, 300
MOST_ANSWERS = 50_000_000
"""The most answers that a file of patterns and counts may stand for."""


@dataclass(frozen=True)
class Block:
    """Answers that are on one scale. `people` and `items` are rows and columns of the file's matrix."""

    people: np.ndarray
    items: np.ndarray
    design: Design
    group_names: np.ndarray
    doubtful: np.ndarray
    """People who stand in the fit for the true zeros among absent people, and so get no ability."""


@dataclass(frozen=True)
class Sample:
    blocks: list[Block]
    reported: np.ndarray
    """Which of the file's items have enough answers."""
    removed: pd.DataFrame
    zeros: int
    """How many people scored nothing, where that many cannot all have been there."""
    absent: int


def draw_sample(
    log: Answers, minimum: int, anchors: np.ndarray, find_forms: bool, keep_zeros: bool
) -> Sample:
    """Choose what to fit. An anchor needs only one answer.

    Items too rare to report are fitted too: an adaptive test routes its best and worst people to its rarest
    items, and fitting without those would shrink the whole scale.
    """
    rows = _rows(log)
    answers = log.scores if log.counts is None else log.scores[rows]
    responses = np.bincount(answers.indices, minlength=len(log.item_ids))
    if not (responses >= minimum).any():
        raise InputError(
            f"no item has {minimum} answers; the most is {responses.max()}",
            place=log.name,
            remedy=f"lower {option('min_responses')}, or give {option('priors')}",
        )
    reported = responses >= np.where(anchors, 1, minimum)
    items = np.flatnonzero(reported | (responses >= MIN_RESPONSES))
    if len(items) < len(responses):
        answers = answers[:, items]
    if not (present := lengths(answers) > 0).all():
        answers, rows = answers[present], rows[present]

    blocks, zeros, absent, lost = [], 0, 0, 0
    for people, columns, part in split_blocks(answers):
        if not reported[items[columns]].any():
            continue
        group, names = _groups(log, rows[people], part, find_forms)
        design = Design(part, log.steps[items[columns]], group)
        block = Block(rows[people], items[columns], design, names, np.zeros(len(people), bool))
        scoreless, gone = np.empty((2, 0), int) if keep_zeros else find_absent(design)
        if len(gone):
            block.doubtful[scoreless] = True
            block = _without(block, gone)
            zeros, absent, lost = zeros + len(scoreless), absent + len(gone), lost + lengths(part)[gone].sum()
        blocks.append(block)

    rare, unanswered = ~reported & (responses > 0), (responses == 0).sum()
    rules = [(rule, count, unanswered * (rule == "no answer")) for rule, count in log.left_out.items()]
    if absent:
        rules.append(("absent: every answer scored zero", lost, 0))
    if minimum > 1:
        rules.append((f"item has fewer than {minimum} answers", responses[rare].sum(), rare.sum()))
    return Sample(blocks, reported, pd.DataFrame(rules, columns=["rule", "rows", "items"]), zeros, absent)


def _rows(log: Answers) -> np.ndarray:
    """Each person's row: a pattern's comes as often as its count."""
    if log.counts is None:
        return np.arange(len(log.user_ids))
    if (total := log.counts.astype(float) @ lengths(log.scores)) > MOST_ANSWERS:
        raise InputError(
            f"its counts stand for {total:,.0f} answers, over the limit of {MOST_ANSWERS:,}", place=log.name
        )
    return np.repeat(np.arange(len(log.counts)), log.counts)


def _groups(
    log: Answers, people: np.ndarray, answers: csr_array, find_forms: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each person's group, and the groups' names."""
    if log.groups is None:
        group = find_groups(answers) if find_forms else np.zeros(len(people), int)
        names = [f"form-{n + 1}" for n in range(group.max() + 1)] if group.any() else ["all"]
        return group, np.array(names, object)
    # A few people cannot show a spread, and their group's mean would give their own results away.
    codes = log.groups.codes[people]
    codes = np.where(np.bincount(codes)[codes] < MIN_GROUP, len(log.groups.categories), codes)
    used, group = np.unique(codes, return_inverse=True)
    if len(used) > MOST_GROUPS:
        raise InputError(
            f"it has {len(used):,} groups on one scale, over the limit of {MOST_GROUPS}",
            place=log.name,
            remedy=f"name a coarser column with {option('groups')}",
        )
    return group, np.array([*map(str, log.groups.categories), "(small groups)"], object)[used]


def _without(block: Block, people: np.ndarray) -> Block:
    stay = np.setdiff1d(np.arange(len(block.people)), people)
    design, items = block.design.take(stay)
    names = block.group_names[np.unique(block.design.group[stay])]
    return Block(block.people[stay], block.items[items], design, names, block.doubtful[stay])


def by_item(blocks: list[Block], values: list[np.ndarray], items: int) -> np.ndarray:
    """Join one array per block in the order of the file's matrix. An item in no block gets zero."""
    joined = np.concatenate(values)
    whole = np.zeros(items, joined.dtype)
    whole[np.concatenate([block.items for block in blocks])] = joined
    return whole


def block_numbers(blocks: list[Block], items: int) -> np.ndarray:
    return by_item(blocks, [np.full(len(block.items), n) for n, block in enumerate(blocks)], items)
