"""The formats that are read, one module each. The first that recognises a file reads it."""

from pathlib import Path

from ...model.errors import InputError
from . import (
    aiken,
    delimited,
    gift,
    json_array,
    json_lines,
    moodle,
    other_workbooks,
    parquet,
    qti,
    spss,
    workbook,
    zipped,
)
from .format import Format

FORMATS = (
    gift.FORMAT,
    aiken.FORMAT,
    gift.TEXT_FORMAT,
    delimited.FORMAT,
    workbook.FORMAT,
    other_workbooks.FORMAT,
    json_array.FORMAT,
    json_lines.FORMAT,
    parquet.FORMAT,
    spss.FORMAT,
    moodle.FORMAT,
    zipped.FORMAT,
    qti.FORMAT,
)
SUFFIXES = tuple(sorted({suffix for kind in FORMATS for suffix in kind.suffixes}))


def find_format(path: Path) -> Format:
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a file" if path.is_dir() else f"{path}: no such file")
    for kind in FORMATS:
        if path.suffix.lower() in kind.suffixes and (not kind.recognises or kind.recognises(path)):
            return kind
    raise InputError(f"the name must end in one of {', '.join(SUFFIXES)}", place=str(path))
