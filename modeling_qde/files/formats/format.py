"""What each file format provides."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ..table import Extras


@dataclass(frozen=True)
class Request:
    """What a reader is told: the names by which to find a header, and about how much to read at once.

    With `lenient`, rows may end early. The reader puts what a file says beside its cells in `extras`.
    """

    known: Collection[str] = ()
    characters: int = 1 << 26
    rows: int = 1 << 30
    lenient: bool = False
    extras: Extras = field(default_factory=Extras)


@dataclass(frozen=True)
class Format:
    """`read` gives frames indexed by the numbers that the user sees, which count in `unit`.

    `recognises` is asked where formats share a suffix. A format `streams` if it heeds the request's sizes.
    """

    suffixes: tuple[str, ...]
    read: Callable[[Path, Request], Iterable[pd.DataFrame]]
    recognises: Callable[[Path], bool] | None = None
    unit: str = "row"
    streams: bool = False
