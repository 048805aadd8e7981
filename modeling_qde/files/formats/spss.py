"""SPSS data files. Cells hold the codes, and those that are declared missing are blank."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ...model.cells import cell_text
from ..archive import unreadable
from ..sheets import check_size
from .format import Format, Request


def read(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    import pyreadstat

    try:
        _, facts = pyreadstat.read_sav(str(path), metadataonly=True)
        check_size(path, (facts.number_rows or 0) * len(facts.column_names))
        frame, facts = pyreadstat.read_sav(str(path))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise unreadable(path, "SPSS file", error) from None
    for header, labels in facts.variable_value_labels.items():
        request.extras.value_labels[header] = {cell_text(code): label for code, label in labels.items()}
    request.extras.column_labels |= {
        name: text for name, text in facts.column_names_to_labels.items() if text
    }
    yield frame.set_axis(range(1, len(frame) + 1))


FORMAT = Format((".sav", ".zsav"), read, unit="case")
