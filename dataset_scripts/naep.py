"""Released NAEP multiple-choice questions with their official IRT difficulty: higher is harder.

Each subject and grade has a scale of its own, which `group` names. An item for two grades has two rows.
"""

import logging
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from datasets import DatasetDict, Features, List, Value

from modeling_qde.files import read_table
from modeling_qde.files.corpora import Corpus, DataDir

from .fetch import Upstream
from .tables import split_questions, to_datasets

logger = logging.getLogger(f"modeling_qde.{__name__}")  # which the front ends show

UPSTREAM = Upstream(
    "naep",
    "https://raw.githubusercontent.com/mainlp/llm-psychometrics/09f1c8a34ed4a46b946d1364deda7f8bb56cca95"
    "/data/output",
    {
        "naep-economics-items.jsonl": ("7e683c5e6a7e18aeeaf01469077a8036d07f3fc0b8a7b5ad96a054d4935c6e40"),
        "naep-economics-response-distributions.jsonl": (
            "eb05351252f621f1faad0fa017026f33e36edf65f7126baae993ba1bad565d48"
        ),
        "naep-history-items.jsonl": ("592acf2a165712ef06a09bad24fdb0e4d6edbfd5108078ffc6f2d0d0d9b0337c"),
        "naep-history-response-distributions.jsonl": (
            "b5618e97f4fabdf865af37a8a61e4d5520257d22d302a631c37a8052d58993ea"
        ),
        "naep-parameters.jsonl": ("6a4218551f7b83400b0aa6f8a8200113d93182dd9898fd6d69161955fdd94ef7"),
        "naep-reading-items-without-passages.jsonl": (
            "c8409501f05690e73aa4dbba30116df0a9806c473a9a4ded49dd97a4518c6b13"
        ),
        "naep-reading-response-distributions.jsonl": (
            "b65ffb215eb6854aacddb3ee96719e050aeab3bc471483ef5121e4b3d235bc6d"
        ),
    },
)
_TEXTS = dict.fromkeys(("item_id", "group", "question", "key"), Value("string"))
FEATURES = Features(_TEXTS | {"choices": List(Value("string")), "difficulty": Value("float64")})
_PARAMETERS = "naep-parameters.jsonl"
# For each subject, the file of its items and the file that says which grades took each.
_FILES = {
    "economics": ("naep-economics-items.jsonl", "naep-economics-response-distributions.jsonl"),
    "history": ("naep-history-items.jsonl", "naep-history-response-distributions.jsonl"),
    "reading": ("naep-reading-items-without-passages.jsonl", "naep-reading-response-distributions.jsonl"),
}


def _read(subject: str, data_dir: DataDir) -> DatasetDict:
    """The questions of `economics`, `history`, `reading` or `all` that have an official difficulty.

    Each subject is split by itself, so that an item is on the same side in `naep` as in `naep:history`.
    """
    subjects = list(_FILES) if subject == "all" else [subject]
    paths = UPSTREAM.locate([_PARAMETERS, *(file for name in subjects for file in _FILES[name])], data_dir)
    difficulties = _latest_difficulties(paths[_PARAMETERS])
    parts = [split_questions(_rows(name, paths, difficulties)) for name in subjects]
    return to_datasets(
        {split: [row for part in parts for row in part[split]] for split in parts[0]}, FEATURES
    )


def _latest_difficulties(path: Path) -> dict[tuple[str, int], float]:
    """`b` by item and grade. Where a reading item is also on the vocabulary scale, its main one wins."""
    rows = [row for row in _records(path, "item_id", "grade", "year", "scale", "b") if row["b"] is not None]
    rows.sort(key=lambda row: (row["year"], row["scale"] != "vocab"))
    return {(row["item_id"], row["grade"]): row["b"] for row in rows}


def _rows(subject: str, paths: dict[str, Path], difficulties: dict[tuple[str, int], float]) -> list[dict]:
    items_file, grades_file = (paths[file] for file in _FILES[subject])
    items = {
        row["item_id"]: row
        for row in _records(items_file, "item_id", "stem", "options", "correct_option_index")
    }
    rows = [
        {
            "item_id": use["item_id"],
            "group": f"{subject}, grade {use['grade']}",
            "question": item["stem"],
            "choices": item["options"],
            "key": ascii_uppercase[item["correct_option_index"]],
            "difficulty": difficulties[use["item_id"], use["grade"]],
        }
        for use in _records(grades_file, "item_id", "grade")
        if (item := items.get(use["item_id"])) and (use["item_id"], use["grade"]) in difficulties
    ]
    if lost := len(items.keys() - {row["item_id"] for row in rows}):
        logger.warning("Left out %d of %d %s items: no official difficulty", lost, len(items), subject)
    return rows


def _records(path: Path, *columns: str) -> list[dict[str, Any]]:
    table = read_table(path)
    table.require(*columns)
    return (
        table.frame[[table.header(column) for column in columns]].set_axis(columns, axis=1).to_dict("records")
    )


CORPUS = Corpus(
    _read,
    title="Released items of the US National Assessment of Educational Progress",
    description="The label is the official IRT `b`, on a scale for each subject and grade, which `group` "
    "names. Reading items lack their passages. The splits are qde's, and keep each item on one side.",
    languages=("en",),
    citation="National Assessment of Educational Progress, as collected by Säuberli, Frassinelli and "
    "Plank (BEA 2025).",
    homepage="https://github.com/mainlp/llm-psychometrics",
    configs=("all", *_FILES),
)
