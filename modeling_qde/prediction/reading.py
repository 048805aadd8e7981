"""How a model's items are to be read, found from its config without loading torch."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..model.modeling_base import DifficultyModel

Name = str | os.PathLike[str]  # a folder or a Hub id


def reading_options(model: "Name | DifficultyModel | None", labelled: bool = False) -> dict[str, Any]:
    """Keywords for `read_items`: the headers and covariates that trained the model, and its label."""
    if isinstance(model, str | os.PathLike):
        config = _read_json(model, "config.json") or _read_json(_base_of(model), "config.json")
    else:
        config = {} if model is None else dict(vars(model.config))
    covariates = [column["name"] for column in config.get("covariates", ())]
    label = config.get("label_options", {}) if labelled else {}
    return {"remembered": config.get("columns"), "covariates": covariates, **label}


def _base_of(adapter: Name) -> str:
    return _read_json(adapter, "adapter_config.json").get("base_model_name_or_path") or ""


def _read_json(name: Name, file: str) -> dict[str, Any]:
    """Empty where the file cannot be had: opening the model will give the reason."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, HTTPError

    folder = Path(name).expanduser()
    with suppress(OSError, ValueError, HTTPError, EntryNotFoundError):
        path = folder / file if name and folder.is_dir() else Path(hf_hub_download(os.fspath(name), file))
        return json.loads(path.read_bytes())
    return {}
