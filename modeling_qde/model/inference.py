"""Batched prediction, shared by `model.predict`, the pipeline and the command line."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

import torch

from .acceleration import derived, fast_inference, first_token_only, in_order, like_length_batches
from .adapters import adapter_names, using_adapter
from .intervals import DEFAULT_LEVEL, MIN_ITEMS, check_level, half_width, spread_of
from .items import ITEM_TYPES, read_rows

logger = logging.getLogger(__name__)

Examples = Sequence[dict[str, Any]]

CHUNK_ITEMS = 4096  # sorted by length together, and all that is held in memory
READER_ITEMS = 512  # whose parts are sorted by length together


def _lock(model: Any) -> threading.RLock:
    """Adapters and the fast path are switched on in the model itself, so threads take turns."""
    return derived(model, "lock", (), threading.RLock)


@contextmanager
def predicting(model: Any, precision: str) -> Iterator[None]:
    """Meanwhile, dropout and gradients are off, and the encoders take the fast path."""
    encoders = [model.encoder, *(reader.encoder for reader in getattr(model, "readers", ()))]
    with _lock(model), fast_inference(encoders, precision, model.config.max_length):
        training = model.training
        model.eval()
        try:
            yield
        finally:
            if training:
                model.train()


def _run(model: Any, examples: Examples, step: Callable[..., Any], batches: list[list[int]]) -> torch.Tensor:
    device, collate, results = model.device, model.processor.collate, []
    for places in batches:
        batch = collate([examples[place] for place in places])
        results.append(step(**{name: t.to(device) for name, t in batch.items()}).float().cpu())
    return in_order(results, batches)


def run_batches(
    model: Any,
    examples: Examples,
    step: Callable[..., torch.Tensor],
    precision: str = "auto",
    batch_size: int | None = None,
) -> torch.Tensor:
    """`step(**batch)` for all encoded examples, in their order."""
    lengths = [len(example["input_ids"]) for example in examples]
    with predicting(model, precision):
        return _run(model, examples, step, list(like_length_batches(lengths, model.device, batch_size)))


def read_meanings(model: Any, examples: Examples, precision: str) -> torch.Tensor:
    """What the frozen encoders find in each example."""
    if model.config.task == "question":
        return run_batches(model, examples, model.meanings, precision)
    # Readers batch the parts themselves, and read a word once for all the L1s that are in a step together.
    by_word = torch.tensor([example["word_keys"] for example in examples]).argsort()
    with predicting(model, precision):
        return _run(model, examples, model.meanings, [step.tolist() for step in by_word.split(READER_ITEMS)])


def with_meanings(examples: Examples, meanings: Iterable[torch.Tensor]) -> list[dict[str, Any]]:
    """The examples with what the frozen encoders found, in place of those encoders' inputs."""
    return [
        {name: value for name, value in example.items() if name != "part_ids"} | {"meanings": found}
        for example, found in zip(examples, meanings, strict=True)
    ]


def after_readers(model: Any, examples: Examples, precision: str) -> Examples:
    """The examples as the main encoder needs them. Readers are faster in a pass of their own."""
    if not getattr(model.config, "readers", None) or "meanings" in examples[0]:
        return examples
    return with_meanings(examples, read_meanings(model, examples, precision))


def estimates(model: Any, examples: Examples, precision: str, batch_size: int | None = None) -> torch.Tensor:
    config, examples = model.config, after_readers(model, examples, precision)
    pools_parts = config.task == "question" and config.kernel_points
    first_only = (config.layer_pooling, config.token_pooling) == ("none", "cls") and not pools_parts
    with _lock(model), first_token_only(model.encoder, first_only):
        return run_batches(model, examples, lambda **b: model(**b).logits[:, 0], precision, batch_size)


def iter_predictions(
    model: Any,
    rows: Iterable[Any],
    *,
    level: float = DEFAULT_LEVEL,
    precision: str = "auto",
    allow_unknown_l1: bool = False,
    batch_size: int | None = None,
    explained: set[str] | None = None,
) -> Iterator[dict[str, Any]]:
    """For each row in order: `prediction`, `lower` and `upper` (None when no interval holds), `truncated`
    and `higher_is`. A row goes to the loaded adapter for its L1, if there is one.

    Each reason for a missing interval is logged once, and kept in `explained`.
    """
    check_level(level)
    adapters, l1s = adapter_names(model), () if allow_unknown_l1 else model.known_strata
    rows, done, explained = iter(rows), 0, set() if explained is None else explained
    while chunk := list(islice(rows, CHUNK_ITEMS)):
        items = read_rows(chunk, ITEM_TYPES[model.config.task], l1s, start=done)
        items = [replace(item, item_id=None, label=None) for item in items]  # so that repeats are equal
        routes: dict[str | None, list[Any]] = {}
        for item in dict.fromkeys(items):
            routes.setdefault(adapters.get(item.stratum), []).append(item)
        results = {}
        for adapter, own in routes.items():
            with _lock(model), using_adapter(model, adapter):
                config, examples = model.settings, model.processor.encode(own)
                values = estimates(model, examples, precision, batch_size).tolist()
            for item, example, value in zip(own, examples, values, strict=True):
                half = half_width(config.intervals, item.stratum, level)
                if half is None and (reason := _why_no_interval(config, item, level)) not in explained:
                    logger.warning("No interval: %s.", reason)
                    explained.add(reason)
                results[item] = {
                    "prediction": value,
                    "lower": None if half is None else value - half,
                    "upper": None if half is None else value + half,
                    "truncated": example["truncated"],
                    "higher_is": config.higher_is,
                }
        yield from (dict(results[item]) for item in items)
        done += len(chunk)


def _why_no_interval(config: Any, item: Any, level: float) -> str:
    if config.intervals is None:
        return f"this model's errors were not measured on enough held-out items ({MIN_ITEMS} or more)"
    if spread_of(config.intervals, item.stratum) is None:
        return f"the model's errors were not measured for the L1 {item.stratum!r}"
    return f"{config.intervals['items']} held-out items are too few for the level {level}"
