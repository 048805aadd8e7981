"""Adapter folders: peft's two files, and a third with what the run recorded and which base it needs."""

import json
import os
import secrets
import warnings
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel
from transformers.utils import cached_file

from ..model.adapters import ADAPTER_FILE, adapter_names, read_note
from ..model.configuration_qde import FORMAT_VERSION, check_format
from ..model.errors import InputError, option
from ..model.modeling_base import DifficultyModel
from .models import is_adapter, load_model, quiet
from .packaged.assembly import model_folder, packed_base


def open_base(name: str | os.PathLike[str] | None) -> tuple[DifficultyModel, dict[str, Any]]:
    """A model to adapt, and how an adapter finds it again."""
    if name is not None and is_adapter(name):
        raise InputError(
            f"{name} is an adapter", remedy=f"adapt its base, or a model saved with {option('merge', True)}"
        )
    model = load_model(name)
    if not model.config.languages:
        raise InputError(f"{name} is a question model; adapters are for vocabulary models")
    folder = Path(model.name_or_path)
    place = str(folder.resolve()) if folder.is_dir() else model.name_or_path
    return model, {"name": place, "id": model.config.base_id}


def save_adapter(adapted: PeftModel, folder: Path, base: dict[str, Any]) -> None:
    adapted.peft_config["default"].base_model_name_or_path = base["name"]
    adapted.save_pretrained(folder, save_embedding_layers=False)
    (folder / "README.md").unlink(missing_ok=True)  # peft's blank card
    facts = {
        "format_version": FORMAT_VERSION,
        "base_id": base["id"],
        "record": adapted.config.record,
        "seen": adapted.seen.tolist(),
    }
    (folder / ADAPTER_FILE).write_text(json.dumps(facts) + "\n")


def _read_json(adapter: str, file: str) -> dict[str, Any] | None:
    try:
        path = cached_file(adapter, file, _raise_exceptions_for_missing_entries=False)
        return json.loads(Path(path).read_bytes()) if path else None
    except (OSError, ValueError):
        raise InputError(f"{adapter} is not an adapter: its {file} cannot be read") from None


def adapter_facts(adapter: str) -> dict[str, Any] | None:
    """What `adapt` recorded, or None for an adapter that a user made with peft."""
    if facts := _read_json(adapter, ADAPTER_FILE):
        check_format(facts["format_version"])
    return facts


def attach_adapter(model: DifficultyModel, adapter: str) -> DifficultyModel:
    """The model with one more adapter. One from `adapt` serves its L1's rows; a user's own is merged in."""
    before = adapter_names(model)
    if adapter_facts(adapter) is None:
        if before:
            raise InputError(f"{adapter} is not from `qde adapt`, so it must come before those that are")
        return _merged(model, adapter)
    with quiet():
        model.load_adapter(adapter, adapter_name=f"l1_{len(before)}")
    if len(adapter_names(model)) == len(before):
        raise InputError(f"{adapter} is for an L1 that another of the adapters already serves")
    return model


def load_merged(adapter: str) -> DifficultyModel:
    """An adapter's base with the adapter merged in: an ordinary model."""
    facts = adapter_facts(adapter) or {}
    named = (_read_json(adapter, "adapter_config.json") or {}).get("base_model_name_or_path") or ""
    try:
        base = load_model(model_folder(packed) if (packed := packed_base(adapter)) else named)
    except InputError as error:
        remedy = f"if it moved, give {option('model')} and {option('adapters', [adapter])}"
        raise InputError(f"{adapter} needs its base: {error}", remedy=remedy) from None
    if facts:
        base.check_adapter(adapter)
        base.config.record, base.seen = (
            facts["record"],
            torch.tensor(facts["seen"], device=base.device).long(),
        )
        base.config.seen_count = len(base.seen)
    return _merged(base, adapter)


def _merged(base: DifficultyModel, adapter: str) -> DifficultyModel:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Found missing adapter keys")
            return merge_adapter(PeftModel.from_pretrained(base, adapter))
    except (OSError, RuntimeError, ValueError, UserWarning) as error:
        raise InputError(f"{adapter} does not fit {base.name_or_path}: {str(error)[:300]}") from None


def merge_adapter(adapted: PeftModel) -> DifficultyModel:
    model = adapted.merge_and_unload().eval().requires_grad_(True)
    config, adaptation = model.config, model.adaptation
    if not (note := read_note(adaptation)):
        model.check_weights()
        return model
    if note.get("trained_further"):
        config.note(results={}, rmse_alone={})
    vars(config).update({"network_corrects": False} | {n: x for n, x in note.items() if hasattr(config, n)})
    weights = {form: head.state_dict() for form, head in model.heads.items()}
    model.build_heads()
    for form, head in model.to(adaptation.note.device).heads.items():
        head.load_state_dict(
            weights[form] | dict(adaptation.of(form).named_buffers(recurse=False)), strict=False
        )
    for buffer in adaptation.buffers():
        buffer.zero_()
    config.weights_id = secrets.token_hex(16)
    model.accept_weights()
    return model
