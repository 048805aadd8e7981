"""Batched prediction, shared by `model.predict`, the pipeline and the command line."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any

import torch

from .adapters import adapter_names, using_adapter
from .configuration_qde import check_choice
from .intervals import DEFAULT_LEVEL, MIN_ITEMS, check_level, half_width, spread_of
from .rows import read_rows

logger = logging.getLogger(__name__)

PRECISIONS = ("auto", "fp32", "bf16")
CHUNK_ITEMS = 4096  # sorted by length together, and all that is held in memory
BATCH_TOKENS = 4096
NARROW_ENCODER = 256  # below this width, bf16 costs accuracy and saves no time


@cache
def has_bf16(device_type: str) -> bool:
    """Whether the hardware multiplies in bf16. Where it does not, bf16 is emulated and slower than fp32."""
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    return device_type == "cpu" and native and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def uses_bf16(precision: str, device_type: str, width: int) -> bool:
    check_choice("precision", precision, PRECISIONS)
    return precision == "bf16" or (precision == "auto" and width >= NARROW_ENCODER and has_bf16(device_type))


def like_length_batches(lengths: Sequence[int], most_items: int | None = None) -> Iterator[list[int]]:
    """Positions in batches that need little padding."""
    batch: list[int] = []
    for place in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and ((len(batch) + 1) * lengths[place] > BATCH_TOKENS or len(batch) == most_items):
            yield batch
            batch = []
        batch.append(place)
    if batch:
        yield batch


def run_batches(
    model: Any,
    examples: Sequence[dict[str, Any]],
    step: Callable[..., torch.Tensor],
    precision: str = "auto",
    batch_size: int | None = None,
) -> torch.Tensor:
    """`step(**batch)` for all encoded examples, in their order, with dropout and gradients off."""
    device, training = model.device, model.training
    bf16 = uses_bf16(precision, device.type, model.config.encoder_config.hidden_size)
    order, results = [], []
    model.eval()
    try:
        # One autocast block for all batches, so that each weight is converted once.
        with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, enabled=bf16):
            for places in like_length_batches([len(e["input_ids"]) for e in examples], batch_size):
                batch = model.processor.collate([examples[place] for place in places])
                results.append(step(**{name: t.to(device) for name, t in batch.items()}).float().cpu())
                order += places
    finally:
        model.train(training)
    return torch.cat(results)[torch.tensor(order).argsort()]


def estimates(
    model: Any, examples: Sequence[dict[str, Any]], precision: str, batch_size: int | None = None
) -> torch.Tensor:
    return run_batches(model, examples, lambda **batch: model(**batch).logits[:, 0], precision, batch_size)


def iter_predictions(
    model: Any,
    rows: Iterable[Any],
    *,
    level: float = DEFAULT_LEVEL,
    precision: str = "auto",
    allow_unknown_l1: bool = False,
    batch_size: int | None = None,
) -> Iterator[dict[str, Any]]:
    """For each row in order: `prediction`, `lower` and `upper` (None when no interval holds), `truncated`
    and `higher_is`. A row goes to the loaded adapter for its L1, if there is one."""
    check_level(level)
    adapters, l1s = adapter_names(model), () if allow_unknown_l1 else model.known_strata
    rows, done, explained = iter(rows), 0, set()
    while chunk := list(islice(rows, CHUNK_ITEMS)):
        items = read_rows(chunk, model.config.task, l1s, start=done)
        routes: dict[str | None, list[int]] = {}
        for place, item in enumerate(items):
            routes.setdefault(adapters.get(item.stratum), []).append(place)
        results = {}
        for adapter, places in routes.items():
            with using_adapter(model, adapter):
                config, examples = model.settings, model.processor.encode([items[place] for place in places])
                values = estimates(model, examples, precision, batch_size).tolist()
            for place, example, value in zip(places, examples, values, strict=True):
                half = half_width(config.intervals, items[place].stratum, level)
                if (
                    half is None
                    and (reason := _why_no_interval(config, items[place], level)) not in explained
                ):
                    logger.warning("No interval: %s.", reason)
                    explained.add(reason)
                results[place] = {
                    "prediction": value,
                    "lower": None if half is None else value - half,
                    "upper": None if half is None else value + half,
                    "truncated": example["truncated"],
                    "higher_is": config.higher_is,
                }
        yield from (results[place] for place in range(len(items)))
        done += len(chunk)


def _why_no_interval(config: Any, item: Any, level: float) -> str:
    if config.intervals is None:
        return f"this model's errors were not measured on enough held-out items ({MIN_ITEMS} or more)"
    if spread_of(config.intervals, item.stratum) is None:
        return f"the model's errors were not measured for the L1 {item.stratum!r}"
    return f"{config.intervals['items']} held-out items are too few for the level {level}"
