"""What a model was made from, by its record, and the licence that follows."""

from dataclasses import dataclass

from huggingface_hub import hf_hub_download, metadata_load
from yaml import YAMLError

from ..files.corpora import find_corpus
from ..model.configuration_qde import DifficultyConfig
from ..model.errors import InputError
from ..model.records import Origin, Run
from ..pretrained.packaged import PACKED
from ..pretrained.packaged.word_table import SOURCES
from .metadata import LICENCES, check_licence
from .remote import HUB_ERRORS

PERMISSIVE = {"apache-2.0", "mit", "bsd-2-clause", "bsd-3-clause", "cc0-1.0", "cc-by-4.0"}


@dataclass(frozen=True)
class Part:
    role: str
    name: str
    licence: str | None


def title_of(origin: Origin) -> str:
    corpus = find_corpus(origin.name)
    return corpus.title if corpus else origin.name or "the author's own items"


def encoder_of(run: Run) -> str | None:
    return run.lineage[-1].settings.get("encoder")


def stated_licence(repo_id: str | None, repo_type: str = "model") -> str | None:
    """The licence in a repository's card, or None where it states none or cannot be read."""
    if not repo_id:
        return None
    try:
        stated = (metadata_load(hf_hub_download(repo_id, "README.md", repo_type=repo_type)) or {})["license"]
    except (*HUB_ERRORS, KeyError, ValueError, YAMLError):
        return None
    return " and ".join(map(str, stated)) if isinstance(stated, list) else stated and str(stated)


def parts_of(config: DifficultyConfig) -> list[Part]:
    """The data and pretrained models that went into the weights."""
    parts = []
    for origin in (run.dataset for run in config.run.lineage):
        corpus = find_corpus(origin.name)
        parts.append(
            Part(
                "data", title_of(origin), corpus.licence if corpus else stated_licence(origin.name, "dataset")
            )
        )
    settings = config.run.lineage[-1].settings
    models = [("encoder", encoder_of(config.run))]
    models += [("meaning reader", name) for name in settings.get("readers", []) if name != "encoder"]
    models += [
        ("word vectors", name) for name in SOURCES[config.trained_in_format] if settings.get("word_vectors")
    ]
    parts += [Part(role, name or "a local model", stated_licence(name)) for role, name in models]
    return list(dict.fromkeys(parts))


def word_table_notice() -> str:
    """What the packaged licence quotes, which must go with every copy of the word table."""
    lines = (PACKED.parent / "LICENSE.md").read_text("utf-8").splitlines()
    return "\n".join(line for line in lines if line.startswith(">"))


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
    return (
        follows.pop()
        if len(follows) == 1 and follows <= (of_data & LICENCES) - {"other", "unknown"}
        else None
    )
