"""Packs a model with frozen encoders into small weights, and assembles those into a whole model again."""

import json
import logging
import os
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

import torch
from huggingface_hub import cached_assets_path
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from ...files import atomic_file
from ...model.errors import InputError
from ...model.modeling_base import DifficultyModel
from ..encoders import load_pretrained
from ..models import Name, quiet, read_config
from . import PACKED, RELEASED, TABLE, bases
from .cached_folder import keep_built

logger = logging.getLogger(__name__)

CONFIG, WEIGHTS, BASES = "config.json", "weights.safetensors", "bases.json"
SHARDS = "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"
POINTS = "kernel_head.points"


def default_model_path(adapter: Name | None = None) -> Path:
    """The packaged model as an ordinary model folder in the user's cache, built at first use.

    Args:
        adapter: An adapter's folder or Hub id, to get the packaged model that it was made on, which may be
            that of an earlier release.

    >>> AutoModel.from_pretrained(default_model_path(), trust_remote_code=True)
    """
    return model_folder((packed_base(adapter) if adapter else None) or PACKED)


def packed_base(adapter: Name) -> Path | None:
    """The packaged weights that an adapter was made on, if any."""
    from ..adapters import adapter_facts  # peft is slow to import

    wanted = (adapter_facts(os.path.expanduser(adapter)) or {}).get("base_id")  # noqa: PTH111 (maybe a Hub id)
    return next((packed for packed in RELEASED if read_config(packed).base_id == wanted), None)


def model_folder(packed: Path) -> Path:
    # Adapters name this folder as their base, so its name follows the weights alone and outlives upgrades.
    folder = cached_assets_path("qde", "models", "vocabulary") / bases.digest(packed / CONFIG)[:16]
    keep_built(folder, partial(_assemble, packed))
    return folder


def _is_pretrained(name: str) -> bool:
    return "encoder" in name.split(".")


def _assemble(packed: Path, folder: Path) -> None:
    config, pins = read_config(packed), json.loads((packed / BASES).read_bytes())
    logger.info("Building the packaged model, once. It needs %s, up to 2.4 GB.", " and ".join(pins))
    folders, settings = {name: str(bases.fetch(name, pins[name])) for name in pins}, config.run.settings
    encoder, readers = folders[settings["encoder"]], [folders.get(name, name) for name in settings["readers"]]
    model = load_pretrained(settings | {"encoder": encoder, "readers": readers}).assemble(config)
    stored = load_file(packed / WEIGHTS)
    stored |= {f"words.{name}": tensor for name, tensor in load_file(packed / TABLE.name).items()}
    state = model.state_dict()
    for name, tensor in state.items():
        if f"{name}.left" in stored:  # a LoRA's change, as two thin factors
            tensor += stored[f"{name}.left"].float() @ stored[f"{name}.right"].float()
        elif f"{name}.columns" in stored:
            tensor.copy_(stored[POINTS][:, stored[f"{name}.columns"]])
        elif not _is_pretrained(name):
            tensor.copy_(stored[name])
    if any(name.endswith(".left") for name in stored):
        _save(model, state, folder)
    else:
        _save(model, {name: t for name, t in state.items() if not name.startswith("encoder.")}, folder)
        _add_shard(folder, Path(encoder, bases.WEIGHTS))
    shutil.copyfile(packed / CONFIG, folder / CONFIG)  # in its own format, for the release that made it


def _save(model: DifficultyModel, state: dict[str, Tensor], folder: Path) -> None:
    with quiet():
        model.save_pretrained(folder, state_dict=state)
    # Without these two settings, each start parses a large vocabulary in Python before it is loaded.
    for path in folder.rglob("tokenizer_config.json"):
        added = json.loads(path.with_name("tokenizer.json").read_bytes())["added_tokens"]
        settings = {
            "tokenizer_class": "TokenizersBackend",
            "added_tokens_decoder": {token.pop("id"): token for token in added},
        }
        path.write_text(json.dumps(json.loads(path.read_bytes()) | settings, indent=2))


def _add_shard(folder: Path, encoder_file: Path) -> None:
    """Make the encoder's own file a shard of the model. A hard link takes no space, and outlives the file."""
    (folder / bases.WEIGHTS).rename(folder / SHARDS[1])
    with suppress(OSError):
        os.link(encoder_file.resolve(), folder / SHARDS[0])
    if not (folder / SHARDS[0]).exists():
        shutil.copyfile(encoder_file, folder / SHARDS[0])
    places: dict[str, str] = {}
    for shard in SHARDS:
        with safe_open(folder / shard, "pt") as file:
            places |= dict.fromkeys(file.keys(), shard)
    (folder / f"{bases.WEIGHTS}.index.json").write_text(json.dumps({"metadata": {}, "weight_map": places}))


def pack(model: DifficultyModel, packed: Path) -> None:
    """Store all of a model but its encoders, which are pinned, and the word table, which lies in `packed`."""
    settings, state = model.config.run.settings, model.cpu().state_dict()
    names = dict.fromkeys(name for name in (settings["encoder"], *settings["readers"]) if name != "encoder")
    pins = {name: bases.pin(name) for name in names}
    fixed = load_pretrained(settings).assemble(model.config).state_dict()
    fixed = {name: tensor for name, tensor in fixed.items() if _is_pretrained(name)}
    fixed |= {f"words.{name}": tensor for name, tensor in load_file(packed / TABLE.name).items()}
    if changed := [name for name, tensor in fixed.items() if not torch.equal(tensor, state[name])]:
        raise InputError(
            f"only a model with frozen encoders and the packaged table packs: {changed[0]} differs"
        )
    stored = dict(_stored(name, tensor, state[POINTS]) for name, tensor in state.items() if name not in fixed)
    with (
        atomic_file(packed / WEIGHTS) as weights,
        atomic_file(packed / CONFIG) as config,
        atomic_file(packed / BASES) as listed,
    ):
        save_file(stored, weights)
        model.config.to_json_file(config)
        listed.write_text(json.dumps(pins, indent=2) + "\n")


def _stored(name: str, tensor: Tensor, points: Tensor) -> tuple[str, Tensor]:
    """A tensor at its smallest. The heads of less complete items have some of the first head's `points`."""
    if name.endswith(".points") and name != POINTS:
        known = {column.numpy().tobytes(): place for place, column in enumerate(points.T)}
        places = [known.get(column.numpy().tobytes()) for column in tensor.T]
        if None not in places:
            return f"{name}.columns", torch.tensor(places)
    return name, tensor.half() if name.endswith(("weight", "projection")) and tensor.ndim > 1 else tensor
