"""From an answer log to item difficulties."""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..model.errors import InputError, option
from .answers import scores
from .blocks import MIN_LINK, Block, split_blocks
from .estimation import check_anchors, fit_blocks
from .linking import Drift, Link
from .log import Log, read_log
from .references import Reference, read_anchors, read_priors
from .results import Calibration, ability_columns, item_columns, scale_table

MIN_RESPONSES = 50
MIN_FITTED = 5
"""Items with this many answers inform the fit even when they have too few to be reported."""


def calibrate(
    log: Any,
    *,
    anchors: Any = None,
    priors: Any = None,
    priors_higher_is: str | None = None,
    min_responses: int | None = None,
    ability_sd: float | None = None,
    scaling: float = 1.0,
    columns: Mapping[str, str] | None = None,
) -> Calibration:
    """Estimate Rasch difficulties from a long or wide log, given as a path, a frame or dicts.

    `anchors` fixes items at a bank's `difficulty`, and `priors` is the output of `qde predict`. Items need
    `min_responses` first attempts: 50 by default, or one with priors. `ability_sd` fixes the spread of
    abilities. With `scaling=1.7`, every value given and returned is in logits divided by 1.7.

    >>> log = {"easy": [1, 1, 1, 0, 1, 0], "hard": [1, 0, 0, 0, 1, 0]}
    >>> calibrate(log, min_responses=5, ability_sd=1).items["difficulty"].round(1).tolist()
    [-0.8, 0.8]
    """
    if min_responses is None:
        min_responses = MIN_RESPONSES if priors is None else 1
    _check_options(min_responses, ability_sd, scaling, priors_higher_is)
    columns = columns or {}
    data = read_log(log, columns)
    nothing = Reference.empty(len(data.item_ids))
    bank = nothing if anchors is None else read_anchors(anchors, data, columns)
    model = nothing if priors is None else read_priors(priors, data, columns, priors_higher_is)

    reported, fitted, removed = _select_items(data, min_responses, bank.known)
    people, kept, blocks = _blocks_to_fit(data, np.flatnonzero(fitted), reported)
    bank, model = bank.take(kept, scaling), model.take(kept, scaling)
    for reference in (bank, model):
        if reference.name and not reference.known.any():
            raise InputError(f"no item of {reference.name} has enough answers in {data.name}")
    labels, origins = _name_scales(blocks, bank, model)

    spread = ability_sd and ability_sd * scaling
    drift = None if anchors is None else check_anchors(blocks, bank, spread, scaling)
    fits, link = fit_blocks(blocks, bank, bank.known if drift is None else drift.links, model, spread)

    no_prior = (priors is not None) & ~model.known & ~bank.known
    items = item_columns(blocks, fits, labels, bank, drift, no_prior, scaling)
    abilities = ability_columns(blocks, fits, labels, scaling)
    users = people[np.concatenate([block.people for block in blocks])]
    shown = reported[kept]
    items = {name: column[shown] for name, column in {"item_id": data.item_ids[kept], **items}.items()}
    sizes = [shown[block.items].sum() for block in blocks]
    return Calibration(
        items=_in_file_order(items, data.item_order[kept[shown]]),
        abilities=_in_file_order({"user_id": data.user_ids[users], **abilities}, data.user_order[users]),
        scales=scale_table(fits, labels, origins, scaling).assign(items=sizes),
        removed=removed,
        partial_credit=data.partial_credit,
        scaling=scaling,
        stretch=None if link is None else link.stretch,
        widening=None if link is None else link.widening,
        notes=tuple(_notes(data, labels, bank, drift, model, link)),
    )


def _check_options(
    min_responses: int, ability_sd: float | None, scaling: float, higher_is: str | None
) -> None:
    if min_responses < 1:
        raise InputError(f"the minimum number of answers must be 1 or more, not {min_responses}")
    if ability_sd is not None and not 0.05 <= ability_sd <= 8:
        raise InputError(f"the spread of abilities must be between 0.05 and 8, not {ability_sd}")
    if scaling not in (1, 1.7):
        raise InputError(f"the scaling is 1 (logits) or 1.7, not {scaling!r}")
    if higher_is not in (None, "harder", "easier"):
        raise InputError(f"a higher prediction is 'harder' or 'easier', not {higher_is!r}")


def _select_items(log: Log, minimum: int, anchors: np.ndarray) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """The items to report, those to fit, and what each rule removed. An anchor needs only one answer.

    An adaptive test routes its best and worst people to its rarest items; fitting without those would
    shrink the whole scale.
    """
    responses = scores(log.answers.T)[0]
    keep = responses >= np.where(anchors, 1, minimum)
    if not (responses >= minimum).any():
        raise InputError(
            f"no item of {log.name} has {minimum} answers; the most is {responses.max()}",
            remedy=f"lower {option('min_responses')}, or give {option('priors')}",
        )
    rare = ~keep & (responses > 0)
    rules = [
        ("no answer", log.blank, (responses == 0).sum()),
        ("not the first attempt", log.repeated, 0),
        (f"item has fewer than {minimum} answers", responses[rare].sum(), rare.sum()),
    ]
    removed = pd.DataFrame(rules[: 2 + (minimum > 1)], columns=["rule", "rows", "items"])
    return keep, keep | (responses >= MIN_FITTED), removed


def _blocks_to_fit(
    log: Log, items: np.ndarray, reported: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[Block]]:
    """The people and items of the blocks that have an item to report, and those blocks."""
    answers = log.answers if len(items) == len(log.item_ids) else log.answers[:, items]
    people = np.flatnonzero(np.diff(answers.indptr))
    blocks = split_blocks(answers if len(people) == len(log.user_ids) else answers[people])
    blocks = [block for block in blocks if reported[items[block.items]].any()]
    used = np.sort(np.concatenate([block.items for block in blocks]))
    return people, items[used], [block._replace(items=np.searchsorted(used, block.items)) for block in blocks]


def _name_scales(blocks: list[Block], anchors: Reference, priors: Reference) -> tuple[list[str], list[str]]:
    """Each block's label, and what sets its origin. A block put on a known scale takes its label."""
    taken = {*anchors.scale, *priors.scale}
    fresh = (label for n in count(1) if (label := f"scale-{n}") not in taken)
    labels, origins = [], []
    for block in blocks:
        label, origin = "", "people"
        for source, reference in (("anchors", anchors), ("priors", priors)):
            items = block.items[~np.isnan(reference.difficulty[block.items])]
            if len(names := sorted(set(reference.scale[items]) - {""})) > 1:
                raise InputError(
                    f"{reference.name} has items on the scales {names[0]!r} and {names[1]!r}, whose values "
                    "cannot be compared, but the same people answered them; keep the rows of one scale"
                )
            if len(items) and origin == "people":
                label, origin = names[0] if names else "bank" if source == "anchors" else "", source
        labels.append(label or next(fresh))
        origins.append(origin)
    return labels, origins


def _in_file_order(columns: dict[str, ArrayLike], order: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(columns).take(np.argsort(order, kind="stable")).reset_index(drop=True)


def _notes(
    log: Log, labels: list[str], anchors: Reference, drift: Drift | None, priors: Reference, link: Link | None
) -> Iterator[str]:
    if len(set(labels)) > 1:
        yield (
            f"The items are on {len(set(labels))} separate scales, whose blocks have fewer than {MIN_LINK} "
            "people in common. Compare difficulties only within a scale."
        )
    if log.partial_credit:
        yield f"Answers with partial credit count as wrong: {log.partial_credit:,}."
    if drift is not None:
        yield f"Anchors that drifted: {drift.drifted.sum():,} of {anchors.known.sum():,}."
        if (drift.drifted & ~drift.links).any():
            yield "A drifted anchor keeps the bank's value, but does not set the origin."
        if (drift.drifted & drift.links).any():
            yield "Some anchors disagree with no majority to say which moved, so the origin is in doubt."
    if link is not None:
        yield (
            f"To fit the answers, the priors' predictions were stretched by a factor of {link.stretch:.2f} "
            f"and their intervals by {link.widening:.2f}."
        )
    for reference in (anchors, priors):
        if reference.unused:
            yield f"Rows of {reference.name} whose item is not in the log: {reference.unused:,}."
