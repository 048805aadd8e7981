"""`export_dataset`: a corpus or a user's bank as Parquet files and a card, which need no loading script."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean, pstdev

import pyarrow as pa
import pyarrow.parquet
from huggingface_hub import DatasetCardData

from ..files import Bank, Source, atomic_folder, check_folder, read_items
from ..files.corpora import find_corpus, parse_name
from ..files.names import LABELS
from ..model.cells import as_list, clean
from ..model.errors import InputError, option
from ..model.items import ITEM_TYPES, normalise_l1
from ..training.sources import CARD, ORIGIN
from ..training.workflow import check_validation
from .markdown import NO_REPOSITORY, languages_of, render
from .remote import check_licence

Configs = dict[str, dict[str, pa.Table]]


def export_dataset(
    source: Source,
    output: str | os.PathLike[str],
    *,
    validation: Source | None = None,
    columns: Mapping[str, str] | None = None,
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
        licence: The Hub licence id that the card states.
        overwrite: Replace an earlier export.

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
    if isinstance(source, str) and find_corpus(source):
        if validation is not None or columns or licence:
            names = ", ".join(map(option, ("validation", "columns", "licence")))
            raise InputError(f"{names} are for your own items, not for {source}")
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


def _from_bank(source: Source, validation: Source | None, columns: Mapping[str, str] | None) -> Configs:
    """All the items, and each L1's apart where there are several."""
    banks = {"train": (bank := read_items(source, labelled=True, columns=columns))}
    if validation is not None:
        banks["validation"] = read_items(validation, labelled=True, columns=columns, task=bank.task)
        check_validation(bank, banks["validation"])
    kind = ITEM_TYPES[bank.task]
    names = [n for n in (*kind.required, *kind.optional) if any(b.table.has(n) for b in banks.values())]
    configs = {"all": {split: _table(part, names) for split, part in banks.items()}}
    l1s = sorted({item.stratum for item in bank.items if "L1" in names})
    for l1 in l1s if len(l1s) > 1 else ():
        if re.fullmatch(r"[a-z][a-z0-9-]{0,30}", l1) and l1 not in configs:  # it also names a folder
            rows = {split: [l1 == item.stratum for item in part.items] for split, part in banks.items()}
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


def _text(cell: object, name: str) -> str:
    if isinstance(cell, str):
        return cell
    if (entries := as_list(cell)) is not None:  # several keys
        return json.dumps([_text(entry, name) for entry in entries], ensure_ascii=False)
    return clean(cell, name)


def _card(configs: Configs, name: str | None, licence: str | None, checksum: str) -> str:
    corpus = find_corpus(name or "")
    first = next(iter(next(iter(configs.values())).values()))
    label = next(column for column in LABELS if column in first.column_names)
    task = next(task for task, kind in ITEM_TYPES.items() if kind.required[0] in first.column_names)
    l1s = sorted(set(map(normalise_l1, first["L1"].to_pylist()))) if "L1" in first.column_names else []
    title, licence = (corpus.title, corpus.licence) if corpus else ("An item bank", licence)
    metadata = DatasetCardData(
        pretty_name=title,
        language=list(corpus.languages) if corpus else languages_of(l1s),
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
