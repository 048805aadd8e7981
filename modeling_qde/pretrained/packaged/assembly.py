"""Packs a model that was trained with LoRA into small weights, and assembles those into a whole model again.

python -m modeling_qde.default MODEL    # makes MODEL the package's default
"""

import hashlib
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from huggingface_hub import cached_assets_path
from safetensors.torch import load_file, save_file

from ...files import atomic_file, atomic_folder
from ...model.errors import InputError
from .. import load_pretrained
from ..models import quiet, read_config
from .word_table import read_word_vectors

logger = logging.getLogger(__name__)

PACKED = Path(__file__).parent
WEIGHTS = "weights.safetensors"


def default_model_path(packed: Path = PACKED) -> Path:
    """The default model as an ordinary model folder in the user's cache, built at first use.

    >>> AutoModel.from_pretrained(default_model_path(), trust_remote_code=True)
    """
    # Adapters name this folder as their base, so its name follows the weights alone and outlives upgrades.
    name = hashlib.sha256((packed / "config.json").read_bytes()).hexdigest()[:16]
    folder = cached_assets_path("qde", "models", "vocabulary") / name
    if not folder.exists():
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                with atomic_folder(folder) as new, quiet():
                    unpack(packed).save_pretrained(new)
    with suppress(InputError, OSError):  # in a cache that cannot be written, the earlier code still works
        _update_code(folder)
    return folder


def _update_code(folder: Path) -> None:
    """Give a folder that another release built this release's code, which `AutoModel` and `pipeline` run."""
    for source in (PACKED.parents[1] / "model").glob("[!_]*.py"):
        copy, code = folder / source.name, source.read_bytes()
        if not copy.exists() or copy.read_bytes() != code:
            with atomic_file(copy) as path:
                path.write_bytes(code)


def _is_pretrained(name: str) -> bool:
    return "encoder" in name.split(".")


def unpack(packed: Path) -> Any:
    config = read_config(packed)
    logger.info(
        "Building the default model on %s. This happens once, and may download 2 GB.",
        config.run.settings["encoder"],
    )
    model = load_pretrained(config.run.settings).assemble(config)
    stored = load_file(packed / WEIGHTS)
    if config.word_count:
        stored |= {f"words.{name}": tensor for name, tensor in read_word_vectors().items()}
    for name, tensor in model.state_dict().items():
        if not _is_pretrained(name):
            tensor.copy_(stored[name])
        elif f"{name}.left" in stored:
            tensor += stored[f"{name}.left"].float() @ stored[f"{name}.right"].float()
    return model.eval()


def pack(model: Any, packed: Path) -> None:
    """Store the heads, and each changed encoder matrix as the two thin factors of its change."""
    rank = model.config.run.settings["lora_rank"]
    if not rank:
        raise InputError("only a model that was trained with a lora_rank can be packed")
    base = load_pretrained(model.config.run.settings).encoder.state_dict(prefix="encoder.")
    stored = {}
    for name, tensor in model.cpu().state_dict().items():
        if name in base:
            if not torch.equal(tensor, base[name]):
                u, s, v = torch.svd_lowrank(tensor - base[name], q=rank + 4)
                stored[f"{name}.left"] = (u * s.sqrt())[:, :rank].half().contiguous()
                stored[f"{name}.right"] = (v * s.sqrt())[:, :rank].T.half().contiguous()
        elif not _is_pretrained(name) and not name.startswith("words."):
            small = name.endswith(("weight", "projection")) and tensor.ndim > 1
            stored[name] = tensor.half() if small else tensor
    with atomic_file(packed / WEIGHTS) as path:
        save_file(stored, path)
    with atomic_file(packed / "config.json") as path:
        model.config.to_json_file(path)
