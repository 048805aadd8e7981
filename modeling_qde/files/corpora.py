"""Public corpora by name. Each is a `Corpus` that a package lists among its `qde.corpora` entry points."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import TYPE_CHECKING

from ..model.errors import InputError
from ..model.items import normalise_l1

if TYPE_CHECKING:
    from datasets import DatasetDict

DataDir = str | os.PathLike[str] | None
CORPORA = entry_points(group="qde.corpora")


@dataclass(frozen=True)
class Corpus:
    """How to read a corpus, and what a card says of it. `licence` is a Hub id, or None if none is granted."""

    read: Callable[[str, DataDir], "DatasetDict"]
    title: str
    description: str
    languages: tuple[str, ...]
    citation: str
    homepage: str
    configs: tuple[str, ...] = ("all",)
    licence: str | None = None
    validation_name: str = "validation"  # what its publishers call that split

    def load(self, config: str, data_dir: DataDir = None) -> "DatasetDict":
        return self.read(config, data_dir or os.environ.get("QDE_DATA_DIR"))


def find_corpus(name: str) -> Corpus | None:
    """The corpus in a name such as `kvl` or `naep:history`."""
    name = name.lower().partition(":")[0].strip()
    return CORPORA[name].load() if name in CORPORA.names else None


def parse_name(name: str) -> tuple[Corpus, str, str]:
    """The corpus that a name stands for, its own name, and the config."""
    if not (corpus := find_corpus(name)):
        raise InputError(
            f"there is no dataset {name!r}", remedy=f"choose from {', '.join(sorted(CORPORA.names))}"
        )
    short, _, config = (part.strip() for part in name.lower().partition(":"))
    config = normalise_l1(config) or "all"
    if config not in corpus.configs:
        raise InputError(f"{short} has no part {config!r}", remedy=f"choose from {', '.join(corpus.configs)}")
    return corpus, short, config


def load(name: str, data_dir: DataDir = None) -> "DatasetDict":
    """Load a public corpus.

    Args:
        name: `kvl`, `kvl:es`, `naep`, `naep:history`, `assistments`, ...
        data_dir: A folder with its raw files. Without this or `QDE_DATA_DIR`, they are downloaded.

    >>> load("kvl:es")["train"].num_rows
    6091
    """
    corpus, _, config = parse_name(name)
    return corpus.load(config, data_dir)
