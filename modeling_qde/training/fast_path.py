"""What makes a training step fast without changing what it computes, beyond rounding."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from peft.tuners.lora import LoraLayer

from ..inference import uses_bf16
from ..loading import best_device
from .recipe import Recipe


def trains_in_bf16(model: Any, recipe: Recipe) -> bool:
    return uses_bf16(recipe.precision, best_device().type, model.config.encoder_config.hidden_size)


@contextmanager
def frozen_in_bf16(encoder: Any, enabled: bool) -> Iterator[None]:
    """Hold an encoder's frozen weights in bf16 meanwhile: autocast would convert them again at every step."""
    if not enabled:
        yield
        return
    # The embeddings are too large to copy, so only what is looked up is converted.
    embeddings = encoder.get_input_embeddings()
    originals = [
        (w, w.data) for w in encoder.parameters() if not w.requires_grad and w is not embeddings.weight
    ]
    for weight, data in originals:
        weight.data = data.bfloat16()
    for module in encoder.modules():
        if isinstance(module, LoraLayer):
            module.cast_input_dtype_enabled = False  # a round trip through fp32 that autocast undoes
    try:
        with embeddings.register_forward_hook(lambda _, __, found: found.bfloat16()):
            yield
    finally:
        for weight, data in originals:
            weight.data = data.to(weight.device)


@contextmanager
def plain_attention(model: Any, enabled: bool) -> Iterator[None]:
    """On a CPU, the fused attention kernel's backward pass takes a quarter of a step on short texts."""
    encoder = model.encoder
    fused = encoder.config._attn_implementation
    encoder.set_attn_implementation("eager" if enabled else fused)
    try:
        yield
    finally:
        encoder.set_attn_implementation(fused)
