"""A JSON array of objects, on its own or as the one array in an object."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ...model.errors import InputError
from ..records import from_rows
from ..text import read_start, read_text
from .format import Format, Request
from .json_lines import parse_json


def recognises(path: Path) -> bool:
    """JSON Lines and JSON take each other's names. In JSON Lines, a whole object is followed by another."""
    start = read_start(path).lstrip()
    if start.startswith("{") and path.suffix.lower() == ".json":
        return not re.search(r"\}[ \t]*+\n\s*+\{", start)
    return start.startswith("[")


def read(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    value = parse_json(read_text(path), path)
    if isinstance(value, dict):
        arrays = [name for name, entry in value.items() if _holds_rows(entry)]
        if "question" in value or not arrays:
            value = [value]
        elif len(arrays) > 1:
            raise InputError(f"{path}: {arrays[0]!r} and {arrays[1]!r} could each be the table; keep one")
        else:
            value = value[arrays[0]]
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], list):  # as Moodle wraps it
        value = value[0]
    if not isinstance(value, list):
        raise InputError(f"{path} holds no rows", remedy="write [{...}, {...}]")
    for number, row in enumerate(value, 1):
        if not isinstance(row, dict):
            raise InputError("not an object", place=f"{path}, entry {number}", remedy="write [{...}, {...}]")
    yield from_rows(dict(enumerate(value, 1)))


def _holds_rows(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


FORMAT = Format((".json", ".jsonl"), read, recognises, unit="entry")
