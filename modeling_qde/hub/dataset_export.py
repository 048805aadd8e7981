"""`export_dataset`: a corpus or a user's bank as Parquet files and a card, which need no loading script."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean, pstdev

import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet
from huggingface_hub import DatasetCardData

from ..files import FOLDER, Bank, Source, atomic_folder, check_output, read_items
from ..files.corpora import find_corpus, parse_name
from ..files.names import LABELS
from ..model.errors import InputError, option
from ..model.items import ITEM_TYPES
from ..training.sources import CARD, ORIGIN
from ..training.validation import held_apart
from .bank_table import to_table
from .markdown import NO_REPOSITORY, render
from .metadata import check_licence, languages_of

Configs = dict[str, dict[str, pa.Table]]


def export_dataset(
    source: Source,
    output: str | os.PathLike[str],
    *,
    validation: Source | None = None,
    columns: Mapping[str, str] | None = None,
    covariates: Sequence[str] = (),
    label: str | None = None,
    higher_is: str | None = None,
    licence: str | None = None,
    overwrite: bool = False,
) -> dict[str, dict[str, int]]:
    """Write a corpus (`kvl`, `naep:history`, ...) or labelled items, and return each config's split sizes.

    Args:
        source: A corpus's name, or items as a file, dicts, a data frame or a dataset. Of items, only the
            columns that qde reads are written, under qde's names.
        output: The folder to write.
        validation: Labelled items for a validation split.
        columns: The source's header for each of qde's column names that it lacks.
        covariates: Further columns to keep.
        label: The label's column, if it is not the usual one.
        higher_is: "easier" or "harder": what a higher label means.
        licence: The Hub licence id that the card states.
        overwrite: Replace an earlier export.

    >>> export_dataset("kvl", "kvl-parquet")["es"]["train"]
    6091
    """
    check_output(output, FOLDER, inputs=[source, validation], overwrite=overwrite)
    check_licence(licence)
    reading = {"columns": columns, "covariates": covariates, "label": label, "higher_is": higher_is}
    if isinstance(source, str) and find_corpus(source):
        if given := [name for name, value in (reading | {"licence": licence}).items() if value] + [
            "validation"
        ] * (validation is not None):
            raise InputError(f"{option(given[0])} is for your own items, not for {source}")
        corpus, configs = _from_corpus(source)
        label = next(name for name in LABELS if name in _first(configs).column_names)
        higher_is = LABELS[label]
    else:
        read = partial(
            read_items,
            labelled=True,
            columns=columns,
            covariates=covariates,
            label=label,
            higher_is=higher_is,
        )
        corpus, bank = None, read(source)
        label, higher_is = bank.label_name or "", bank.higher_is
        if LABELS.get(label, higher_is) != higher_is:  # its name would tell later readers the opposite
            label = "label"
        configs = _from_bank(bank, None if validation is None else read(validation, task=bank.task), label)
    with atomic_folder(output, overwrite) as folder:
        checksum = hashlib.sha256()
        for config, splits in configs.items():
            (folder / config).mkdir()
            for split, table in splits.items():
                pyarrow.parquet.write_table(table, folder / _file(config, split))
                checksum.update((folder / _file(config, split)).read_bytes())
        card = _card(configs, corpus, licence, checksum.hexdigest(), label, higher_is)
        (folder / CARD).write_text(card, encoding="utf-8")
    return {
        config: {split: len(rows) for split, rows in splits.items()} for config, splits in configs.items()
    }


def _file(config: str, split: str) -> str:
    return f"{config}/{split}.parquet"


def _from_corpus(name: str) -> tuple[str, Configs]:
    corpus, name, wanted = parse_name(name)
    return name, {
        config: {split: rows.with_format("arrow")[:] for split, rows in corpus.load(config).items()}
        for config in (corpus.configs if wanted == "all" else [wanted])
    }


def _from_bank(bank: Bank, validation: Bank | None, label: str) -> Configs:
    """All the items, and each L1's apart where there are several."""
    others = held_apart(bank, validation).items if validation else []
    table = to_table([*bank.items, *others], label)
    splits = {"train": table[: len(bank)]} | ({"validation": table[len(bank) :]} if others else {})
    configs, l1s = {"all": splits}, _l1s(table)
    for l1 in l1s if len(l1s) > 1 else ():
        if re.fullmatch(r"[a-z][a-z0-9-]{0,30}", l1) and l1 not in configs:  # it also names a folder
            parts = {split: rows.filter(pyarrow.compute.field("L1") == l1) for split, rows in splits.items()}
            configs[l1] = {split: rows for split, rows in parts.items() if len(rows)}
    return configs


def _l1s(table: pa.Table) -> list[str]:
    return sorted(set(table["L1"].to_pylist())) if "L1" in table.column_names else []


def _first(configs: Configs) -> pa.Table:
    return next(iter(next(iter(configs.values())).values()))


def _card(
    configs: Configs, name: str | None, licence: str | None, checksum: str, label: str, higher_is: str | None
) -> str:
    corpus, first = find_corpus(name or ""), _first(configs)
    task = next(task for task, kind in ITEM_TYPES.items() if kind.required[0] in first.column_names)
    title, licence = (corpus.title, corpus.licence) if corpus else ("An item bank", licence)
    metadata = DatasetCardData(
        pretty_name=title,
        language=list(corpus.languages) if corpus else languages_of(_l1s(first)),
        license=licence,
        tags=["qde", "item-difficulty", "education"],
        configs=[
            {"config_name": config, "data_files": [{"split": s, "path": _file(config, s)} for s in splits]}
            | ({} if place else {"default": True})
            for place, (config, splits) in enumerate(configs.items())
        ],
    )
    metadata[ORIGIN] = {"corpus": name, "checksum": checksum}
    sizes = [
        (config, split, len(labels), fmean(labels), pstdev(labels))
        for config, splits in configs.items()
        for split, table in splits.items()
        for labels in [table[label].to_pylist()]
    ]
    return render(
        "dataset.md",
        metadata,
        title=title,
        place=NO_REPOSITORY,
        task=task,
        label=label,
        higher_is=higher_is,
        is_usual_label=label in LABELS,
        corpus=corpus,
        licence=licence,
        configs=list(configs),
        sizes=sizes,
        columns=first.column_names,
    )
