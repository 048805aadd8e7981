"""Batched prediction, shared by `model.predict`, the pipeline and the command line."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from torch import Tensor
from transformers import PreTrainedModel

from .acceleration import derived, fast_inference, first_token_only, in_order, like_length_batches
from .adapters import adapter_names, using_adapter
from .configuration_qde import DifficultyConfig
from .intervals import DEFAULT_LEVEL, MIN_ITEMS, check_level, half_width, spread_of
from .items import Item, read_rows
from .processing_qde import Batch, Example, InputSource

logger = logging.getLogger(__name__)

Examples = Sequence[Example]

CHUNK_ITEMS = 4096  # sorted by length together, and all that is held in memory


def _lock(model: PreTrainedModel) -> threading.RLock:
    """Adapters and the fast path are switched on in the model itself, so threads take turns."""
    return derived(model, "lock", (), threading.RLock)


def run_batches(
    model: PreTrainedModel,
    examples: Examples,
    step: Callable[[Batch], Tensor],
    precision: str = "auto",
    batches: Iterable[list[int]] | None = None,
) -> Tensor:
    """`step(batch)` for all examples, in their order, with dropout and gradients off and on the fast path."""
    device, collate, training = model.device, model.processor.collate, model.training
    batches = list(batches or _by_length(model, examples))
    with _lock(model), fast_inference(model.encoders, precision, model.config.max_length):
        model.eval()
        try:
            padded = (collate([examples[place] for place in places]) for places in batches)
            results = [step({n: t.to(device) for n, t in batch.items()}).float().cpu() for batch in padded]
        finally:
            model.train(training)
    return in_order(results, batches)


def _by_length(model: PreTrainedModel, examples: Examples, most: int | None = None) -> Iterator[list[int]]:
    return like_length_batches([len(example["input_ids"]) for example in examples], model.device, most)


def read_source(model: PreTrainedModel, source: InputSource, examples: Examples, precision: str) -> Tensor:
    batches = source.batches(examples, model.device)
    return run_batches(model, examples, partial(model.columns, source), precision, batches)


def with_columns(examples: Examples, source: InputSource, rows: Iterable[Tensor]) -> list[Example]:
    """The examples with a source's columns, which need not be worked out again."""
    return [example | {source.name: row} for example, row in zip(examples, rows, strict=True)]


def after_readers(model: PreTrainedModel, examples: Examples, precision: str) -> Examples:
    """The examples with the columns of each source that is faster in a pass of its own."""
    for source in model.sources:
        if source.runs_encoder and source.name not in examples[0]:
            examples = with_columns(examples, source, read_source(model, source, examples, precision))
    return examples


def estimates(
    model: PreTrainedModel, examples: Examples, precision: str, batch_size: int | None = None
) -> Tensor:
    config, examples = model.config, after_readers(model, examples, precision)
    batches = _by_length(model, examples, batch_size)
    first_only = (config.layer_pooling, config.token_pooling) == ("none", "cls")
    with _lock(model), first_token_only(model.encoder, first_only):
        return run_batches(model, examples, lambda batch: model(**batch).logits[:, 0], precision, batches)


def iter_predictions(
    model: PreTrainedModel,
    rows: Iterable[object],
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
        items = read_rows(chunk, model.config.item_type, l1s, start=done)
        items = [replace(item, item_id=None, label=None) for item in items]  # so that repeats are equal
        routes: dict[str | None, list[Item]] = {}
        for item in dict.fromkeys(items):
            routes.setdefault(adapters.get(item.stratum), []).append(item)
        results = {}
        for adapter, routed in routes.items():
            with _lock(model), using_adapter(model, adapter):
                config, examples = model.settings, model.processor.encode(routed)
                values = estimates(model, examples, precision, batch_size).tolist()
            for item, example, value in zip(routed, examples, values, strict=True):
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


def _why_no_interval(config: DifficultyConfig, item: Item, level: float) -> str:
    if config.intervals is None:
        return f"this model's errors were not measured on enough held-out items ({MIN_ITEMS} or more)"
    if spread_of(config.intervals, item.stratum) is None:
        return f"the model's errors were not measured for the L1 {item.stratum!r}"
    return f"{config.intervals['items']} held-out items are too few for the level {level}"
