"""Batched prediction, shared by `model.predict`, the pipeline and the command line."""

import logging
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import PreTrainedModel

from .acceleration import derived, fast_inference, first_token_only, in_order, like_length_batches
from .adapters import active_adapters, adapter_names, using_adapter
from .errors import InputError
from .input_sources import Batch, Example, InputSource
from .intervals import (
    DEFAULT_LEVEL,
    MAX_REDUCED_SCORES,
    MAX_SCORES,
    MIN_ITEMS,
    Intervals,
    calibrate_intervals,
    check_level,
    from_logit,
    half_width,
    join_forms,
    of_form,
    to_logit,
    why_no_interval,
)
from .items import Item
from .rows import read_rows

logger = logging.getLogger(__name__)

Examples = Sequence[Example]

CHUNK_ITEMS = 4096  # sorted by length together, and all that is held in memory
KERNEL_ITEMS = 512  # in a batch that the network does not read
NO_GAIN = "In training, this model was not measurably better than the mean."


class Doubt(NamedTuple):
    """Why an item gets no interval and, where nothing sound can be said, no estimate either."""

    reason: str
    has_estimate: bool = True


def _lock(model: PreTrainedModel) -> threading.RLock:
    """Adapters and the fast path are switched on in the model itself, so threads take turns."""
    return derived(model, "lock", (), threading.RLock)


def run_batches(
    model: PreTrainedModel,
    examples: Examples,
    step: Callable[[Batch], Tensor],
    precision: str = "auto",
    batches: Iterable[list[int]] | None = None,
    uses_encoders: bool = True,
) -> Tensor:
    """`step(batch)` for all examples, in their order, with dropout and gradients off and on the fast path."""
    device, collate, training = model.device, model.processor.collate, model.training
    batches = list(batches or _by_length(model, examples))
    fast = fast_inference(model.encoders, precision, model.config.max_length)
    with _lock(model), fast if uses_encoders else torch.no_grad():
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


def _estimate(
    model: PreTrainedModel, examples: Examples, precision: str, batch_size: int | None = None
) -> Tensor:
    """For each example, its estimate on the scale of `to_logit`, and then the kernel head's inputs."""
    config, examples, idle = model.config, after_readers(model, examples, precision), model.network_is_idle
    steps = (rows.tolist() for rows in torch.arange(len(examples)).split(KERNEL_ITEMS))

    def step(batch: Batch) -> Tensor:
        values, _ = model.estimate(batch, run_network=not idle)
        if model.heads and "kernel_inputs" not in batch:
            batch["kernel_inputs"] = model.kernel_inputs(batch)
        return torch.cat([values, batch["kernel_inputs"]], 1) if model.heads else values

    first_only = (config.layer_pooling, config.token_pooling) == ("none", "cls")
    with _lock(model), first_token_only(model.encoder, first_only):
        batches = steps if idle else _by_length(model, examples, batch_size)
        return run_batches(model, examples, step, precision, batches, uses_encoders=not idle)


def estimates(model: PreTrainedModel, examples: Examples, precision: str) -> Tensor:
    return _estimate(model, examples, precision)[:, 0]


def by_block(model: PreTrainedModel, inputs: Tensor) -> dict[str, Tensor]:
    """The kernel head's inputs by the names of their blocks: a vector for one column, else a matrix."""
    parts = inputs.split([block.width for block in model.blocks], 1) if inputs.numel() else ()
    return {block.name: part.squeeze(1) for block, part in zip(model.blocks, parts, strict=False)}


def condition_of(model: PreTrainedModel, item: Item) -> str:
    return " and ".join(filter(None, (source.condition(item) for source in model.sources)))


def iter_predictions(
    model: PreTrainedModel,
    rows: Iterable[object],
    *,
    level: float = DEFAULT_LEVEL,
    precision: str = "auto",
    allow_unknown_l1: bool = False,
    batch_size: int | None = None,
    explained: set[str] | None = None,
    encode: Callable[[list[Item]], Examples] | None = None,
) -> Iterator[dict[str, Any]]:
    """The results of `model.predict`, in order. A row goes to the loaded adapter for its L1, if any.

    A note that is about the model is logged once, and kept in `explained`.
    `encode` stands in for the processor in a trial model, whose notes are not logged.
    """
    check_level(level)
    adapters, l1s = adapter_names(model), () if allow_unknown_l1 else model.known_strata
    rows, done, explained = iter(rows), 0, set() if explained is None else explained
    while chunk := list(islice(rows, CHUNK_ITEMS)):
        items = read_rows(chunk, model.config.item_type, l1s, model.config.covariate_names, start=done)
        items = [replace(item, item_id=None, label=None) for item in items]  # so that repeats are equal
        routes: dict[str | None, list[Item]] = {}
        for item in dict.fromkeys(items):
            routes.setdefault(adapters.get(item.stratum), []).append(item)
        results: dict[Item, dict[str, Any]] = {}
        for adapter, routed in routes.items():
            with _lock(model), using_adapter(model, adapter):
                model.check_weights()
                results |= _predict(model, routed, level, precision, batch_size, explained, encode)
        yield from (dict(results[item]) for item in items)
        done += len(chunk)


def _predict(
    model: PreTrainedModel,
    items: list[Item],
    level: float,
    precision: str,
    batch_size: int | None,
    explained: set[str],
    encode: Callable[[list[Item]], Examples] | None,
) -> dict[Item, dict[str, Any]]:
    config, processor = model.settings, model.processor
    is_adapted = config is not model.config
    # A user's own adapter has changed the model that was measured.
    is_measured = len(active_adapters(model)) <= is_adapted
    beats_mean = vars(config).get("beats_mean") if is_adapted else config.run.beats_mean
    warning = NO_GAIN if is_measured and beats_mean is False else ""
    blank = {
        "prediction": None,
        "lower": None,
        "upper": None,
        "note": "",
        "truncated": False,
        "higher_is": config.higher_is,
    }
    results = {
        i: blank | {"note": f"No estimate: {processor.lacking(i)}."}
        for i in items
        if i.form not in config.forms
    }
    if not (items := [item for item in items if item not in results]):
        return results
    examples = (encode or processor.encode)(items)
    found = _estimate(model, examples, precision, batch_size)
    doubts = model.doubts(items, by_block(model, found[:, 1:]))
    for item, example, value, doubt in zip(items, examples, found[:, 0].tolist(), doubts, strict=True):
        intervals = (
            of_form(config.intervals, config.forms[processor.as_read(item).form]) if is_measured else None
        )
        place = intervals, item.stratum, level, condition_of(model, item)
        half, reason = half_width(*place), why_no_interval(*place)
        for note in {warning, reason and f"No interval: {reason}."} - explained - {""} if not encode else ():
            logger.warning(note)
            explained.add(note)
        values = {"prediction": value} if doubt is None or doubt.has_estimate else {}
        if doubt is None and half is not None:
            values |= {"lower": value - half, "upper": value + half}
        reason = doubt.reason if doubt else reason
        notes = (reason and f"No {'interval' if values else 'estimate'}: {reason}.", warning)
        results[item] = (
            blank
            | {name: from_logit(number, config.label_limit) for name, number in values.items()}
            | {"note": " ".join(filter(None, notes)), "truncated": example["truncated"]}
        )
    return results


def measure_intervals(model: PreTrainedModel, rows: list[Any]) -> Intervals | None:
    """Intervals for each form, from the model's errors on labelled `rows`."""
    config = model.config
    items = read_rows(rows, config.item_type, config.strata, config.covariate_names)
    labels = model.processor(rows).get("labels")
    if labels is None or not labels.isfinite().all():
        raise InputError(f"every item needs its label, in the column {config.label_name}")
    if any(seen := model.has_seen(items)):
        raise InputError(
            "it trained this model, so its error is too small", place=f"item {seen.index(True) + 1}"
        )
    labelled = [
        replace(i, label=to_logit(x, config.label_limit)) for i, x in zip(items, labels.tolist(), strict=True)
    ]
    by_form = {}
    for form in config.served_forms:
        held = [item.reduced(form) for item in labelled if item.has(form)]
        values = estimates(model, model.processor.encode(held), "auto").tolist() if held else []
        errors = [value - item.label for value, item in zip(values, held, strict=True)]
        by_form[form] = intervals_for(
            model, form, held, errors, [item.family or item.family_key for item in held]
        )
    if (intervals := join_forms(by_form)) is None:
        raise InputError(f"intervals need {MIN_ITEMS} different items or more")
    return intervals


def intervals_for(
    model: PreTrainedModel,
    form: str,
    items: Sequence[Item],
    errors: Sequence[float],
    families: Sequence[Hashable],
    spread: dict[str, float] | None = None,
) -> Intervals | None:
    strata, conditions = [item.stratum for item in items], [condition_of(model, item) for item in items]
    digits = (
        5 if model.config.public_data else 2
    )  # an exact score would match one item's error, and so its key
    most = MAX_SCORES if form == model.config.served_forms[0] else MAX_REDUCED_SCORES
    return calibrate_intervals(errors, strata, families, spread, conditions, most, digits)
