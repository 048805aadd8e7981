"""Estimate how hard a test item is from its text.

>>> from modeling_qde import predict
>>> predict([{"en_target_word": "house", "L1": "es", "L1_source_word": "casa", "L1_context": "Mi casa."}])
"""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Each name is imported at first use, so that `qde --help` and calibration never wait for torch.
_EXPORTS = {
    "BertForQDE": "model.modeling_question",
    "BertForQDEConfig": "model.configuration_qde",
    "DifficultyProcessor": "model.processing_qde",
    "InputError": "model.errors",
    "MmBertForDifficultyWithPOS": "model.modeling_vocabulary",
    "MmBertForDifficultyWithPOSConfig": "model.configuration_qde",
    "adapt": "training.adapt",
    "calibrate": "psychometrics",
    "cross_validate": "evaluation.cross_validation",
    "default_model_path": "pretrained.packaged.assembly",
    "evaluate": "evaluation.workflow",
    "experiment": "experiments.workflow",
    "export_dataset": "hub.dataset_export",
    "load_model": "pretrained",
    "predict": "prediction",
    "pretrain": "training.pretrain",
    "push": "hub.publishing",
    "train": "training.workflow",
    "write_card": "hub.model_card",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_EXPORTS[name]}", __name__), name)
