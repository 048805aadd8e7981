"""The formats that are read, one module each. The first that recognises a file reads it."""

from pathlib import Path

from ...model.errors import InputError
from . import delimited, json_lines, parquet, workbook
from .format import Format

FORMATS = (delimited.FORMAT, json_lines.FORMAT, parquet.FORMAT, workbook.FORMAT)
SUFFIXES = tuple(dict.fromkeys(suffix for kind in FORMATS for suffix in kind.suffixes))


def find_format(path: Path) -> Format:
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a file" if path.is_dir() else f"{path}: no such file")
    for kind in FORMATS:
        if path.suffix.lower() in kind.suffixes and kind.recognises(path):
            return kind
    raise InputError(f"the name must end in one of {', '.join(SUFFIXES)}", place=str(path))
