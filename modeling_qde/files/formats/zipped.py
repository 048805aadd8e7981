"""A zip file that holds one CSV or TSV file, as Google Forms gives its answers."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ..archive import member_names, open_archive
from . import delimited
from .format import Format, Request


def recognises(path: Path) -> bool:
    with open_archive(path) as archive:
        return len(member_names(archive, ".csv", ".tsv")) == 1 and not member_names(archive, ".xml")


def read(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    with open_archive(path) as archive:
        yield from delimited.read(zipfile.Path(archive, member_names(archive, ".csv", ".tsv")[0]), request)


FORMAT = Format((".zip",), read, recognises, streams=True)
