"""What the two models share: the encoder, pooling, the label's scale, prediction, loading and saving."""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel
from transformers import initialization as init
from transformers.dynamic_module_utils import custom_object_save
from transformers.utils import ModelOutput, cached_file

from .adapters import Adaptation, adapter_names, read_note
from .configuration_qde import DifficultyConfig
from .errors import InputError
from .heads import (
    FEATURE_SIZE,
    FeatureEncoder,
    KernelHead,
    Pooler,
    ScalarMix,
    Standardiser,
    layers_read,
    masked_mean,
)
from .inference import iter_predictions
from .processing_qde import HUB_OPTIONS, DifficultyProcessor, text_key


@dataclass
class DifficultyOutput(ModelOutput):
    """`logits`, of shape (batch, 1), are the predictions on the scale of the training labels."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    pos_logits: Tensor | None = None


def without_pooler(encoder: Any) -> Any:
    """Drop BERT's next-sentence layer, which nothing here reads."""
    if hasattr(encoder, "pooler"):
        encoder.pooler = None
    return encoder


def build_encoder(config: Any) -> Any:
    return without_pooler(AutoModel.from_config(config))


class DifficultyModel(PreTrainedModel):
    """An encoder with a regression head and, where the config asks for one, a kernel head."""

    base_model_prefix = "encoder"
    accepts_loss_kwargs = False  # the loss is a mean, which Trainer must divide when it accumulates
    supports_gradient_checkpointing = True
    _supports_sdpa = _supports_flash_attn = True
    _auto_class = "AutoModel"
    _keep_in_fp32_modules_strict: ClassVar[list[str]] = ["kernel_head", "adaptation"]

    def __init__(self, config: DifficultyConfig) -> None:
        super().__init__(config)
        self._processor: DifficultyProcessor | None = None
        self.encoder = build_encoder(config.encoder_config)
        self.pooler = Pooler(config)
        self.width = config.encoder_config.hidden_size
        self.head_inputs = self.width + (FEATURE_SIZE if config.features else 0)
        if config.features:
            self.feature_encoder = FeatureEncoder(config.feature_count, self.width)
        if config.kernel_points:
            self.kernel_head = KernelHead(sum(self.kernel_blocks()), config.kernel_points, len(config.strata))
        self.adaptation = Adaptation(config.kernel_points)
        self.register_buffer("seen", torch.zeros(config.seen_count, dtype=torch.int64))

    def _init_weights(self, module: nn.Module) -> None:
        # A tensor that a checkpoint lacks holds stale memory unless it is set here.
        if isinstance(module, nn.Linear):
            init.normal_(module.weight, std=0.02)
            if module.bias is not None:
                init.zeros_(module.bias)
            return
        ones = {nn.LayerNorm: "weight", ScalarMix: "gamma", Standardiser: "gain"}.get(type(module))
        for name, tensor in (*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)):
            (init.ones_ if name == ones else init.zeros_)(tensor)

    def kernel_blocks(self) -> list[int]:
        """The widths of the parts of `kernel_inputs`. The kernel gives each part one weight."""
        raise NotImplementedError

    def kernel_inputs(self, **batch: Any) -> Tensor:
        """What the kernel head reads, from the inputs of `forward`."""
        raise NotImplementedError

    def feature_values(self, features: Tensor | None = None, **batch: Any) -> Tensor | None:
        """The numbers that the network reads beside the tokens."""
        return features

    def read_tokens(
        self, input_ids: Tensor, attention_mask: Tensor, first_token: Tensor | None = None, **inputs: Any
    ) -> list[Tensor]:
        """The hidden states that pooling reads. `first_token` is added to the first token's embedding."""
        count = layers_read(self.config)
        inputs = {name: value for name, value in inputs.items() if value is not None}
        if first_token is None:
            inputs["input_ids"] = input_ids
        else:
            embeddings = self.encoder.get_input_embeddings()(input_ids)
            first = embeddings[:, :1] + first_token[:, None].to(embeddings.dtype)
            inputs["inputs_embeds"] = torch.cat([first, embeddings[:, 1:]], 1)
        output = self.encoder(attention_mask=attention_mask, output_hidden_states=count > 1, **inputs)
        layers = output.hidden_states[-count:] if count > 1 else [output.last_hidden_state]
        return [layer.to(self.head_dtype) for layer in layers]

    def read_item(
        self, input_ids: Tensor, attention_mask: Tensor, features: Tensor | None, **inputs: Any
    ) -> tuple[list[Tensor], list[Tensor]]:
        """The hidden states, and what the regressor reads beside their pooled vector."""
        if not self.config.features:
            return self.read_tokens(input_ids, attention_mask, **inputs), []
        if features is None:
            raise InputError("this model also reads features; build its inputs with model.processor(items)")
        with self.full_precision():
            vector, first_token = self.feature_encoder(features)
        return self.read_tokens(input_ids, attention_mask, first_token, **inputs), [vector]

    def embed(self, input_ids: Tensor, attention_mask: Tensor, **batch: Any) -> Tensor:
        """One vector for each item: the mean of its tokens in the encoder's last layer."""
        types = batch.get("token_type_ids")
        layers, _ = self.read_item(
            input_ids, attention_mask, self.feature_values(**batch), token_type_ids=types
        )
        return masked_mean(layers[-1], attention_mask)

    @property
    def head_dtype(self) -> torch.dtype:
        return next(self.regressor.parameters()).dtype

    def full_precision(self) -> torch.autocast:
        """Heads run outside autocast: a bf16 prediction would have two decimals at best."""
        return torch.autocast(self.device.type, enabled=False)

    @property
    def settings(self) -> Any:
        """The config, with whatever an active adapter replaces in it."""
        if not (note := read_note(self.adaptation)):
            return self.config
        adapted = copy.copy(self.config)
        vars(adapted).update(note)
        return adapted

    def blend(self, network: Tensor, kernel_inputs: Tensor, strata: Tensor | None) -> Tensor:
        settings = self.settings
        kernel = self.kernel_head(kernel_inputs, strata, None if settings is self.config else self.adaptation)
        return (1 - settings.kernel_weight) * network + settings.kernel_weight * kernel[:, None]

    def score(
        self, standardised: Tensor, labels: Tensor | None, offsets: Tensor | None = None
    ) -> DifficultyOutput:
        """Predictions on the labels' scale, with their mean squared error in standard units."""
        config = self.settings
        logits = standardised.float() * config.label_std + config.label_mean
        if offsets is not None:
            logits = logits + offsets[:, None]
        if labels is None:
            return DifficultyOutput(logits=logits)
        if self.training and config is self.config:  # what was measured belongs to weights about to change
            config.intervals = None
            config.record.pop("results", None)
        loss = ((logits - labels.view(-1, 1)) / config.label_std).square().mean()
        return DifficultyOutput(loss=loss, logits=logits)

    @property
    def processor(self) -> DifficultyProcessor:
        if self._processor is None:
            raise InputError("this model has no tokenizer; give it one with model.set_tokenizer(tokenizer)")
        processor = copy.copy(self._processor)
        processor.config = self.settings
        return processor

    @property
    def known_strata(self) -> list[str]:
        """The L1s or groups that the model was trained on, and those of its loaded adapters."""
        names = adapter_names(self)
        return sorted({*(self.config if names else self.settings).strata, *names})

    def set_tokenizer(self, tokenizer: Any, reader_tokenizers: Sequence[Any] = ()) -> None:
        self._processor = DifficultyProcessor(tokenizer, self.config, reader_tokenizers)

    def iter_predict(self, items: Iterable[Any], **options: Any) -> Iterator[dict[str, Any]]:
        """`predict`, lazily and in bounded memory."""
        return iter_predictions(self, items, **options)

    def predict(self, items: Any, **options: Any) -> list[dict[str, Any]]:
        """Estimate items given as dicts, a dataset or a data frame.

        The options are `level` (0.9), `precision` ("auto", "fp32" or "bf16") and `allow_unknown_l1`.

        >>> model.predict([{"question": "2 + 2?", "choices": ["3", "4"], "key": "B"}])[0]["prediction"]
        """
        if hasattr(items, "iloc"):
            items = items.to_dict("records")
        return list(self.iter_predict([items] if isinstance(items, Mapping) else items, **options))

    def fingerprints(self, items: Sequence[Any]) -> Tensor:
        """Salted hashes, by which a model knows the items that it has met without holding their text."""
        keys = [text_key(f"{self.config.seen_salt}\n{item.text.casefold()}") for item in items]
        return torch.tensor(keys, dtype=torch.int64)

    def has_seen(self, items: Sequence[Any]) -> list[bool]:
        """Whether each checked item trained this model, chose its checkpoint or calibrated its intervals."""
        return torch.isin(self.fingerprints(items), self.seen.cpu()).tolist()

    @classmethod
    def from_pretrained(cls, *args: Any, **kwargs: Any) -> Any:
        loaded = super().from_pretrained(*args, **kwargs)
        model = loaded[0] if isinstance(loaded, tuple) else loaded
        options = {name: kwargs[name] for name in HUB_OPTIONS if kwargs.get(name) is not None}
        source = model.name_or_path
        if source and cached_file(
            source, "tokenizer_config.json", _raise_exceptions_for_missing_entries=False, **options
        ):
            model._processor = DifficultyProcessor.from_pretrained(source, model.config, **options)
        return loaded

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        """Save the weights with all that loads them: config, tokenizer, processor, pipeline and code."""
        from .pipeline_qde import TextRegressionPipeline  # slow to import, and not needed to predict

        os.makedirs(save_directory, exist_ok=True)  # noqa: PTH103
        self.config.custom_pipelines = {
            "text-regression": {"impl": "pipeline_qde.TextRegressionPipeline", "pt": ["AutoModel"]}
        }
        if kwargs.get("is_main_process", True):
            custom_object_save(TextRegressionPipeline, save_directory)
            if self._processor is not None:
                self._processor.save_pretrained(save_directory)
        super().save_pretrained(save_directory, *args, **kwargs)
