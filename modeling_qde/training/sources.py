"""Labelled items from a named dataset."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import dataset_scripts

from ..hub.dataset_folder import TRAIN_ONLY, load_exported
from ..model.errors import InputError


def open_dataset(name: str | os.PathLike[str]) -> tuple[Mapping[str, Any], str | None]:
    """The splits of a corpus, an exported folder or a Hub dataset, and a name to record that is no path."""
    name = os.fspath(name)
    recorded: str | None
    if dataset_scripts.is_corpus(name) or not ("/" in name or Path(name.partition(":")[0]).exists()):
        splits, recorded = dataset_scripts.load(name), ":".join(dataset_scripts.parse_name(name))
    else:
        splits, recorded = load_exported(name)
    if "train" not in splits:
        raise InputError(f"the dataset {name} has no train split here, only {', '.join(splits)}")
    if recorded and "validation" not in splits:
        recorded += TRAIN_ONLY
    return splits, recorded
