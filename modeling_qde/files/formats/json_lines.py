"""JSON Lines: an object a line."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from ...model.errors import InputError
from ..records import from_rows
from ..text import open_text
from .format import Format, Request


def read(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    with open_text(path) as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
        while rows := {n: _parse_row(line, path, n) for n, line in islice(lines, request.rows)}:
            yield from_rows(rows)


def _parse_row(line: str, path: Path, number: int) -> dict[str, object]:
    if isinstance(row := parse_json(line.rstrip(), path, number), dict):
        return row
    raise InputError("not an object", place=f"{path}, line {number}", remedy="write one {...} a line")


def parse_json(text: str, path: Path, line: int = 1) -> object:
    """The value in `text`, which starts at that `line` of the file."""
    try:
        value = json.loads(text)
        if "\\ud" in text.lower():
            json.dumps(value, ensure_ascii=False).encode()
        return value
    except UnicodeEncodeError:
        cause = "an escape holds half of a Unicode character"
    except json.JSONDecodeError as error:
        cause, line = f"not JSON ({error.msg})", line + error.lineno - 1
    except (ValueError, RecursionError):
        cause = "not JSON (too large a value)"
    raise InputError(cause, place=f"{path}, line {line}")


FORMAT = Format((".jsonl", ".ndjson", ".json"), read, unit="line", streams=True)
