"""Any file or Python collection of rows as a `Table`."""

import difflib
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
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
from .table import Extras, Table, as_texts, mapping

FilePath = str | os.PathLike[str]
Columns = Mapping[str, str]
Source: TypeAlias = FilePath | Table | pd.DataFrame | Mapping[str, object] | Iterable[Mapping[str, object]]
PART = Request(characters=1 << 19, rows=4096)


def can_read(path: FilePath) -> bool:
    """Whether a name is that of a file of rows, rather than of a model or a dataset.

    Args:
        path: The name. The file need not exist.

    >>> can_read("bank.xml"), can_read("my-model")
    (True, False)
    """
    return Path(path).suffix.lower() in SUFFIXES


def read_table(
    source: Source,
    *,
    known: Collection[str] = (),
    columns: Columns | None = None,
    usual: Collection[str] = (),
) -> Table:
    """Read a table.

    Args:
        source: A file, a dict, an iterable of dicts, a pandas frame or a `datasets.Dataset`.
        known: The column names that the caller understands. They find the header under a title.
        columns: For such a name, the header that the source has for it, or "" if it has no such column.
        usual: Other names that mark a row as the header.

    >>> read_table([{"Mark": "1,5"}], known=["score"], columns={"score": "Mark"}).numbers("score")
    array([1.5])
    """
    return _read(source, known, columns, Request(usual))


def read_grid(source: Source, *, known: Collection[str] = (), columns: Columns | None = None) -> Table:
    """`read_table` for exports, whose headers may repeat and whose rows may end early.

    Args:
        source: What `read_table` takes.
        known: The column names that the caller understands.
        columns: For such a name, the header that the source has for it.

    >>> read_grid(pd.DataFrame([[1, 0]], columns=["1.0", "1.0"])).headers
    ['1.0', '1.0']
    """
    return _read(source, known, columns, Request(lenient=True))


def _read(source: Source, known: Collection[str], columns: Columns | None, request: Request) -> Table:
    if isinstance(source, Table):
        return source
    columns = columns_among(known, columns)
    request = replace(request, known=[*known, *columns.values(), *request.known])
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        kind = find_format(path)
        name, unit, frames = str(path), kind.unit, list(_frames(path, kind, request))
    else:  # from Python, every row given gets a result or an error
        name, unit, frames = "the input", "row", [from_python(source)]
    if request.lenient:
        frames = [frame.set_axis(_distinct(frame.columns, request.extras), axis=1) for frame in frames]
    headers = _headers(name, frames, drop_blank=isinstance(source, str | os.PathLike))
    frame = pd.concat([_under(headers, frame) for frame in frames])
    pa.default_memory_pool().release_unused()  # Arrow would keep its parsing buffers from NumPy
    return Table(name, frame, known=known, columns=columns, unit=unit, extras=request.extras)


def read_in_parts(
    source: FilePath, *, known: Collection[str], columns: Columns | None = None, usual: Collection[str] = ()
) -> Callable[[], Iterator[Table]]:
    """A function that goes through the rows that `read_table` would give, in bounded memory."""
    path, columns = Path(source).expanduser(), columns_among(known, columns)
    kind, request = find_format(path), replace(PART, known=[*known, *columns.values(), *usual])
    if not kind.streams or path.stat().st_size <= request.characters:
        whole = read_table(path, known=known, columns=columns, usual=usual)
        return lambda: iter([whole])
    headers = _headers(str(path), _frames(path, kind, request), drop_blank=True)
    return lambda: (
        Table(str(path), _under(headers, frame), known=known, columns=columns, unit=kind.unit)
        for frame in _frames(path, kind, request)
    )


def _distinct(headers: Iterable[str], extras: Extras) -> list[str]:
    """Headers with a number after each repetition. `extras` keeps them as they were typed."""
    headers = list(headers)
    taken, seen, names = set(headers), Counter[str](), []
    for header in headers:
        seen[header] += 1
        name = header if seen[header] == 1 else f"{header} ({seen[header]})"
        while name != header and name in taken:
            name += "'"
        extras.typed[name] = header
        names.append(name)
    return names


def columns_among(known: Collection[str], columns: Columns | None) -> Columns:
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
    return frame if list(frame.columns) == headers else frame[headers]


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
