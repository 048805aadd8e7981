"""What workbooks of every format share: which sheet holds the table, and where it starts."""

import logging
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import pandas as pd

from ..model.errors import InputError
from .layout import HEADER_SEARCH_ROWS, MAX_CELLS, find_header, name_columns

logger = logging.getLogger(__name__)
Rows = Sequence[list[object]]


def choose_sheet(path: Path, heads: Mapping[str, Rows], known: Collection[str]) -> str:
    """From the first rows of each visible sheet, the title of the one whose header has most known names."""
    scores = {title: find_header(head, known)[1][0] for title, head in heads.items() if any(head)}
    if not scores:
        raise InputError(f"{path} has no rows")
    best = [title for title, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise InputError(
            f"{path}: the sheets {best[0]!r} and {best[1]!r} could each be the table",
            remedy="put all rows on one sheet, or hide the sheets that are not to be read",
        )
    if len(scores) > 1:
        logger.info("Reading the sheet %r of %s", best[0], path)
    return best[0]


def sheet_frame(path: Path, rows: Rows, known: Collection[str]) -> pd.DataFrame:
    place, _ = find_header(rows[:HEADER_SEARCH_ROWS], known)
    width = max(map(len, rows[place:]))
    check_size(path, width * (len(rows) - place))
    return pd.DataFrame(
        [row + [None] * (width - len(row)) for row in rows[place + 1 :]],
        columns=name_columns(rows[place], width),
        index=range(place + 2, len(rows) + 1),
        dtype=object,
    )


def check_size(path: Path, cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"{path} is over the limit of {MAX_CELLS:,} cells in a sheet", remedy="save it as CSV"
        )
