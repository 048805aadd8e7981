"""What each file format provides."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd


class Request(NamedTuple):
    """The names by which to find a header, and about how much to read at once."""

    known: Collection[str]
    characters: int = 1 << 26
    rows: int = 1 << 30


class Format(NamedTuple):
    """`read` gives frames indexed by the numbers that the user sees, which count in `unit`."""

    suffixes: tuple[str, ...]
    read: Callable[[Path, Request], Iterable[pd.DataFrame]]
    recognises: Callable[[Path], bool] = lambda path: True  # asked where formats share a suffix
    unit: str = "row"
    streams: bool = True
