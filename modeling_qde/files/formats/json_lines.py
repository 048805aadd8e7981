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
        while rows := {n: _parse(f"{path}, line {n}", line) for n, line in islice(lines, request.rows)}:
            yield from_rows(rows)


def _parse(place: str, line: str) -> dict[str, object]:
    try:
        row = json.loads(line)
        if "\\ud" in line.lower():
            json.dumps(row, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise InputError(f"{place}: an escape holds half of a Unicode character") from None
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "too large a value")
        raise InputError(f"{place}: not JSON ({cause}); write one object a line") from None
    if not isinstance(row, dict):
        raise InputError(f"{place}: not an object; write one {{...}} a line")
    return row


FORMAT = Format((".jsonl", ".ndjson"), read, unit="line")
