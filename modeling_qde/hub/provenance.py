"""What a model was made from, by its record, and the licence that follows."""

from dataclasses import dataclass
from typing import Any

from huggingface_hub import hf_hub_download, metadata_load
from yaml import YAMLError

from dataset_scripts import INFO, Corpus

from ..model.errors import InputError
from ..pretrained.packaged.word_table import SOURCES
from .dataset_folder import TRAIN_ONLY
from .remote import HUB_ERRORS, check_licence

PERMISSIVE = {"apache-2.0", "mit", "bsd-2-clause", "bsd-3-clause", "cc0-1.0", "cc-by-4.0"}


@dataclass(frozen=True)
class Data:
    """The items of one run: a corpus, a Hub dataset or, with no name, the author's own files."""

    name: str
    config: str
    has_validation: bool

    @classmethod
    def of(cls, record: dict[str, Any]) -> "Data":
        recorded = record.get("dataset") or ""
        name, _, config = recorded.removesuffix(TRAIN_ONLY).partition(":")
        return cls(name, config, bool(name) and not recorded.endswith(TRAIN_ONLY))

    @property
    def corpus(self) -> Corpus | None:
        return INFO.get(self.name)

    @property
    def title(self) -> str:
        return self.corpus.title if self.corpus else self.name or "the author's own items"

    def licence(self) -> str | None:
        return self.corpus.licence if self.corpus else stated_licence(self.name, "dataset")


@dataclass(frozen=True)
class Part:
    role: str
    name: str
    licence: str | None


def runs(record: dict[str, Any]) -> list[dict[str, Any]]:
    """The record, and those of the models that it was adapted from. The last trained on the encoder."""
    return [record, *(runs(record["base"]) if "base" in record else ())]


def encoder_of(record: dict[str, Any]) -> str | None:
    return runs(record)[-1].get("settings", {}).get("encoder")


def stated_licence(repo_id: str | None, repo_type: str = "model") -> str | None:
    """The licence in a repository's card, or None where it states none or cannot be read."""
    if not repo_id:
        return None
    try:
        stated = (metadata_load(hf_hub_download(repo_id, "README.md", repo_type=repo_type)) or {})["license"]
    except (*HUB_ERRORS, KeyError, ValueError, YAMLError):
        return None
    return " and ".join(map(str, stated)) if isinstance(stated, list) else stated and str(stated)


def parts_of(config: Any) -> list[Part]:
    """The data and pretrained models that went into the weights."""
    data = [Data.of(run) for run in runs(config.record)]
    readers = runs(config.record)[-1].get("settings", {}).get("readers", [])
    models = [("encoder", encoder_of(config.record))]
    models += [("meaning reader", name) for name in readers if name != "encoder"]
    if getattr(config, "word_count", 0):
        models += [("word vectors", name) for name in SOURCES]
    return [Part("data", own.title, own.licence()) for own in dict.fromkeys(data)] + [
        Part(role, name or "a local model", stated_licence(name)) for role, name in models
    ]


def is_non_commercial(licence: str | None) -> bool:
    return "-nc" in (licence or "")


def choose_licence(parts: list[Part], given: str | None) -> str | None:
    """The author's choice, or else the data's licence where no other part's terms may conflict with it."""
    check_licence(given)
    if given:
        for part in parts:
            if is_non_commercial(part.licence) and not is_non_commercial(given):
                raise InputError(
                    f"{given} does not keep the non-commercial terms of the model's {part.role}, "
                    f"{part.name} ({part.licence})"
                )
        return given
    of_data = {part.licence for part in parts if part.role == "data"}
    binding = {part.licence for part in parts if part.licence} - PERMISSIVE
    # Restrictions pass to whatever is built on the data; a permission does not cover other data beside it.
    follows = binding or of_data
    return follows.pop() if len(follows) == 1 and follows <= of_data - {"other", "unknown"} else None
