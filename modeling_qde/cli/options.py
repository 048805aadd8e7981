"""Options that several sub-commands share."""

import argparse
from collections.abc import Sequence
from typing import Any


class _MapColumn(argparse.Action):
    def __call__(
        self, parser: Any, namespace: Any, values: str | Sequence[Any] | None, option: Any = None
    ) -> None:
        name, equals, header = str(values).partition("=")
        if not (name and equals and header):
            parser.error(f"--column takes NAME=HEADER, as in --column question=Stem, not {values!r}")
        namespace.columns = {**(namespace.columns or {}), name: header}


def add_columns(parser: argparse.ArgumentParser) -> None:
    """Add `--column NAME=HEADER`, collected in `args.columns`."""
    parser.add_argument(
        "--column",
        dest="columns",
        action=_MapColumn,
        metavar="NAME=HEADER",
        help="read the column NAME from the one that your file calls HEADER; may be repeated",
    )


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace what is already at the output path")
