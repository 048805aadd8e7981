"""Saved models."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import transformers
from safetensors import SafetensorError
from transformers.utils import cached_file

from ..model.errors import InputError
from ..model.modeling_question import BertForQDE
from ..model.modeling_vocabulary import MmBertForDifficultyWithPOS
from ..model.processing_qde import read_config
from ..processes.group import best_device

ADAPTER_FILE = "qde_adapter.json"
MODELS: dict[str, Any] = {"vocabulary": MmBertForDifficultyWithPOS, "question": BertForQDE}


@contextmanager
def quiet() -> Iterator[None]:
    """Hide transformers' loading bars and tables. Callers check for missing weights themselves."""
    log = transformers.logging
    verbosity, bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    log.disable_progress_bar()
    try:
        yield
    finally:
        log.set_verbosity(verbosity)
        if bars:
            log.enable_progress_bar()


def load_model(model: Any = None, adapters: Sequence[str | os.PathLike[str]] = ()) -> Any:
    """The model in a folder or a Hub repository, or the default vocabulary model. A loaded one is passed on.

    An adapter named as `model` is merged into its base. Those in `adapters` stay apart, and each serves
    the rows of its own L1.

    >>> load_model().config.strata
    ['cn', 'de', 'es']
    """
    if model is None:
        from .packaged.assembly import default_model_path

        model = default_model_path()
    if isinstance(model, str | os.PathLike):
        model = _open(_name(model))
    for adapter in adapters:
        from .adapters import attach_adapter  # peft is slow to import

        attach_adapter(model, _name(adapter))
    return model


def _name(model: str | os.PathLike[str]) -> str:
    return os.path.expanduser(model)  # noqa: PTH111 (a Hub id is not a path)


def is_adapter(model: str | os.PathLike[str]) -> bool:
    try:
        return (
            cached_file(_name(model), ADAPTER_FILE, _raise_exceptions_for_missing_entries=False) is not None
        )
    except (OSError, ValueError):
        return False  # opening it as a model gives the reason


def _open(name: str) -> Any:
    if is_adapter(name):
        from .adapters import load_merged

        return load_merged(name)
    try:
        config = read_config(name)
        with quiet():
            loaded, report = MODELS[config.task].from_pretrained(
                name, config=config, use_safetensors=True, output_loading_info=True
            )
    except InputError:
        raise
    except (OSError, ValueError, SafetensorError) as error:
        if not Path(name).exists():
            raise InputError(
                f"{name} is neither a folder nor a Hub model that this machine can reach"
            ) from None
        raise InputError(f"{name} cannot be opened as a model: {error}") from None
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{name} is damaged: it lacks weights, such as {missing[0]}")
    return loaded.to(best_device())
