"""Keeping a user's validation items apart from the training items."""

import logging
from dataclasses import replace

import numpy as np

from ..files import Bank
from ..files.splits import ALONE, kin_of, splittable
from ..metrics.scales import check_scale
from ..model.errors import InputError, ItemError, option

logger = logging.getLogger(__name__)


def held_apart(bank: Bank, validation: Bank) -> Bank:
    """The validation items that give a true measure of a model trained on `bank`: all but its items' kin."""
    check_scale(validation, bank.table.name, bank.label_name, bank.higher_is)
    trained, strata = {item.identity for item in bank.items}, sorted({item.stratum for item in bank.items})
    for row, item in enumerate(validation.items):
        if item.identity in trained:
            raise InputError(
                f"this item is also in {bank.table.name}, so errors and intervals would look too small",
                place=validation.table.where(row),
                remedy="remove it from one, or give no validation items",
            )
        try:
            item.check_stratum(strata)
        except ItemError as error:
            cause = f"{bank.table.name} has no items for {item.stratum!r}"
            raise InputError(cause, place=validation.table.where(row, error.column)) from None
    if splittable(bank.items)[0].family == ALONE:  # clones count as other items
        marked = bank.items[0].family == ALONE
        return replace(validation, items=splittable(validation.items, True)) if marked else validation
    if (kin := kin_of(validation.items, bank.items)).any():
        found = (
            f"{kin.sum():,} of {len(kin):,} rows, from {validation.table.where(int(kin.argmax()))} on, "
            f"are of the same family as an item of {bank.table.name}, so errors on them would look too small"
        )
        if kin.all():
            remedy = (
                f"give other items or none or, if new items will be clones, {option('within_families', True)}"
            )
            raise InputError(found, remedy=remedy)
        logger.warning("%s. They are left out.", found)
    return validation.take(np.flatnonzero(~kin).tolist())
