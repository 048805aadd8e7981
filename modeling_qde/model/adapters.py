"""What an L1's LoRA adapter carries beside its weights, and switching between adapters once loaded."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

ADAPTER_FILE = "qde_adapter.json"
NOTE_BYTES = 2**14


class KernelWeights(nn.Module):
    """An adapter's replacement for a kernel head's weights: a row for its L1, and the shared one."""

    coefficients: Tensor
    offsets: Tensor

    def __init__(self, points: int) -> None:
        super().__init__()
        self.register_buffer("coefficients", torch.zeros(2, points))
        self.register_buffer("offsets", torch.zeros(2))


class Adaptation(KernelWeights):
    """Empty in a base model. An adapter brings its own copy, with the config settings that it replaces (its
    L1, label scale and intervals) and its weights for each form's kernel head.

    The settings are JSON in a tensor, because tensors are all that every peft loader restores.
    """

    note: Tensor

    def __init__(self, points: Mapping[str, int]) -> None:
        super().__init__(next(iter(points.values()), 0))
        self.register_buffer("note", torch.zeros(NOTE_BYTES, dtype=torch.uint8))
        self.reduced = nn.ModuleDict({form: KernelWeights(count) for form, count in list(points.items())[1:]})

    def of(self, form: str) -> KernelWeights:
        return cast(KernelWeights, self.reduced[form]) if form in self.reduced else self


def read_note(adaptation: Adaptation) -> dict[str, Any]:
    note = adaptation.note
    return json.loads(note.cpu().numpy().tobytes().rstrip(b"\0")) if note[0] else {}


def write_note(adaptation: Adaptation, settings: dict[str, Any]) -> None:
    text = json.dumps(settings, separators=(",", ":")).encode()
    adaptation.note.copy_(torch.tensor(list(text.ljust(NOTE_BYTES, b"\0"))))


def adapter_names(model: PreTrainedModel) -> dict[str, str]:
    """The name of the loaded adapter for each L1."""
    copies = getattr(model.adaptation, "modules_to_save", {})  # peft wraps the module, with a copy for each
    return {l1: name for name, copy in copies.items() for l1 in read_note(copy).get("strata", ())}


def active_adapters(model: PreTrainedModel) -> set[str]:
    """The names of the peft adapters that now change the model's estimates, qde's or a user's own."""
    layers = (module for module in model.modules() if "_disable_adapters" in vars(module))
    return {name for layer in layers if not layer.disable_adapters for name in layer.active_adapters}


@contextmanager
def using_adapter(model: PreTrainedModel, name: str | None) -> Iterator[None]:
    """Run with one adapter, or with None as the base model, and then put everything back."""
    if not adapter_names(model):
        yield
        return
    layers = [module for module in model.modules() if hasattr(module, "_disable_adapters")]
    active, enabled = model.adaptation.active_adapters, not model.adaptation.disable_adapters
    trainable = [(weight, weight.requires_grad) for weight in model.parameters()]

    def switch(names: list[str], on: bool) -> None:
        for layer in layers:
            layer.set_adapter(names)
            layer.enable_adapters(on)

    switch([name] if name else active, name is not None)
    try:
        yield
    finally:
        switch(active, enabled)
        for weight, flag in trainable:
            weight.requires_grad_(flag)
