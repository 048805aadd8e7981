"""`export_dataset`: a corpus or a user's bank as Parquet files and a card, which need no loading script."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean, pstdev
from typing import Any

import pyarrow as pa
import pyarrow.parquet
from huggingface_hub import DatasetCardData

import dataset_scripts

from ..files import Bank, atomic_folder, check_folder, read_items
from ..files.names import LABELS
from ..model.cells import as_list, clean
from ..model.errors import InputError
from ..model.items import ITEM_TYPES
from ..training.workflow import check_validation
from .dataset_folder import CARD, ORIGIN
from .markdown import NO_REPOSITORY, languages_of, render
from .remote import check_licence

Configs = dict[str, dict[str, pa.Table]]


def export_dataset(
    source: Any,
    output: str | os.PathLike[str],
    *,
    validation: Any = None,
    columns: Mapping[str, str] | None = None,
    licence: str | None = None,
    overwrite: bool = False,
) -> dict[str, dict[str, int]]:
    """Write a corpus (`kvl`, `naep:history`, ...) or labelled items, and return each config's split sizes.

    Of a bank, only the columns that qde reads are written, under qde's names for them.

    >>> export_dataset("kvl", "kvl-parquet")["es"]["train"]
    6091
    """
    check_folder(output, overwrite)
    check_licence(licence)
    target = Path(output).expanduser().resolve()
    for given in (source, validation):
        if isinstance(given, str | os.PathLike) and target in Path(given).expanduser().resolve().parents:
            raise InputError(f"{output} holds {given}, which exporting never replaces; name another folder")
    corpus = None
    if isinstance(source, str) and dataset_scripts.is_corpus(source):
        if validation is not None or columns or licence:
            raise InputError(f"--validation, --column and --license are for your own items, not for {source}")
        corpus, configs = _from_corpus(source)
    else:
        configs = _from_bank(source, validation, columns)
    with atomic_folder(output, overwrite) as folder:
        checksum = hashlib.sha256()
        for config, splits in configs.items():
            (folder / config).mkdir()
            for split, table in splits.items():
                pyarrow.parquet.write_table(table, folder / _file(config, split))
                checksum.update((folder / _file(config, split)).read_bytes())
        (folder / CARD).write_text(_card(configs, corpus, licence, checksum.hexdigest()), encoding="utf-8")
    return {config: {split: len(rows) for split, rows in own.items()} for config, own in configs.items()}


def _file(config: str, split: str) -> str:
    return f"{config}/{split}.parquet"


def _from_corpus(name: str) -> tuple[str, Configs]:
    corpus, wanted = dataset_scripts.parse_name(name)
    return corpus, {
        config: {
            split: rows.with_format("arrow")[:]
            for split, rows in dataset_scripts.load(f"{corpus}:{config}").items()
        }
        for config in (dataset_scripts.INFO[corpus].configs if wanted == "all" else [wanted])
    }


def _from_bank(source: Any, validation: Any, columns: Mapping[str, str] | None) -> Configs:
    """All the items, and each L1's apart where there are several."""
    banks = {"train": (bank := read_items(source, labelled=True, columns=columns))}
    if validation is not None:
        banks["validation"] = read_items(validation, labelled=True, columns=columns, task=bank.task)
        check_validation(bank, banks["validation"])
    kind = ITEM_TYPES[bank.task]
    names = [n for n in (*kind.required, *kind.optional) if any(b.table.has(n) for b in banks.values())]
    configs = {"all": {split: _table(own, names) for split, own in banks.items()}}
    l1s = sorted({item.L1 for item in bank.items}) if bank.task == "vocabulary" else []
    for l1 in l1s if len(l1s) > 1 else ():
        if re.fullmatch(r"[a-z][a-z0-9-]{0,30}", l1) and l1 not in configs:  # it also names a folder
            rows = {split: [l1 == item.L1 for item in own.items] for split, own in banks.items()}
            configs[l1] = {s: configs["all"][s].filter(mask) for s, mask in rows.items() if any(mask)}
    return configs


def _table(bank: Bank, names: list[str]) -> pa.Table:
    # Cells keep their markup: cleaning a second time, when they are read back, would change `&lt;b&gt;`.
    table, written = bank.table, {}
    for name in names:
        cells = table.frame[table.header(name)].tolist() if table.has(name) else [None] * len(bank)
        if name == "choices":
            lists = [[_text(entry, name) for entry in as_list(cell) or ()] for cell in cells]
            written[name] = pa.array(lists, pa.list_(pa.string()))
        else:
            written[name] = pa.array([_text(cell, name) for cell in cells], pa.string())
    return pa.table(written | {bank.label_name: pa.array([item.label for item in bank.items], pa.float64())})


def _text(cell: Any, name: str) -> str:
    if isinstance(cell, str):
        return cell
    if (entries := as_list(cell)) is not None:  # several keys
        return json.dumps([_text(entry, name) for entry in entries], ensure_ascii=False)
    return clean(cell, name)


def _card(configs: Configs, name: str | None, licence: str | None, checksum: str) -> str:
    corpus = dataset_scripts.INFO.get(name or "")
    first = next(iter(next(iter(configs.values())).values()))
    label = next(column for column in LABELS if column in first.column_names)
    task = "vocabulary" if "L1" in first.column_names else "question"
    languages = list(corpus.languages) if corpus else None
    if task == "vocabulary":
        languages = languages_of(sorted({l1.strip().lower() for l1 in first["L1"].to_pylist()}))
    title, licence = (corpus.title, corpus.licence) if corpus else ("An item bank", licence)
    metadata = DatasetCardData(
        pretty_name=title,
        language=languages,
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
        higher_is=LABELS[label],
        corpus=corpus,
        licence=licence,
        configs=list(configs),
        sizes=sizes,
        columns=first.column_names,
    )
