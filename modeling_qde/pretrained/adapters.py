"""Adapter folders: peft's two files, and a third with what the run recorded and which base it needs."""

import json
import os
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel
from transformers.utils import cached_file

from ..model.adapters import adapter_names, read_note
from ..model.configuration_qde import FORMAT_VERSION, check_format
from ..model.errors import InputError, option
from ..model.kernel import KernelHead
from ..model.modeling_base import DifficultyModel
from .models import ADAPTER_FILE, is_adapter, load_model, quiet


def open_base(name: str | os.PathLike[str] | None) -> tuple[DifficultyModel, dict[str, Any]]:
    """A model to adapt, and how an adapter finds it again. The salt of its item hashes is its identity."""
    if name is not None and is_adapter(name):
        raise InputError(
            f"{name} is an adapter", remedy=f"adapt its base, or a model saved with {option('merge', True)}"
        )
    model = load_model(name)
    if not model.config.languages:
        raise InputError(f"{name} is a question model; adapters are for vocabulary models")
    folder = Path(model.name_or_path)
    place = str(folder.resolve()) if folder.is_dir() else model.name_or_path
    return model, {"name": place, "id": model.config.seen_salt, "is_default": name is None}


def save_adapter(adapted: PeftModel, folder: Path, base: dict[str, Any]) -> None:
    adapted.peft_config["default"].base_model_name_or_path = base["name"]
    adapted.save_pretrained(folder, save_embedding_layers=False)
    (folder / "README.md").unlink(missing_ok=True)  # peft's blank card
    facts = {
        "format_version": FORMAT_VERSION,
        "base_id": base["id"],
        "base_is_default": base["is_default"],
        "record": adapted.config.record,
        "seen": adapted.seen.tolist(),
    }
    (folder / ADAPTER_FILE).write_text(json.dumps(facts) + "\n")


def _read_json(adapter: str, file: str) -> dict[str, Any]:
    try:
        return json.loads(Path(cached_file(adapter, file)).read_bytes())
    except (OSError, ValueError):
        raise InputError(f"{adapter} is not an adapter from `qde adapt`: its {file} cannot be read") from None


def _facts(adapter: str, base: DifficultyModel | None = None) -> dict[str, Any]:
    facts = _read_json(adapter, ADAPTER_FILE)
    check_format(facts["format_version"])
    if base is not None and facts["base_id"] != base.config.seen_salt:
        raise InputError(
            f"{adapter} was trained on another base than {base.name_or_path}, and does not fit it"
        )
    return facts


def attach_adapter(model: DifficultyModel, adapter: str) -> None:
    """Load an adapter into `model`, beside any others. `predict` then sends its L1's rows to it."""
    _facts(adapter, model)
    before = adapter_names(model)
    with quiet():
        model.load_adapter(adapter, adapter_name=f"l1_{len(before)}")
    if len(adapter_names(model)) == len(before):
        raise InputError(f"{adapter} is for an L1 that another of the adapters already serves")


def load_merged(adapter: str) -> DifficultyModel:
    """An adapter's base with the adapter merged in: an ordinary model for the adapter's L1."""
    named = _read_json(adapter, "adapter_config.json")["base_model_name_or_path"]
    try:
        base = load_model(None if _facts(adapter)["base_is_default"] and not Path(named).exists() else named)
    except InputError as error:
        raise InputError(
            f"{adapter} needs its base: {error}",
            remedy=f"if it moved, give {option('model')} and {option('adapters', [adapter])}",
        ) from None
    facts = _facts(adapter, base)
    base.config.record, base.seen = facts["record"], torch.tensor(facts["seen"], device=base.device)
    base.config.seen_count = len(base.seen)
    return merge_adapter(PeftModel.from_pretrained(base, adapter))


def merge_adapter(adapted: PeftModel) -> DifficultyModel:
    model = adapted.merge_and_unload().eval().requires_grad_(True)
    config, adaptation = model.config, model.adaptation
    vars(config).update(read_note(adaptation))
    if config.kernel_points:
        weights = model.kernel_head.state_dict() | {
            "coefficients": adaptation.coefficients,
            "offsets": adaptation.offsets,
        }
        model.kernel_head = KernelHead(len(weights["center"]), config.kernel_points, 1).to(model.device)
        model.kernel_head.load_state_dict(weights)
    for buffer in adaptation.buffers():
        buffer.zero_()
    return model
