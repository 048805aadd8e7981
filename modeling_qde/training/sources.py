"""Labelled items from a named dataset, or from an answer log."""

import logging
from collections.abc import Mapping
from typing import Any

import dataset_scripts

from ..errors import InputError
from ..files import Bank

logger = logging.getLogger(__name__)


def open_dataset(name: str) -> tuple[Any, Any, str | None]:
    """A dataset's train split, its validation split if it has one, and the name to record for it."""
    splits = dataset_scripts.load(name)
    if "train" not in splits:
        raise InputError(f"the dataset {name} has no train split here, only {', '.join(splits)}")
    return splits["train"], splits.get("validation"), ":".join(dataset_scripts.parse_name(name))


def label_from_log(questions: Any, log: Any, columns: Mapping[str, str] | None) -> Bank:
    raise NotImplementedError
