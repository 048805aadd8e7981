"""Whether a saved model gives away the bank that trained it, as those of qde 0.3.0 can."""

import json
from pathlib import Path

from ..model.adapters import ADAPTER_FILE
from ..model.configuration_qde import BertForQDEConfig
from ..model.records import Run

PUBLIC_CORPORA = ("kvl", "naep")


def gives_away(folder: Path) -> str:
    """What the model or adapter in `folder` reveals of a bank that may be secret, or "" if nothing.

    Args:
        folder: A saved model or adapter. Only its settings are read.

    >>> gives_away(Path("model-of-0.3.0"))
    'the answer keys of its training questions'
    """
    is_adapter = (folder / ADAPTER_FILE).exists()
    file = folder / (ADAPTER_FILE if is_adapter else "config.json")
    saved = json.loads(file.read_bytes()) if file.exists() else {}
    if saved.get("trained_in_format", saved.get("format_version")) != 1:
        return ""
    # A merged model holds what each of its runs left. Only the runs of 0.3.0 lack the setting `public_data`.
    runs = Run.from_json(saved.get("record", {})).lineage[: 1 if is_adapter else None]
    old = [run for run in runs if run.train_rows and "public_data" not in run.settings]
    if all(run.dataset.name in PUBLIC_CORPORA for run in old):
        return ""
    if saved.get("model_type") != BertForQDEConfig.model_type:
        return "the target words of its training items"
    return "the answer keys of its training questions" if saved.get("kernel_points") else ""
