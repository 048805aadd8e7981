"""A bank's questions, labelled by calibrating people's answers to them."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import cast

import numpy as np

from ..files import Bank, read_items
from ..files.answers import AMBIGUOUS, Answers, AnswerSources, KeySource, Wording, match_items, read_answers
from ..files.answers.sheet import listed
from ..model.errors import InputError, option
from ..model.items import QuestionItem
from ..psychometrics import TRAINING_RESPONSES, calibrate

logger = logging.getLogger(__name__)

_ERRORS = {"difficulty": "se", "discrimination": "discrimination_se"}


def label_from_log(
    bank: Bank,
    log: AnswerSources,
    columns: Mapping[str, str] | None = None,
    *,
    key: KeySource | None = None,
    ignore: Iterable[str] = (),
    missing: Iterable[str | float] = (),
    groups: str | None = None,
    irt: str | None = None,
    min_responses: int | None = None,
    label: str | None = None,
) -> Bank:
    """The questions that `log` calibrates, with their difficulties, or with `label` their discriminations."""
    label = label or "difficulty"
    if label not in _ERRORS:
        raise InputError(f"answers give the label difficulty or discrimination, not {label!r}")
    if label == "discrimination" and (irt := irt or "2pl") == "rasch":
        raise InputError("the Rasch model has no discrimination", remedy=f"give {option('irt', '2pl')}")
    bank = read_items(bank, task="question")
    column = None if groups == "none" else groups
    answers = read_answers(log, columns=columns, key=key, ignore=ignore, missing=missing, groups=column)
    for line in answers.understood:
        logger.info(line)
    rows = _find_rows(bank, answers)
    minimum = TRAINING_RESPONSES if min_responses is None else min_responses
    result = calibrate(answers, irt=irt, groups=groups, min_responses=minimum)
    for line in result.warnings:
        logger.warning(line)
    for line in (result.summary(), *result.notes):
        logger.info(line)

    labels = {
        rows[item["item_id"]]: {
            "label": item[label],
            "label_se": item[_ERRORS[label]] if np.isfinite(item[_ERRORS[label]]) else None,
            "responses": item["responses"],
            "scale": item["scale"],
        }
        for item in result.items.to_dict("records")
        if item["item_id"] in rows and np.isfinite(item[label])
    }
    if not labels:
        raise InputError(f"no question of {bank.table.name} has {minimum} answers in {answers.name}")
    logger.info(
        f"{len(labels):,} of {len(bank):,} questions get a label. {len(rows) - len(labels):,} have too few "
        f"answers, and {len(bank) - len(rows):,} match no answered item."
    )
    labelled = bank.take(sorted(labels))
    items = [replace(item, **labels[row]) for item, row in zip(labelled.items, sorted(labels), strict=True)]
    return replace(
        labelled, items=items, label_name=label, higher_is="harder" if label == "difficulty" else None
    )


def _find_rows(bank: Bank, answers: Answers) -> dict[str, int]:
    """The bank's row for each answered item that has one. The others are reported."""
    items = cast(list[QuestionItem], bank.items)
    firsts = {(item.item_id, item.identity): row for row, item in reversed(list(enumerate(items)))}
    rows = sorted(firsts.values())
    places = match_items(
        answers,
        [items[row].item_id or "" for row in rows],
        [Wording(f"{items[row].context} {items[row].question}", items[row].choices) for row in rows],
    )
    if (places < 0).all():
        has_text = "question" in answers.questions
        raise InputError(
            f"no item of {answers.name} ({listed([*answers.item_ids], most=3)}) matches a question of "
            f"{bank.table.name} by its id{' or its text' if has_text else ''}",
            remedy="check that they belong together"
            if has_text
            else "give both the same ids, or export the answers with their questions' text, as Moodle's "
            "Responses report can",
        )
    texts = answers.questions.get("question", [""] * len(places))
    names = np.array(
        [f"{i} {t[:50]!r}" if t and t != i else i for i, t in zip(answers.item_ids, texts, strict=True)]
    )
    for left, why in (
        ((places < 0) & (places != AMBIGUOUS), "are not in"),
        (places == AMBIGUOUS, "cannot be told apart in"),
    ):
        if left.any():
            logger.warning(
                f"Answered items that {why} {bank.table.name}, and are left out: {listed([*names[left]])}."
            )
    return {answers.item_ids[item]: rows[place] for item, place in enumerate(places) if place >= 0}
