"""Any file or Python collection of rows as a `Table`."""

import difflib
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from ..model.cells import header_key
from ..model.errors import InputError
from .formats import SUFFIXES, find_format
from .formats.format import Format, Request
from .layout import repeated
from .names import ALL_COLUMNS
from .records import from_python
from .table import Table, as_texts, mapping

FilePath = str | os.PathLike[str]
Columns = Mapping[str, str]
Source: TypeAlias = FilePath | Table | pd.DataFrame | Mapping[str, object] | Iterable[Mapping[str, object]]
PART = Request((), characters=1 << 19, rows=4096)
FORMATS = SUFFIXES


def can_read(path: FilePath) -> bool:
    """Whether the name is that of a file of rows, rather than of a model or a dataset."""
    return Path(path).suffix.lower() in SUFFIXES


def read_table(source: Source, *, known: Collection[str] = (), columns: Columns | None = None) -> Table:
    """Read a file, a dict, an iterable of dicts, a pandas frame or a `datasets.Dataset`.

    `known` holds the column names that the caller understands; they find the header under a title.
    `columns` maps such a name to the header that the source has for it.
    """
    if isinstance(source, Table):
        return source
    columns = _columns_among(known, columns)
    if not isinstance(source, str | os.PathLike):  # from Python, every row given gets a result or an error
        frame = from_python(source)
        return Table("the input", frame[_headers("the input", [frame])], known=known, columns=columns)
    path = Path(source).expanduser()
    kind = find_format(path)
    frames = list(_frames(path, kind, Request([*known, *columns.values()])))
    headers = _headers(str(path), frames, drop_blank=True)
    frame = pd.concat([_under(headers, frame) for frame in frames])
    pa.default_memory_pool().release_unused()  # Arrow would keep its parsing buffers from NumPy
    return Table(str(path), frame, known=known, columns=columns, unit=kind.unit)


def read_in_parts(
    source: FilePath, *, known: Collection[str], columns: Columns | None = None
) -> Callable[[], Iterator[Table]]:
    """A function that goes through the rows that `read_table` would give, in bounded memory."""
    path, columns = Path(source).expanduser(), _columns_among(known, columns)
    kind, request = find_format(path), PART._replace(known=[*known, *columns.values()])
    if not kind.streams or path.stat().st_size <= request.characters:
        whole = read_table(path, known=known, columns=columns)
        return lambda: iter([whole])
    headers = _headers(str(path), _frames(path, kind, request), drop_blank=True)
    return lambda: (
        Table(str(path), _under(headers, frame), known=known, columns=columns, unit=kind.unit)
        for frame in _frames(path, kind, request)
    )


def _columns_among(known: Collection[str], columns: Columns | None) -> Columns:
    """The part of a command's mapping that concerns this table. A name that no table has is an error."""
    names = [*known, *ALL_COLUMNS]
    for name, header in (columns or {}).items():
        if known and header_key(name) not in map(header_key, names):
            close = difflib.get_close_matches(name, names, n=1)
            hint = f"Did you mean {close[0]}?" if close else "Put qde's name first and your header second."
            raise InputError(f"{mapping(name, header)}: no column called {name!r} is read here. {hint}")
    return {n: h for n, h in (columns or {}).items() if not known or header_key(n) in map(header_key, known)}


def _headers(name: str, frames: Iterable[pd.DataFrame], drop_blank: bool = False) -> list[str]:
    """The columns of all frames. With `drop_blank`, one with neither header nor cells is left out."""
    used: dict[str, bool] = {}
    for frame in frames:
        if twice := repeated(list(frame.columns)):
            raise InputError(f"{name} has two columns called {twice[0]!r}; rename or remove one")
        for place, header in enumerate(frame.columns if len(frame) else (), 1):
            blank = drop_blank and header == f"column_{place}" and _holds(frame[header], "").all()
            used[header] = used.get(header, False) or not blank
    if not any(used.values()):
        raise InputError(f"{name} has no rows")
    return [header for header in used if used[header]]


def _under(headers: list[str], frame: pd.DataFrame) -> pd.DataFrame:
    if absent := [header for header in headers if header not in frame]:
        frame = frame.join(pd.DataFrame(np.full((len(frame), len(absent)), None), frame.index, absent))
    return frame[headers]


def _frames(path: Path, kind: Format, request: Request) -> Iterator[pd.DataFrame]:
    """A file's rows that hold data, indexed by the numbers that the user sees."""
    try:
        yield from (frame for frame in map(_data_rows, kind.read(path, request)) if len(frame))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}") from None


def _data_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop empty rows, and the header where joined files repeat it."""
    spare = _rows_equal_to(frame, [""] * frame.shape[1])
    headers = ["" if name == f"column_{place}" else name for place, name in enumerate(frame.columns, 1)]
    if sum(map(bool, headers)) > 1 and any(map(str.isalpha, "".join(headers))):
        spare = np.append(spare, _rows_equal_to(frame, headers))
    return frame.drop(index=frame.index[spare]) if len(spare) else frame


def _rows_equal_to(frame: pd.DataFrame, texts: list[str]) -> np.ndarray:
    rows = np.arange(len(frame), dtype=np.int32)
    for place, text in enumerate(texts):
        if len(rows):
            column = frame.iloc[:, place]
            rows = rows[_holds(column if len(rows) == len(frame) else column.iloc[rows], text)]
    return rows


def _holds(column: pd.Series, text: str) -> np.ndarray:
    return (as_texts(column).str.strip(" \t\r\n\xa0\u3000\ufeff") == text.strip()).to_numpy()
