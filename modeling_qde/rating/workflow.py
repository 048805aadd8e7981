"""`rate`: items in, the same items with a language model's answers and ratings out."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from ..files import Bank, Source, read_items, refuse_clash, with_columns
from ..files.names import EXAMPLE_COLUMN
from ..model.errors import InputError, option
from ..model.records import PRECISIONS
from .asking import LanguageModel, asking
from .methods import Column, compare, plan_lessons, rate_by_examples, take_test

logger = logging.getLogger(__name__)

REFERENCES = {"pairwise": 10, "examples": 5}  # for each method, how many unless the user says
UNMEASURED = "unmeasured"


def added_columns(prefix: str) -> tuple[str, ...]:
    return tuple(f"{prefix}_{name}" for name in ("correct", "confidence", "difficulty", "note"))


def rate(
    items: Source | Bank,
    llm: str | os.PathLike[str],
    *,
    llm_name: str | None = None,
    method: str = "pairwise",
    bank: Source | None = None,
    references: int | None = None,
    prefix: str = "llm",
    workers: int = 4,
    timeout: float = 120,
    precision: str = "auto",
    columns: Mapping[str, str] | None = None,
    label: str | None = None,
    higher_is: str | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """The items' rows and columns, in order, with a language model's answers and ratings.

    `llm_correct` is 1 where it answered rightly, and `llm_confidence` its probability of the key.
    `llm_difficulty` runs from 0 to 1, where higher is harder: an opinion, which no answers have measured.

    Args:
        items: A file, dicts, a data frame or a dataset.
        llm: The folder or Hub id of a chat model to run here, or the URL of an OpenAI-compatible server.
        llm_name: The model to ask, on a server that has several.
        method: "pairwise" compares each item with references. "examples" shows labelled ones, and asks
            for a level; those get 1 in `llm_example`, and training and evaluation leave them out.
        bank: The items from which references or examples are drawn, if not `items`.
        references: How many of them: by default 10 references, or 5 examples.
        prefix: What the new columns' names start with, so that several models can rate one file.
        workers: How many requests a server is sent at once.
        timeout: Seconds to wait for each of a server's replies.
        precision: "auto", "fp32" or "bf16", for a model that runs here.
        columns: The source's header for each of qde's column names that it lacks.
        label: The examples' label column, if it is not the usual one.
        higher_is: "easier" or "harder": what a higher label means.
        overwrite: Replace columns of those names that the items already have.

    >>> rate("bank.csv", "http://localhost:8000").sort_values("llm_difficulty")
    """
    _check_options(method, references, prefix, workers, timeout, precision)
    count, names = references or REFERENCES[method], added_columns(prefix)
    rated = read_items(items, columns=columns)
    if not overwrite:
        refuse_clash(rated.table, names)
    source = rated if bank is None else read_items(bank, remembered=columns, task=rated.task)
    lessons, shown = None, np.zeros(len(rated), dtype=bool)
    if method == "examples":
        # Earlier examples stay in, so that a rated file gives the same ones as its original.
        labelled = read_items(source, labelled=True, label=label, higher_is=higher_is, keep_examples=True)
        lessons, shown = plan_lessons(rated.items, labelled, count)
    if rated.table.has(EXAMPLE_COLUMN):  # other columns may still hold what they taught
        shown |= rated.table.flags(EXAMPLE_COLUMN, allow_blank=True) == 1

    place = os.fspath(llm)
    remote = bool(re.match("https?://", place))
    model = open_model(place, remote, llm_name, timeout, precision)
    with asking(model, workers if remote else 1, len(rated) * (2 if lessons else 1 + count)) as ask:
        correct, confidence = take_test(ask, rated.items)
        difficulty = (
            rate_by_examples(ask, rated.items, lessons)
            if lessons
            else compare(ask, rated.items, source, count)
        )
    notes = _notes({names[0]: correct, names[2]: difficulty})
    values: tuple[Iterable[object], ...] = (
        pd.array(correct.values, "Int64"),
        confidence.round(4),
        difficulty.values.round(4),
        notes,
    )
    new = dict(zip(names, values, strict=True)) | {EXAMPLE_COLUMN: shown.astype(int)}
    return with_columns(rated.table, new, overwrite=True).astype({names[0]: "Int64"})


def _check_options(
    method: str, references: int | None, prefix: str, workers: int, timeout: float, precision: str
) -> None:
    for name, value, fits, wanted in (
        ("method", method, method in REFERENCES, " or ".join(REFERENCES)),
        ("references", references, references is None or 2 <= references <= 100, "from 2 to 100"),
        ("prefix", prefix, re.fullmatch(r"[^\W\d]\w*", prefix), "a word"),
        ("workers", workers, 1 <= workers <= 100, "from 1 to 100"),
        ("timeout", timeout, 0 < timeout <= 86_400, "above 0, and at most a day"),
        ("precision", precision, precision in PRECISIONS, " or ".join(PRECISIONS)),
    ):
        if not fits:
            raise InputError(f"it must be {wanted}", place=option(name, value))


def open_model(place: str, remote: bool, name: str | None, timeout: float, precision: str) -> LanguageModel:
    if remote:
        from .server import Server

        return Server(place, name, timeout)
    if name:
        raise InputError(f"{option('llm_name')} is for a server, and {place} is not a URL")
    from .local import LocalModel  # only this loads torch

    return LocalModel(str(Path(place).expanduser()) if place.startswith("~") else place, precision)


def _notes(found: Mapping[str, Column]) -> list[str]:
    """Each row's note. What is blank or of no use is also logged, and nothing but blanks is an error."""
    problems = {name: Counter(filter(None, column.problems)) for name, column in found.items()}
    if all(np.isnan(column.values).all() for column in found.values()):
        reasons = dict.fromkeys(counts.most_common(1)[0][0] for counts in problems.values())
        raise InputError(f"no item got an answer or a rating: {', and '.join(reasons)}")
    for name, column in found.items():
        for problem, count in problems[name].most_common(3):
            logger.warning(
                "%s is blank in %s of %s rows: %s.", name, f"{count:,}", f"{len(column.values):,}", problem
            )
        known = column.values[~np.isnan(column.values)]
        if len(known) > 1 and not np.ptp(known.round(4)):
            logger.warning("%s is the same for every item, so it tells none apart.", name)
    rows = zip(*(column.problems for column in found.values()), strict=True)
    return [
        "; ".join([UNMEASURED, *(f"no {name}: {why}" for name, why in zip(found, row, strict=True) if why)])
        for row in rows
    ]
