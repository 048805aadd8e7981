"""From people's answers to item difficulties."""

from collections.abc import Iterable
from itertools import count

import numpy as np
import pandas as pd

from ..files.answers import Answers, AnswerSources, KeySource, read_answers
from ..files.reading import Columns, Source
from ..model.errors import InputError
from . import notes
from .anchors import check_anchors, choose_model
from .design import MODEL_NAMES, MODELS, Model
from .estimation import fit_blocks
from .linking import Drift
from .references import Reference, read_anchors, read_priors
from .results import Calibration
from .sample import MIN_RESPONSES, Block, by_item, draw_sample
from .tables import BlockTables, stacked


def calibrate(
    log: AnswerSources | Answers,
    *,
    irt: str | None = None,
    groups: str | None = None,
    key: KeySource | None = None,
    ignore: Iterable[str] = (),
    missing: Iterable[str | float] = (),
    partial_credit: bool = True,
    keep_zeros: bool = False,
    anchors: Source | None = None,
    priors: Source | None = None,
    priors_higher_is: str | None = None,
    min_responses: int | None = None,
    ability_sd: float | None = None,
    scaling: float = 1.0,
    columns: Columns | None = None,
) -> Calibration:
    """Estimate each item's difficulty from people's answers, and analyse the items.

    Args:
        log: The answers: a file, a frame or dicts; or a list of files or frames, to be calibrated together.
        irt: "rasch", "2pl" or "3pl". By default Rasch, or the model that the anchors come from.
        groups: The column that names each person's group. By default groups are found from the forms that
            people took; "none" takes everyone as one population.
        key: The right options, if the log has the chosen ones: a file, a mapping, or options in order.
        ignore: Columns or items to leave out.
        missing: Further codes for no answer.
        partial_credit: Whether marks short of full count as steps, rather than as wrong.
        keep_zeros: Keep the people who scored nothing, even if they are so many that they look absent.
        anchors: A bank whose items keep their `difficulty`, and their `discrimination` and `guessing`.
        priors: The output of `predict`, to start from.
        priors_higher_is: "harder" or "easier", if the priors' file does not say.
        min_responses: The first attempts that an item needs to be reported: 5 by default, or 1 with priors.
        ability_sd: Fixes the spread of abilities within a group.
        scaling: With 1.7, every value given and returned is in logits divided by 1.7.
        columns: The headers of columns that the files call something else, as in `{"user_id": "Pupil"}`.

    >>> log = {"easy": [1, 1, 1, 0, 1, 0], "hard": [1, 0, 0, 0, 1, 0]}
    >>> calibrate(log, ability_sd=1).items["difficulty"].round(1).tolist()
    [-0.8, 0.8]
    """
    if min_responses is None:
        min_responses = MIN_RESPONSES if priors is None else 1
    _check_options(min_responses, ability_sd, scaling, priors_higher_is, irt)
    columns = columns or {}
    if not isinstance(log, Answers):
        log = read_answers(
            log,
            columns=columns,
            key=key,
            ignore=ignore,
            missing=missing,
            groups=None if groups == "none" else groups,
            partial_credit=partial_credit,
        )
    size = len(log.item_ids)
    bank = predicted = Reference.empty(size)
    if anchors is not None:
        bank = read_anchors(anchors, log, columns, scaling)
    if priors is not None:
        predicted = read_priors(priors, log, columns, priors_higher_is, scaling)

    sample = draw_sample(log, min_responses, bank.known, groups is None, keep_zeros)
    blocks = sample.blocks
    fitted = by_item(blocks, [np.ones(len(block.items), bool) for block in blocks], size)
    bank, predicted = bank.among(fitted), predicted.among(fitted)
    for reference in (bank, predicted):
        if reference.name and not reference.known.any():
            raise InputError(f"no item of {reference.name} has enough answers in {log.name}")
    labels, origins = _name_scales(blocks, bank, predicted)

    name = choose_model(irt, bank)
    model = Model(MODELS[name], ability_sd and ability_sd * scaling, scaling if MODELS[name] > 1 else 1)
    drift = None if anchors is None else check_anchors(blocks, bank, model, scaling)
    fits, link = fit_blocks(blocks, bank, bank.known if drift is None else drift.links, predicted, model)

    parts = [BlockTables(log, *each, scaling) for each in zip(blocks, fits, labels, strict=True)]
    drifted = bank.known & (drift is not None and drift.drifted)
    flags = {
        "no prior": (priors is not None) & ~predicted.known & ~bank.known,
        "anchor": bank.known,
        "drifted": drifted,
    }
    items = stacked(
        [
            part.items(model, {flag: marks[part.block.items] for flag, marks in flags.items()})
            for part in parts
        ]
    )
    items = _with_item_ids(_with_references(items, log, bank, drift, scaling), log, sample.reported)
    group_table = stacked([part.groups() for part in parts])
    partial = sum(
        int(part.responses.sum() - part.counts[:, 0].sum() - part.full_marks.sum()) for part in parts
    )
    return Calibration(
        items=items,
        abilities=_abilities(parts, log),
        scales=stacked(
            [
                part.scale(origin, sample.reported[part.block.items].sum())
                for part, origin in zip(parts, origins, strict=True)
            ]
        ),
        groups=group_table,
        options=_with_item_ids(stacked([part.options() for part in parts]), log, sample.reported),
        curves=_with_item_ids(
            stacked([part.curves(drifted[part.block.items]) for part in parts]), log, sample.reported
        ),
        information=stacked([part.information() for part in parts]),
        removed=sample.removed,
        people=_head_count(blocks, log),
        irt=name,
        partial_credit=partial,
        scaling=scaling,
        stretch=link and link.stretch,
        widening=link and link.widening,
        understood=log.understood,
        warnings=tuple(notes.warnings(parts, name, sample, drift)),
        notes=(
            *notes.item_notes(items, partial, name),
            *notes.scale_notes(labels, group_table, log.groups is None),
            *notes.reference_notes(
                bank, drift, predicted, link, "" if irt or name == "rasch" else MODEL_NAMES[name]
            ),
        ),
    )


def _check_options(
    min_responses: int, ability_sd: float | None, scaling: float, higher_is: str | None, irt: str | None
) -> None:
    if irt not in (None, *MODELS):
        raise InputError(f"the model is one of {', '.join(MODELS)}, not {irt!r}")
    if min_responses < 1:
        raise InputError(f"the minimum number of answers must be 1 or more, not {min_responses}")
    if ability_sd is not None and not 0.05 <= ability_sd <= 8:
        raise InputError(f"the spread of abilities must be between 0.05 and 8, not {ability_sd}")
    if scaling not in (1, 1.7):
        raise InputError(f"the scaling is 1 (logits) or 1.7, not {scaling!r}")
    if higher_is not in (None, "harder", "easier"):
        raise InputError(f"a higher prediction is 'harder' or 'easier', not {higher_is!r}")


def _name_scales(blocks: list[Block], anchors: Reference, priors: Reference) -> tuple[list[str], list[str]]:
    """Each block's label, and what sets its origin. A block put on a known scale takes its label."""
    taken = {*anchors.scale, *priors.scale}
    fresh = (label for n in count(1) if (label := f"scale-{n}") not in taken)
    labels, origins = [], []
    for block in blocks:
        label, origin = "", "people"
        for source, reference in (("anchors", anchors), ("priors", priors)):
            items = block.items[reference.known[block.items]]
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


def _with_references(
    items: pd.DataFrame, log: Answers, anchors: Reference, drift: Drift | None, scaling: float
) -> pd.DataFrame:
    """Add what the anchors' file and the log's own say of each item."""
    at = items["item_id"].to_numpy()
    if drift is not None:
        fixed, bank = anchors.known[at], anchors.values.take(at)
        items.loc[fixed, ["difficulty", "se"]] = np.c_[bank.difficulty, bank.sd][fixed] / scaling
        items = items.assign(drift=drift.size[at] / scaling, drift_se=drift.se[at] / scaling)
    return pd.concat([items, log.questions.iloc[at].reset_index(drop=True)], axis=1)


def _with_item_ids(table: pd.DataFrame, log: Answers, reported: np.ndarray) -> pd.DataFrame:
    return _with_ids(table[reported[table["item_id"]]], "item_id", log.item_ids, log.item_order)


def _abilities(parts: list[BlockTables], log: Answers) -> pd.DataFrame:
    table = stacked([part.abilities() for part in parts])
    table = table[~np.concatenate([part.block.doubtful for part in parts])]
    if log.counts is not None:
        table = table.drop_duplicates(["user_id", "scale"])
        table["count"] = log.counts[table["user_id"]]
    return _with_ids(table, "user_id", log.user_ids, log.user_order)


def _with_ids(table: pd.DataFrame, column: str, ids: pd.Index, order: np.ndarray) -> pd.DataFrame:
    """The rows in the file's order, with ids for the places in `column`."""
    table = table.take(np.argsort(order[table[column]], kind="stable")).reset_index(drop=True)
    return table.assign(**{column: ids[table[column]]})


def _head_count(blocks: list[Block], log: Answers) -> int:
    """Someone in two blocks counts once, and a pattern as often as it was given."""
    people = np.zeros(len(log.user_ids), int)
    for block in blocks:
        rows, copies = np.unique(block.people, return_counts=True)
        people[rows] = copies
    return int(people.sum())
