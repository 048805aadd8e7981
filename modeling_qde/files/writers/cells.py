"""A frame's cells in the forms that files hold."""

import json
import math
from collections.abc import Mapping

import pandas as pd

from ...model.cells import cell_text


def plain(value: object) -> object:
    """A cell in Python's own types, with None for a missing one."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if isinstance(value, Mapping):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, float) and math.isinf(value):
        return str(value)  # neither JSON nor Excel has the number
    return None if pd.isna(value) else value


def to_json(value: object) -> str:
    return json.dumps(plain(value), ensure_ascii=False, default=str)


def flat_text(value: object) -> str:
    value = plain(value)
    return to_json(value) if isinstance(value, list | dict) else cell_text(value)
