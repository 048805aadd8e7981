"""What users call on either model: predicting, measuring, loading and saving.

What was measured belongs to the weights that earned it, and an adapter to its base. Both are guarded here.
"""

import json
import os
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase
from transformers.dynamic_module_utils import custom_object_save
from transformers.utils import cached_file

from .adapters import ADAPTER_FILE, active_adapters, adapter_names, read_note, write_note
from .configuration_qde import DifficultyConfig
from .errors import InputError
from .inference import Doubt, iter_predictions, measure_intervals
from .items import Item
from .modeling_network import DifficultyNetwork
from .processing_qde import HUB_OPTIONS, DifficultyProcessor
from .rows import as_rows
from .seen import has_seen

SAMPLED_WEIGHTS = 8  # of each tensor, to notice that it has changed


class DifficultyModel(DifficultyNetwork):
    def __init__(self, config: DifficultyConfig) -> None:
        super().__init__(config)
        self._processor: DifficultyProcessor | None = None
        self._measured_weights: dict[str, Tensor] = {}
        self._checked_adapters: set[str] = set()

    @property
    def processor(self) -> DifficultyProcessor:
        if self._processor is None:
            raise InputError("this model has no tokenizer; give it one with model.set_tokenizer(tokenizer)")
        return self._processor.with_config(self.settings)

    def set_tokenizer(
        self, tokenizer: PreTrainedTokenizerBase, reader_tokenizers: Sequence[PreTrainedTokenizerBase] = ()
    ) -> None:
        self._processor = self.processor_class(tokenizer, self.config, reader_tokenizers)

    @property
    def known_strata(self) -> list[str]:
        """The L1s or groups that the model was trained on, and those of its loaded adapters."""
        names = adapter_names(self)
        return sorted({*(self.config if names else self.settings).strata, *names})

    def iter_predict(self, items: object, **options: Any) -> Iterator[dict[str, Any]]:
        """`predict`, lazily and in bounded memory."""
        return iter_predictions(self, as_rows(items, self.config.item_type), **options)

    def predict(self, items: object, **options: object) -> list[dict[str, Any]]:
        """For each item: `prediction`, `lower`, `upper`, a `note` on any blank, `truncated` and `higher_is`.

        Args:
            items: A dict, several, a dict of columns, a dataset or a data frame.
            options: `level` (0.9), `precision` ("auto", "fp32" or "bf16") and `allow_unknown_l1`.

        >>> model.predict([{"question": "2 + 2?", "choices": ["3", "4"], "key": "B"}])[0]["prediction"]
        """
        return list(self.iter_predict(items, **options))

    def measure_intervals(self, items: object) -> None:
        """Give the model intervals again, after further training.

        Args:
            items: Labelled items, 20 or more, that played no part in any training and are like future ones.

        >>> model.measure_intervals(dataset["test"])
        """
        if active_adapters(self) or read_note(self.adaptation):
            raise InputError("an adapter is loaded", remedy="merge it first, and measure the merged model")
        self.check_weights()
        self.config.intervals = measure_intervals(self, list(as_rows(items, self.config.item_type)))

    def doubts(self, items: Sequence[Any], inputs: Mapping[str, Tensor]) -> Sequence[Doubt | None]:
        """Why an item is unlike those that were measured. `inputs` are the kernel head's, by block."""
        return [None] * len(items)

    def find_typical(self, items: Sequence[Any], inputs: Mapping[str, Tensor]) -> dict[str, Any]:
        """What `doubts` needs to know of the training items. It is kept as `config.typical`."""
        return {}

    def has_seen(self, items: Sequence[Item]) -> list[bool]:
        """Whether each checked item trained this model, chose its checkpoint or calibrated its intervals."""
        return has_seen(self.seen, self.config, items)

    def _sample_weights(self) -> dict[str, Tensor]:
        # peft renames the layers that it wraps.
        return {
            name.replace(".base_layer", "").replace(".original_module", ""): values[
                :: len(values) // SAMPLED_WEIGHTS + 1
            ]
            for name, weight in self.named_parameters()
            if not weight.is_meta and len(values := weight.detach().flatten())
        }

    def accept_weights(self) -> None:
        """Note that the weights, as they now are, earned the config's intervals and results."""
        self._measured_weights = {
            name: some.float().cpu().clone() for name, some in self._sample_weights().items()
        }

    def check_weights(self) -> None:
        """Drop the intervals and results if the weights have changed, by training, merging or by hand."""
        samples = self._sample_weights()
        if not (names := [name for name in self._measured_weights if name in samples]):
            return
        rounding = max(torch.finfo(dtype).eps for dtype in {samples[name].dtype for name in names})
        now, then = (
            torch.cat([found[name].cpu() for name in names]) for found in (samples, self._measured_weights)
        )
        if not torch.allclose(now.float(), then, rtol=rounding, atol=1e-7):
            self._forget_measurements()
            self.accept_weights()
            if not read_note(self.adaptation):  # else it was merged, and its note still names the base
                self.config.weights_id = secrets.token_hex(16)

    def _forget_measurements(self) -> None:
        self.config.intervals = None
        self.config.note(results={}, rmse_alone={})

    def before_training_step(self) -> None:
        if note := read_note(self.adaptation):
            write_note(
                self.adaptation, note | {"intervals": None, "beats_mean": None, "trained_further": True}
            )
        else:
            self._forget_measurements()

    @property
    def settings(self) -> Any:
        settings = super().settings
        if settings is not self.config and not self._fits_adapter(vars(settings).get("adapted_from")):
            raise self._wrong_base("the adapter")
        return settings

    def _fits_adapter(self, base_id: str | None) -> bool:
        if base_id is not None:
            return base_id == self.config.base_id
        # A format 1 adapter has no id among its tensors, so the base that it names is asked for its own.
        for name in getattr(self.adaptation, "active_adapters", ()):
            with suppress(OSError, ValueError, KeyError, TypeError):
                named = json.loads(
                    Path(self.peft_config[name].base_model_name_or_path, "config.json").read_bytes()
                )
                if name not in self._checked_adapters and named["seen_salt"] != self.config.base_id:
                    return False
        return self.config.trained_in_format == 1 and not self.config.weights_id

    def _wrong_base(self, adapter: str) -> InputError:
        return InputError(
            f"{adapter} was trained on another base than {self.name_or_path}, and does not fit it"
        )

    def check_adapter(self, adapter: str, **options: object) -> bool:
        """Refuse an adapter of other weights. Returns whether it could be checked, as a user's own cannot."""
        file = cached_file(
            adapter, ADAPTER_FILE, _raise_exceptions_for_missing_entries=False, **_hub_options(options)
        )
        self.check_weights()
        if file and json.loads(Path(file).read_bytes())["base_id"] != self.config.base_id:
            raise self._wrong_base(str(adapter))
        return bool(file)

    def load_adapter(self, peft_model_id: str | None = None, *args: object, **kwargs: Any) -> Any:
        checked = peft_model_id and self.check_adapter(peft_model_id, **kwargs.get("adapter_kwargs") or {})
        before = set(getattr(self, "peft_config", ()))
        loaded = super().load_adapter(peft_model_id, *args, **kwargs)
        self._checked_adapters |= set(self.peft_config) - before if checked else set()
        return loaded

    @classmethod
    def from_pretrained(cls, *args: Any, **kwargs: Any) -> Any:
        loaded = super().from_pretrained(*args, **kwargs)
        model, options = loaded[0] if isinstance(loaded, tuple) else loaded, _hub_options(kwargs)
        source = model.name_or_path
        if source and cached_file(
            source, "tokenizer_config.json", _raise_exceptions_for_missing_entries=False, **options
        ):
            model._processor = cls.processor_class.from_pretrained(source, model.config, **options)
        if (
            model.config.kernel_weight == 1
            and not model.config.network_corrects
            and not active_adapters(model)
        ):
            model.rely_on_kernel()  # format 1 left such a network random, with no way to learn
        model.accept_weights()
        return loaded

    @torch.no_grad()
    def rely_on_kernel(self) -> None:
        """Let the kernel head give the whole estimate, and the network a correction that starts at zero."""
        if all(weight == 1 for weight in self.config.reduced_kernel_weights.values()):
            self.config.kernel_weight, self.config.network_corrects = 1.0, True
            for weight in self.regressor.out.parameters():
                weight.zero_()

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        """Save the weights with all that loads them: config, tokenizer, processor, pipeline and code."""
        from .pipeline_qde import TextRegressionPipeline  # slow to import, and not needed to predict

        self.check_weights()
        os.makedirs(save_directory, exist_ok=True)  # noqa: PTH103
        self.config.custom_pipelines = {
            "text-regression": {"impl": "pipeline_qde.TextRegressionPipeline", "pt": ["AutoModel"]}
        }
        if kwargs.get("is_main_process", True):
            custom_object_save(TextRegressionPipeline, save_directory)
            if self._processor is not None:
                self._processor.save_pretrained(save_directory)
        super().save_pretrained(save_directory, *args, **kwargs)


def _hub_options(given: Mapping[str, object]) -> dict[str, object]:
    return {name: given[name] for name in HUB_OPTIONS if given.get(name) is not None}
