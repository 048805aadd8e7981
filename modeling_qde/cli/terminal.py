"""Tables for the terminal."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    import pandas as pd

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_WRAPPED_ROWS = 100  # rich lays out about 200 rows a second
_WIDEST = 60  # a longer cell pushes its own row along, not every row


def _plain(value: object, digits: int = 3) -> str:
    """Text that the terminal will not read as an instruction."""
    return _CONTROL.sub(" ", f"{value:z.{digits}f}" if isinstance(value, float) else str(value))


def print_lines(*lines: str) -> None:
    """Print sentences that may hold a user's text."""
    print(*map(_plain, lines), sep="\n")


def print_table(
    frame: "pd.DataFrame",
    title: str | None = None,
    caption: str | None = None,
    *,
    digits: int = 3,
    figures: Collection[str] = (),
    wrap: bool = True,
) -> None:
    """Print a frame without its index: floats to `digits` places, missing values blank, text as typed.

    `figures` names columns of text that are set as numbers are. Cells wrap only in a short table.
    """
    right = [dtype.kind in "iuf" or name in figures for name, dtype in frame.dtypes.items()]
    cells = frame.astype(object).where(frame.notna(), "").itertuples(index=False)
    headers, *rows = ([_plain(cell, digits) for cell in row] for row in (frame.columns, *cells))
    console = Console()
    if title:
        console.print(Text(_plain(title)), style="bold")
    if wrap and len(rows) <= _WRAPPED_ROWS:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for header, is_right in zip(headers, right, strict=True):
            table.add_column(Text(header), justify="right" if is_right else "left", overflow="fold")
        for row in rows:
            table.add_row(*map(Text, row))
        console.print(table)
    else:
        print(_unwrapped([headers, *rows], right))
    if caption:
        console.print(Text(_plain(caption)))


def _unwrapped(rows: list[list[str]], right: list[bool]) -> str:
    columns = []
    for cells, is_right in zip(zip(*rows, strict=True), right, strict=True):
        texts = [cell.replace("\n", "; ") for cell in cells]
        width = min(_WIDEST, max(map(cell_len, texts)))
        pads = (" " * (width - cell_len(text)) for text in texts)
        columns.append(
            [pad + text if is_right else text + pad for text, pad in zip(texts, pads, strict=True)]
        )
    header, *lines = ("  ".join(row).rstrip() for row in zip(*columns, strict=True))
    return "\n".join([header, "─" * cell_len(header), *lines])
