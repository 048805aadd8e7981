"""Rows as typed datasets, and the split that the question corpora share."""

from collections.abc import Mapping, Sequence

from datasets import Dataset, DatasetDict, Features

from modeling_qde.files import read_items, split_by_item

SPLIT_SEED = 0
Row = Mapping[str, object]


def split_questions(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """A fifth of the items for testing, and a tenth of the rest for validation."""
    items = read_items(rows, labelled=True).items
    rest, test = split_by_item(items, 0.2, SPLIT_SEED)
    train, validation = split_by_item([items[i] for i in rest], 0.1, SPLIT_SEED)
    return {
        "train": [rows[rest[i]] for i in train],
        "validation": [rows[rest[i]] for i in validation],
        "test": [rows[i] for i in test],
    }


def to_datasets(splits: Mapping[str, Sequence[Row]], features: Features) -> DatasetDict:
    columns = {
        split: {name: [row[name] for row in rows] for name in features} for split, rows in splits.items()
    }
    return DatasetDict({split: Dataset.from_dict(columns[split], features) for split in splits})
