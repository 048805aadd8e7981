"""One module per corpus: raw files in, a typed `DatasetDict` out. `datasets` is imported on first use."""

import os
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from modeling_qde.model.errors import InputError

if TYPE_CHECKING:
    from datasets import DatasetDict


@dataclass(frozen=True)
class Corpus:
    """What a card says about a corpus. `licence` is a Hub licence id, or None where none is granted."""

    title: str
    description: str
    task: str
    label: str
    licence: str | None
    may_republish: bool
    languages: tuple[str, ...]
    citation: str
    homepage: str
    configs: tuple[str, ...]


INFO = {
    "kvl": Corpus(
        title="Extended Knowledge-based Vocabulary Lists (BEA 2026 Shared Task 1)",
        description="The splits are the shared task's; `validation` is its dev set. One `item_id` is the "
        "same English word in every L1. This copy has its text cleaned and its POS labels in lower case.",
        task="vocabulary",
        label="GLMM_score",
        licence="cc-by-nc-4.0",
        may_republish=True,
        languages=("en", "es", "de", "zh"),
        citation="British Council. Skidmore, Felice and Dunn (2025), Transformer architectures for "
        "vocabulary test item difficulty prediction; scores by Schmitt et al. (2024).",
        homepage="https://github.com/britishcouncil/bea2026st",
        configs=("all", "es", "de", "cn"),
    ),
    "naep": Corpus(
        title="Released items of the US National Assessment of Educational Progress",
        description="The label is the official IRT `b`, on a scale for each subject and grade, which `group` "
        "names. Reading items lack their passages. The splits are qde's, and keep each item on one side.",
        task="question",
        label="difficulty",
        licence=None,
        may_republish=False,
        languages=("en",),
        citation="National Assessment of Educational Progress, as collected by Säuberli, Frassinelli and "
        "Plank (BEA 2025).",
        homepage="https://github.com/mainlp/llm-psychometrics",
        configs=("all", "economics", "history", "reading"),
    ),
    "assistments": Corpus(
        title="ASSISTments 2012-13",
        description="The label is a Rasch difficulty in logits, calibrated by qde from first attempts. "
        "The splits are qde's.",
        task="question",
        label="difficulty",
        licence=None,
        may_republish=False,
        languages=("en",),
        citation="ASSISTments (Feng et al., 2009), prepared after Benedetto et al. (2021).",
        homepage="https://sites.google.com/site/assistmentsdata/home/2012-13-school-data-with-affect",
        configs=("all",),
    ),
}


def is_corpus(name: str) -> bool:
    return name.lower().partition(":")[0].strip() in INFO


def parse_name(name: str) -> tuple[str, str]:
    """The corpus and the config in a name such as `kvl` or `naep:history`."""
    from modeling_qde.model.items import normalise_l1

    corpus, _, config = (part.strip() for part in name.lower().partition(":"))
    if corpus not in INFO:
        raise InputError(f"there is no dataset {name!r}; choose from {', '.join(INFO)}")
    config = normalise_l1(config) or "all"
    if config not in INFO[corpus].configs:
        raise InputError(f"{corpus} has no part {config!r}; choose from {', '.join(INFO[corpus].configs)}")
    return corpus, config


def load(name: str, data_dir: str | os.PathLike[str] | None = None) -> "DatasetDict":
    """Load `kvl`, `kvl:es`, `naep`, `naep:history`, ... from `data_dir`, `QDE_DATA_DIR` or the publisher."""
    corpus, config = parse_name(name)
    module = import_module(f"{__name__}.{corpus}")
    return module.load(data_dir=data_dir) if corpus == "assistments" else module.load(config, data_dir)
