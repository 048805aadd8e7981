"""The files to publish, written afresh into an empty folder: nothing else in the source can come along."""

import json
import logging
import shutil
import tempfile
from itertools import chain
from pathlib import Path

from huggingface_hub import HfApi
from huggingface_hub.errors import RepositoryNotFoundError

from ..files.corpora import find_corpus
from ..model.errors import InputError, option
from ..model.records import Run
from ..pretrained.models import ADAPTER_FILE, load_model, quiet
from ..pretrained.secrecy import gives_away
from ..training.sources import CARD, ORIGIN, data_files, read_folder, read_metadata
from .markdown import NO_REPOSITORY
from .metadata import check_metadata
from .model_card import model_card
from .remote import check_repo_id, explained, is_repo_id
from .verification import verify

logger = logging.getLogger(__name__)

ADAPTER_CONFIG, ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"


def kind_of(source: Path | None) -> str:
    if source is None:
        return "model"
    if (source / ADAPTER_CONFIG).is_file():
        return "adapter"
    if (source / "config.json").is_file():
        return "model"
    if ORIGIN in read_metadata(source / CARD):
        return "dataset"
    raise InputError(f"{source} is not a folder from `qde train`, `qde adapt` or `qde dataset`")


def _check_secrecy(folder: Path, public: bool) -> str:
    """What the export gives away of its bank. The source would not show a merged base's leak."""
    if leak := gives_away(folder):
        cause = f"qde 0.3.0 saved this model in a way that reveals {leak}"
        if public:
            raise InputError(cause, remedy="train it again, or push it privately")
        logger.warning("%s. Keep its repository private, or train it again.", cause)
    return leak


def export_model(source: Path | None, folder: Path, repo_id: str, licence: str | None, public: bool) -> None:
    """A whole model. An adapter is merged into its base."""
    model = load_model(source)
    model.config.encoder_config.name_or_path = ""  # a local path must not travel
    with quiet():
        model.save_pretrained(folder)
    card = model_card(model.config, repo_id, licence, leak=_check_secrecy(folder, public))
    (folder / CARD).write_text(card, encoding="utf-8")
    verify(folder, model)


def export_adapter(
    source: Path, folder: Path, repo_id: str, licence: str | None, base: str | None, public: bool
) -> None:
    if not (source / ADAPTER_FILE).is_file():
        raise InputError(
            f"{source} is not from `qde adapt`", remedy=f"publish it with {option('merge', True)}"
        )
    try:
        settings, facts = (json.loads((source / n).read_bytes()) for n in (ADAPTER_CONFIG, ADAPTER_FILE))
    except ValueError as error:
        raise InputError(f"{source} is damaged: {error}") from None
    base = _published_base(base or settings["base_model_name_or_path"], base is not None, repo_id, public)

    def write(base_name: str) -> None:
        named = settings | {"base_model_name_or_path": base_name}
        (folder / ADAPTER_CONFIG).write_text(json.dumps(named, indent=2) + "\n")

    for name in (ADAPTER_WEIGHTS, ADAPTER_FILE):
        shutil.copyfile(source / name, folder / name)
    leak = _check_secrecy(folder, public)
    with tempfile.TemporaryDirectory(dir=folder.parent) as copy:
        # The check reads the Hub's weights with this package's code, so that no code from the Hub is run.
        model = load_model(base)
        # In format 1, merging and further training kept the id, and changed only the record.
        trained_on = facts["base_id"], Run.from_json(facts["record"]).base
        if (model.config.base_id, model.config.run) != trained_on:
            raise InputError(f"{base} is not the model that {source} was trained on")
        with quiet():
            model.save_pretrained(copy)
        del model
        write(copy)
        try:
            model = load_model(source)
        except InputError:  # the base that it names has gone, and the published one is all there is
            model = load_model(folder)
        card = model_card(model.config, repo_id, licence, adapter=True, base=base, leak=leak)
        verify(folder, model, adapter=True)
    write(base)
    (folder / CARD).write_text(card, encoding="utf-8")


def _published_base(base: str, given: bool, repo_id: str, public: bool) -> str:
    if given:
        check_repo_id(base)
    if not is_repo_id(base) or Path(base).exists():
        raise InputError(
            "this adapter's base is a local folder, which others cannot load",
            remedy=f"push it and add {option('base', 'OWNER/NAME')}, or add {option('merge', True)}",
        )
    if base.casefold() == repo_id.casefold():
        raise InputError(f"{base} holds the adapter's base; give the adapter a repository of its own")
    with explained(base):
        try:
            private = HfApi().model_info(base).private
        except RepositoryNotFoundError:
            raise InputError(f"the base {base} is not on the Hub, or your token cannot read it") from None
    if public and private:
        raise InputError(
            f"the base {base} is private, so others could not load a public adapter",
            remedy=f"make it public, or add {option('merge', True)}",
        )
    return base


def check_terms(source: Path, public: bool) -> None:
    corpus = find_corpus(read_metadata(source / CARD)[ORIGIN].get("corpus") or "")
    if public and corpus and not corpus.licence:
        raise InputError(f"the terms of {corpus.title} do not allow republishing", remedy="push it privately")


def export_data(source: Path, folder: Path, repo_id: str) -> None:
    """A dataset's card, and the Parquet files that it names."""
    card = (source / CARD).read_text(encoding="utf-8")
    check_metadata(card, str(source / CARD))
    for config in [part["config_name"] for part in read_metadata(source / CARD).get("configs", ())] or [""]:
        read_folder(source, config, str(source))
        for path in map(Path, chain(*data_files(source, config, str(source))[1].values())):
            if not path.is_relative_to(source.resolve()) or ".." in path.parts:
                raise InputError(f"it names {path}, which is outside the folder", place=str(source / CARD))
            target = folder / path.relative_to(source.resolve())
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
    (folder / CARD).write_text(card.replace(NO_REPOSITORY, repo_id), encoding="utf-8")
