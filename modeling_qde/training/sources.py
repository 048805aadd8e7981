"""Labelled items from a named dataset: a corpus, or a repository of Parquet files, local or on the Hub."""

import os
import re
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow.parquet
from huggingface_hub import metadata_load, snapshot_download
from huggingface_hub.errors import HFValidationError, HTTPError
from yaml import YAMLError

from ..files.corpora import find_corpus, parse_name
from ..model.errors import InputError, option
from ..model.records import Origin

if TYPE_CHECKING:
    from datasets import DatasetDict

CARD = "README.md"
ORIGIN = "qde"  # the card's key for what `qde dataset` knew: `corpus` and `checksum`


def open_dataset(name: str | os.PathLike[str]) -> tuple["DatasetDict", Origin]:
    """The splits of `CORPUS`, `FOLDER` or `OWNER/NAME`, with any `:CONFIG`, and an origin with no path."""
    name = os.fspath(name)
    # A config holds no slash, so the colon of a Windows drive starts none.
    parts = None if Path(name).expanduser().is_dir() else re.fullmatch(r"(.+):([^/\\:]*)", name)
    place, config = parts.groups() if parts else (name, "")
    folder = Path(place).expanduser()
    if find_corpus(name) or not (re.search(r"[/\\]", place) or folder.exists()):
        corpus, known, config = parse_name(name)
        splits = corpus.load(config)
    else:
        known, folder = ("", folder) if folder.exists() else (place, _download(place))
        config, splits = read_folder(folder, config, place)
        # A copy of a corpus goes by the corpus's name, so that its terms reach the model's card.
        known = read_metadata(folder / CARD).get(ORIGIN, {}).get("corpus") or known
    if "train" not in splits:
        raise InputError(f"the dataset {name} has no train split here, only {', '.join(splits)}")
    return splits, Origin(known, config, "validation" in splits) if known else Origin()


def read_metadata(card: Path) -> dict[str, Any]:
    try:
        return (metadata_load(card) or {}) if card.is_file() else {}
    except (ValueError, YAMLError) as error:
        raise InputError(f"its metadata cannot be read: {error}", place=str(card)) from None


def data_files(folder: Path, config: str, place: str) -> tuple[str, dict[str, list[str]]]:
    """A config's name, or for "" the default's, and the files of its splits, as `datasets` finds them."""
    from datasets import load_dataset_builder

    if not folder.is_dir():
        raise InputError(f"{place} is a file", remedy=f"train on it as items, without {option('dataset')}")
    try:
        with tempfile.TemporaryDirectory() as cache:
            builder = load_dataset_builder(str(folder.resolve()), config or None, cache_dir=cache)
        if builder.name != "parquet":  # its CSV reader would turn the word "null" into a missing value
            raise ValueError(f"its files are {builder.name}, not Parquet")
    except (OSError, ValueError, TypeError, KeyError, YAMLError) as error:
        cause = f"it cannot be read as a dataset ({error})"
        raise InputError(cause, place=place, remedy="`qde dataset` makes one") from None
    return builder.config.name, {
        str(split): list(files) for split, files in builder.config.data_files.items()
    }


def read_folder(folder: Path, config: str, place: str) -> tuple[str, "DatasetDict"]:
    """A config's name and splits. They stay in memory, so that no cache gets a copy of a secret bank."""
    from datasets import Dataset, DatasetDict

    config, files = data_files(folder, config, place)
    try:
        return config, DatasetDict({s: Dataset(pyarrow.parquet.read_table(files[s])) for s in files})
    except pyarrow.ArrowException as error:
        raise InputError(f"a Parquet file cannot be read ({error})", place=place) from None


def _download(repo_id: str) -> Path:
    try:
        return Path(snapshot_download(repo_id, repo_type="dataset", allow_patterns=[CARD, "*.parquet"]))
    except (OSError, HTTPError, HFValidationError):
        cause = f"{repo_id} is neither a folder nor a Hub dataset that this machine can reach"
        raise InputError(cause, remedy="a private one needs `hf auth login`") from None
