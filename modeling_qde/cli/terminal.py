"""Tables for the terminal."""

import re
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    import pandas as pd

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def _plain(value: Any) -> Text:
    """Text that neither rich nor the terminal will read as an instruction."""
    return Text(_CONTROL.sub(" ", f"{value:.3f}" if isinstance(value, float) else str(value)))


def print_table(frame: "pd.DataFrame", title: str | None = None, caption: str | None = None) -> None:
    """Print a frame without its index: floats to three places, missing values blank, text as typed."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, dtype in frame.dtypes.items():
        table.add_column(_plain(name), justify="right" if dtype.kind in "iuf" else "left", overflow="fold")
    for row in frame.astype(object).where(frame.notna(), "").itertuples(index=False):
        table.add_row(*map(_plain, row))
    console = Console()
    if title:
        console.print(_plain(title), style="bold")
    console.print(table)
    if caption:
        console.print(_plain(caption))
