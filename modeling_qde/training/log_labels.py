"""Labelled items from an answer log."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..files import Bank, read_items
from ..files.bank import ITEM_COLUMNS
from ..model.errors import InputError
from ..psychometrics import calibrate

logger = logging.getLogger(__name__)


def label_from_log(questions: Any, log: Any, columns: Mapping[str, str] | None, **options: Any) -> Bank:
    """The items that `log` calibrates, with their Rasch difficulties. `options` go to `calibrate`."""
    of_items = {name: header for name, header in (columns or {}).items() if name in ITEM_COLUMNS}
    of_log = {
        name: header for name, header in (columns or {}).items() if name not in of_items or name == "item_id"
    }
    bank = read_items(questions, columns=of_items, task="question")
    bank.table.require("item_id")
    result = calibrate(log, columns=of_log, **options)
    for line in (result.summary(), *result.notes):
        logger.info(line)
    known = {row.item_id: {"label": row.difficulty, "scale": row.scale} for row in result.items.itertuples()}
    labelled: dict[str, Any] = {}
    disputed = set()
    for row, item in enumerate(bank.items):
        if item.item_id in known:
            first = labelled.setdefault(item.item_id, replace(item, **known[item.item_id]))
            if first.text != item.text:
                disputed.add(item.item_id)
                logger.warning(
                    "%s: a different question has the id %s too. The answers could be to either, so both are "
                    "left out.",
                    *(bank.table.where(row), item.item_id),
                )
    labelled = {item_id: item for item_id, item in labelled.items() if item_id not in disputed}
    if not labelled:
        raise InputError(
            f"no item_id of {bank.table.name} is among the log's {len(known):,} calibrated items"
        )
    logger.info(
        "%s of %s questions get a label; the others have too few answers or repeat an id. "
        "Calibrated items left without a text: %s.",
        *(f"{count:,}" for count in (len(labelled), len(bank), len(known) - len(labelled))),
    )
    return replace(bank, items=list(labelled.values()), label_name="difficulty")
