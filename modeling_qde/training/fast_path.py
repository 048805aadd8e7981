"""What makes a training step fast without changing what it computes, beyond rounding."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from typing import Any

import torch
from peft.tuners.lora import LoraLayer
from torch import Tensor
from transformers import PreTrainedModel

from ..model.acceleration import PackedMatrix, can_pack, plain_attention, replacing_forward
from ..processes.group import best_device
from .recipe import Recipe


class LoraProduct(torch.autograd.Function):
    """`frozen(inputs) + inputs @ down.T @ up.T`, with each sum done in place by its matrix product."""

    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, down: Tensor, up: Tensor, frozen: PackedMatrix, transposed: PackedMatrix
    ) -> Tensor:
        thin = inputs @ down.T
        ctx.save_for_backward(inputs, down, up, thin)
        ctx.transposed = transposed
        return frozen(inputs).addmm_(thin, up.T)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, down, up, thin = ctx.saved_tensors
        gradient = gradient.contiguous()
        narrow = gradient @ up
        onward = ctx.transposed(gradient).addmm_(narrow, down) if ctx.needs_input_grad[0] else None
        return onward, narrow.T @ inputs, (thin.T @ gradient).T, None, None


def _lora_forward(layer: LoraLayer, frozen: PackedMatrix, transposed: PackedMatrix, inputs: Tensor) -> Tensor:
    (name,), dtype = layer.active_adapters, frozen.dtype
    down, up = (
        (layer.scaling[name] * layer.lora_A[name].weight).to(dtype),
        layer.lora_B[name].weight.to(dtype),
    )
    rows = LoraProduct.apply(inputs.flatten(0, -2).to(dtype), down, up, frozen, transposed)
    return rows.unflatten(0, inputs.shape[:-1])


@contextmanager
def fast_training(encoder: PreTrainedModel, recipe: Recipe, bf16: bool) -> Iterator[None]:
    """Meanwhile, the encoder takes each short cut that suits the recipe."""
    with (
        plain_attention(encoder, recipe.max_length),
        fast_lora(encoder, bf16) if recipe.lora_rank else nullcontext(),
    ):
        yield


@contextmanager
def fast_lora(encoder: PreTrainedModel, bf16: bool) -> Iterator[None]:
    """Meanwhile, hold the frozen weights in the format that they are multiplied in."""
    dtype = torch.bfloat16 if bf16 else torch.float32
    layers = [module for module in encoder.modules() if isinstance(module, LoraLayer)]
    forwards = {}
    for layer in layers:
        layer.cast_input_dtype_enabled = False  # a round trip through fp32 that autocast undoes
        if can_pack(best_device().type, dtype):
            weight, bias = layer.base_layer.weight, layer.base_layer.bias
            matrices = PackedMatrix(weight, bias, dtype), PackedMatrix(weight.T, None, dtype)
            forwards[layer] = partial(_lora_forward, layer, *matrices)
    # The embeddings are too large to copy, so only what is looked up is converted.
    embeddings = encoder.get_input_embeddings()
    left = {id(module.weight) for module in (embeddings, *forwards)}
    originals = [(w, w.data) for w in encoder.parameters() if not w.requires_grad and id(w) not in left]
    with ExitStack() as stack:
        stack.enter_context(replacing_forward(forwards))
        stack.enter_context(embeddings.register_forward_hook(lambda _, __, found: found.to(dtype)))
        for weight, data in originals:
            weight.data = data.to(dtype)
        try:
            yield
        finally:
            for weight, data in originals:
                weight.data = data.to(weight.device)
