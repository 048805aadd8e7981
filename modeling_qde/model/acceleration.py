"""Running encoders as fast as the hardware can: number formats, packed matrices and like-length batches."""

import os
import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from .configuration_qde import check_choice
from .records import PRECISIONS

Value = TypeVar("Value")

# Apart from the modules, so that copying or saving one is not affected.
_known: WeakKeyDictionary[nn.Module, dict[Hashable, tuple[Any, Any]]] = WeakKeyDictionary()


def derived(owner: nn.Module, name: Hashable, sources: Sequence[Tensor], build: Callable[[], Value]) -> Value:
    """`build()`, which runs again only once one of `sources` has changed."""
    values, stamp = _known.setdefault(owner, {}), [_stamp(tensor) for tensor in sources]
    if name not in values or values[name][0] != stamp:
        values[name] = stamp, build()
    return values[name][1]


def _stamp(tensor: Tensor) -> tuple[int, int, list[float]]:
    # Merging an adapter changes a weight without raising its version, so some values are compared too.
    values = tensor.detach().flatten()
    sample = values[:: len(values) // 16 + 1].tolist()
    return tensor.data_ptr(), 0 if tensor.is_inference() else tensor._version, sample


NARROW_ENCODER = 256  # below this width, bf16 costs accuracy and saves no time
# This code is frozen into saved models, so a torch without these private operators must only be slower.
PRIVATE_API_ERRORS = (AttributeError, RuntimeError, TypeError)
SHORT_TEXT = 512  # tokens; plain attention holds a square of scores for each text


@cache
def has_bf16(device_type: str) -> bool:
    """Whether the hardware multiplies in bf16. Where it does not, bf16 is emulated and slower than fp32."""
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device_type == "mps":
        return torch.backends.mps.is_macos_or_newer(14, 0)
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA") or "ALL"
    allowed = bool(re.search("ALL|DEFAULT|F.?16|AMX|AVX10", limit.upper()))
    with suppress(*PRIVATE_API_ERRORS):
        native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
        return device_type == "cpu" and native and allowed and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return False


def uses_bf16(precision: str, device_type: str, width: int) -> bool:
    check_choice("precision", precision, PRECISIONS)
    return precision == "bf16" or (precision == "auto" and width >= NARROW_ENCODER and has_bf16(device_type))


def full_precision(tensor: Tensor) -> torch.autocast:
    """No autocast on that tensor's device. Heads run so: a bf16 estimate has two decimals at best."""
    return torch.autocast(tensor.device.type, enabled=False)


@cache
def can_pack(device_type: str, dtype: torch.dtype) -> bool:
    """Whether oneDNN has kernels of its own for this processor and format."""
    x86 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if device_type == "cpu" and x86 and (dtype == torch.float32 or has_bf16("cpu")):
        with suppress(*PRIVATE_API_ERRORS):
            matrix = torch.arange(4.0).view(2, 2)
            return torch.equal(
                PackedMatrix(matrix, matrix[0], dtype)(matrix).float(), torch.tensor([[1.0, 4], [3, 14]])
            )
    return False


class PackedMatrix:
    """A fixed linear map in oneDNN's blocked layout, which an ordinary product builds at every call."""

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        self.dtype = dtype
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight.detach().to(dtype).contiguous(), None)
        self.bias = None if bias is None else bias.detach().to(dtype)

    def __call__(self, inputs: Tensor) -> Tensor:
        inputs = inputs.to(self.dtype).contiguous()
        return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")


def _packed(linear: nn.Linear, dtype: torch.dtype) -> PackedMatrix:
    build = partial(PackedMatrix, linear.weight, linear.bias, dtype)
    return derived(linear, dtype, list(linear.parameters()), build)


@contextmanager
def replacing_forward(forwards: Mapping[nn.Module, Callable[..., Tensor]]) -> Iterator[None]:
    """Meanwhile, each module runs its function in place of its class's `forward`."""
    for module, forward in forwards.items():
        vars(module)["forward"] = forward
    try:
        yield
    finally:
        for module in forwards:
            del module.forward


@contextmanager
def plain_attention(encoder: PreTrainedModel, longest: int) -> Iterator[None]:
    """On a CPU, plain products beat the fused attention kernel on short texts, and by far in training."""
    fused = encoder.config._attn_implementation
    if encoder.device.type == "cpu" and longest <= SHORT_TEXT:
        encoder.config._attn_implementation = "eager"
    try:
        yield
    finally:
        encoder.config._attn_implementation = fused


@contextmanager
def first_token_only(encoder: PreTrainedModel, enabled: bool) -> Iterator[None]:
    """For a caller that reads only the first token: the last layer of a BERT or XLM-R finishes no other."""
    with ExitStack() as stack:
        if enabled and encoder.config.model_type in ("bert", "roberta", "xlm-roberta"):
            finish = encoder.encoder.layer[-1].attention.output
            stack.enter_context(
                finish.register_forward_pre_hook(lambda _, both: tuple(s[:, :1] for s in both))
            )
        yield


@contextmanager
def fast_inference(encoders: Sequence[PreTrainedModel], precision: str, longest: int) -> Iterator[None]:
    """Run `encoders` without gradients, in the precision asked for or else the fastest."""
    device = encoders[0].device.type
    bf16 = uses_bf16(precision, device, encoders[0].config.hidden_size)
    dtype = torch.bfloat16 if bf16 else torch.float32
    with ExitStack() as stack:
        for encoder in dict.fromkeys(encoders):
            stack.enter_context(plain_attention(encoder, longest))
            if can_pack(device, dtype) and encoder.dtype in (dtype, torch.float32):
                # A layer that has a `forward` of its own is offloaded, or in training.
                linears = [m for m in encoder.modules() if type(m) is nn.Linear and "forward" not in vars(m)]
                stack.enter_context(replacing_forward({layer: _packed(layer, dtype) for layer in linears}))
        # One autocast block for all batches, so that each weight is converted once.
        with torch.no_grad(), torch.autocast(device, torch.bfloat16, enabled=bf16):
            yield


# The most tokens in a batch, and the padding that costs as much as starting another batch. A CPU is fastest
# while a batch fits in its cache; an accelerator needs far more to be busy.
BATCHES = {"cpu": (768, 32), "cuda": (16_384, 2048)}
OTHER_BATCH = 4096, 512


def like_length_batches(
    lengths: Sequence[int], device: torch.device, most_items: int | None = None
) -> Iterator[list[int]]:
    """Positions in `lengths`, batch by batch."""
    most_tokens, most_padding = BATCHES.get(device.type, OTHER_BATCH)
    batch: list[int] = []
    tokens = 0
    for place in sorted(range(len(lengths)), key=lengths.__getitem__):
        padded = len(batch) * lengths[place]
        if batch and (
            padded + lengths[place] > most_tokens
            or padded - tokens > most_padding
            or len(batch) == most_items
        ):
            yield batch
            batch, tokens = [], 0
        batch.append(place)
        tokens += lengths[place]
    if batch:
        yield batch


def in_order(results: Sequence[Tensor], batches: Sequence[list[int]]) -> Tensor:
    """The batches' results as one tensor, with each row back at its position."""
    return torch.cat(list(results))[torch.tensor([place for batch in batches for place in batch]).argsort()]


def masked_mean(states: Tensor, mask: Tensor) -> Tensor:
    """The mean over the second axis of the entries that `mask` keeps, and zero where it keeps none."""
    kept = mask.bool().unsqueeze(-1)
    return states.masked_fill(~kept, 0).sum(1) / kept.sum(1).clamp_min(1)


def mean_vectors(read: Callable[[Tensor, Tensor], Tensor], ids: Tensor, mask: Tensor) -> Tensor:
    """The mean of `read(ids, mask)` over each row's tokens. A row that is repeated is read once."""
    distinct, copies = torch.stack([ids, mask], 1).cpu().unique(dim=0, return_inverse=True)
    lengths = distinct[:, 1].sum(1).clamp_min(1).tolist()
    batches, vectors = list(like_length_batches(lengths, ids.device)), []
    for rows in batches:
        batch_ids, batch_mask = distinct[rows, :, : lengths[rows[-1]]].to(ids.device).unbind(1)
        vectors.append(masked_mean(read(batch_ids, batch_mask).float(), batch_mask))
    return in_order(vectors, batches)[copies]
