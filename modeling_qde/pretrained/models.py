"""Saved models."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import transformers
from huggingface_hub.utils import are_progress_bars_disabled, enable_progress_bars
from safetensors import SafetensorError
from transformers import PreTrainedConfig
from transformers.utils import cached_file

from ..model.adapters import ADAPTER_FILE as ADAPTER_FILE
from ..model.configuration_qde import DifficultyConfig
from ..model.errors import InputError, option
from ..model.modeling_base import DifficultyModel
from ..model.modeling_question import BertForQDE
from ..model.modeling_vocabulary import MmBertForDifficultyWithPOS
from ..processes.group import best_device

MODELS = {kind.config_class.task: kind for kind in (MmBertForDifficultyWithPOS, BertForQDE)}
Name = str | os.PathLike[str]  # a folder or a Hub id


def read_config(name: Name) -> DifficultyConfig:
    """A saved model's config, as one of the installed classes: no code in its folder is run."""
    settings, _ = PreTrainedConfig.get_config_dict(name)
    for kind in MODELS.values():
        if kind.config_class.model_type == settings.get("model_type"):
            return kind.config_class.from_dict(settings)
    raise InputError(f"{name} is not a qde model", remedy=f"train one on it with {option('encoder', name)}")


@contextmanager
def quiet() -> Iterator[None]:
    """Hide transformers' loading bars and tables, but not the Hub's downloads. Callers check the weights."""
    log = transformers.logging
    verbosity, bars, downloads = (
        log.get_verbosity(),
        log.is_progress_bar_enabled(),
        not are_progress_bars_disabled(),
    )
    log.set_verbosity_error()
    with warnings.catch_warnings(action="ignore"):  # about a variable that the user has set
        log.disable_progress_bar()  # which hides the Hub's too
        if downloads:
            enable_progress_bars()
    try:
        yield
    finally:
        log.set_verbosity(verbosity)
        if bars and downloads:
            log.enable_progress_bar()


def load_model(model: Name | DifficultyModel | None = None, adapters: Sequence[Name] = ()) -> DifficultyModel:
    """Open a model with the installed classes. No code in its folder is run.

    Args:
        model: A folder or a Hub id, or None for the packaged model. An adapter is merged into its base,
            and a loaded model is passed on.
        adapters: Adapters of that model, which stay apart. Each serves the rows of its L1.

    >>> load_model().config.strata
    ['cn', 'de', 'es']
    """
    if model is None:
        from .packaged.assembly import default_model_path

        model = default_model_path(*adapters[:1])
    if isinstance(model, str | os.PathLike):
        model = _open(_name(model))
    for adapter in adapters:
        from .adapters import attach_adapter  # peft is slow to import

        model = attach_adapter(model, _name(adapter))
    return model


def _name(model: Name) -> str:
    return os.path.expanduser(model)  # noqa: PTH111 (a Hub id is not a path)


def is_adapter(model: Name) -> bool:
    try:
        return (
            cached_file(_name(model), "adapter_config.json", _raise_exceptions_for_missing_entries=False)
            is not None
        )
    except (OSError, ValueError):
        return False  # opening it as a model gives the reason


def _open(name: str) -> DifficultyModel:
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
