"""What the two models share: the encoder, pooling, the label's scale, prediction, loading and saving."""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase
from transformers import initialization as init
from transformers.dynamic_module_utils import custom_object_save
from transformers.utils import ModelOutput, cached_file

from .acceleration import full_precision, masked_mean
from .adapters import Adaptation, adapter_names, read_note
from .configuration_qde import DifficultyConfig
from .errors import InputError
from .heads import (
    FEATURE_SIZE,
    FeatureEncoder,
    Pooler,
    ScalarMix,
    Standardiser,
    layers_read,
)
from .inference import iter_predictions
from .items import Item
from .kernel import KernelHead
from .processing_qde import HUB_OPTIONS, Batch, Block, DifficultyProcessor, InputSource, text_key


@dataclass
class DifficultyOutput(ModelOutput):
    """`logits`, of shape (batch, 1), are the predictions on the scale of the training labels."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    pos_logits: Tensor | None = None


def without_pooler(encoder: PreTrainedModel) -> PreTrainedModel:
    """Drop BERT's next-sentence layer, which nothing here reads."""
    if hasattr(encoder, "pooler"):
        encoder.pooler = None
    return encoder


def build_encoder(config: PreTrainedConfig) -> PreTrainedModel:
    return without_pooler(AutoModel.from_config(config))


def _for_network(blocks: Sequence[Block]) -> Tensor:
    return torch.tensor([block.for_network for block in blocks for _ in range(block.width)])


class DifficultyModel(PreTrainedModel):
    """An encoder with a regression head and, where the config asks for one, a kernel head."""

    processor_class: ClassVar[type[DifficultyProcessor]]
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
        self.sources = self.processor_class.sources_of(config)
        self.blocks: list[Block] = [block for source in self.sources for block in source.blocks()]
        self.feature_count = sum(block.width for block in self.blocks if block.for_network)
        self.head_inputs = self.width + (FEATURE_SIZE if self.feature_count else 0)
        if self.feature_count:
            self.feature_encoder = FeatureEncoder(self.feature_count, self.width)
        if config.kernel_points:
            size = sum(block.width for block in self.blocks)
            self.kernel_head = KernelHead(size, config.kernel_points, len(config.strata))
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

    @property
    def encoders(self) -> list[PreTrainedModel]:
        return [self.encoder]

    def columns(self, source: InputSource, batch: Batch) -> Tensor:
        """A source's columns, which `batch` keeps once they are worked out."""
        if source.name not in batch:
            if not source.input_names or not batch.keys() >= set(source.input_names):
                raise InputError(
                    f"this model also reads {source.name}; build its inputs with model.processor"
                )
            batch[source.name] = source.compute(self, batch)
        return batch[source.name].float()

    def feature_values(self, batch: Batch) -> Tensor:
        """The columns that the network reads beside the tokens."""
        wanted = [(source, _for_network(source.blocks())) for source in self.sources]
        return torch.cat([self.columns(source, batch)[:, read] for source, read in wanted if read.any()], 1)

    def kernel_inputs(self, batch: Batch) -> Tensor:
        """The columns of all `blocks`."""
        inputs = torch.cat([self.columns(source, batch) for source in self.sources], 1)
        if self.feature_count:
            shared = _for_network(self.blocks)
            inputs[:, shared] = self.feature_encoder.standardise(inputs[:, shared]).float()
        return inputs

    def read_tokens(
        self, input_ids: Tensor, attention_mask: Tensor, first_token: Tensor | None = None, **inputs: Tensor
    ) -> list[Tensor]:
        """The hidden states that pooling reads. `first_token` is added to the first token's embedding."""
        count = layers_read(self.config)
        if first_token is None:
            inputs["input_ids"] = input_ids
        else:
            embeddings = self.encoder.get_input_embeddings()(input_ids)
            first = embeddings[:, :1] + first_token[:, None].to(embeddings.dtype)
            inputs["inputs_embeds"] = torch.cat([first, embeddings[:, 1:]], 1)
        output = self.encoder(attention_mask=attention_mask, output_hidden_states=count > 1, **inputs)
        layers = output.hidden_states[-count:] if count > 1 else [output.last_hidden_state]
        return [layer.to(self.regressor.out.weight.dtype) for layer in layers]

    def read_item(self, batch: Batch) -> tuple[list[Tensor], list[Tensor]]:
        """The hidden states, and what the regressor reads beside their pooled vector. `batch` keeps them."""
        if "states" not in batch:
            extras, first_token = [], None
            if self.feature_count:
                features = self.feature_values(batch)
                with full_precision(features):
                    *extras, first_token = self.feature_encoder(features)
            names = ("input_ids", "attention_mask", "token_type_ids")
            tokens = {name: batch[name] for name in names if name in batch}
            batch["states"] = self.read_tokens(first_token=first_token, **tokens), extras
        return batch["states"]

    def embed(self, batch: Batch) -> Tensor:
        """One vector for each item: the mean of its tokens in the encoder's last layer."""
        return masked_mean(self.read_item(batch)[0][-1], batch["attention_mask"])

    def run_network(self, batch: Batch) -> tuple[Tensor, Tensor | None]:
        """The network's estimates in standard units, and its POS logits if it has that task."""
        (layers, extras), mask = self.read_item(batch), batch["attention_mask"]
        with full_precision(mask):
            return self.regressor(torch.cat([self.pooler(layers, mask), *extras], 1)), None

    def total_loss(self, squared_error: Tensor, pos_logits: Tensor | None, batch: Batch) -> Tensor:
        return squared_error

    @property
    def settings(self) -> Any:
        """The config, with whatever an active adapter replaces in it."""
        if not (note := read_note(self.adaptation)):
            return self.config
        adapted = copy.copy(self.config)
        vars(adapted).update(note)
        return adapted

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        **inputs: Tensor | None,
    ) -> DifficultyOutput:
        """Estimates for a batch from `processor`. With `labels`, also the loss, in standard units."""
        batch: Batch = {name: value for name, value in inputs.items() if value is not None}
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        batch |= {"input_ids": input_ids, "attention_mask": mask}
        config, (estimate, pos_logits) = self.settings, self.run_network(batch)
        if config.kernel_weight:
            columns, weights = self.kernel_inputs(batch), None if config is self.config else self.adaptation
            with full_precision(mask):
                kernel = self.kernel_head(columns, batch["strata"], weights)
            estimate = (1 - config.kernel_weight) * estimate + config.kernel_weight * kernel[:, None]
        logits = estimate.float() * config.label_std + config.label_mean
        if "offsets" in batch:
            logits = logits + batch["offsets"][:, None]
        if labels is None:
            return DifficultyOutput(logits=logits, pos_logits=pos_logits)
        if self.training and config is self.config:  # what was measured belongs to weights about to change
            config.intervals = None
            config.note(results={})
        squared_error = ((logits - labels.view(-1, 1)) / config.label_std).square().mean()
        return DifficultyOutput(self.total_loss(squared_error, pos_logits, batch), logits, pos_logits)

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

    def set_tokenizer(
        self, tokenizer: PreTrainedTokenizerBase, reader_tokenizers: Sequence[PreTrainedTokenizerBase] = ()
    ) -> None:
        self._processor = self.processor_class(tokenizer, self.config, reader_tokenizers)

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

    def fingerprints(self, items: Sequence[Item]) -> Tensor:
        """Salted hashes, by which a model knows the items that it has met without holding their text."""
        keys = [text_key(f"{self.config.seen_salt}\n{item.text.casefold()}") for item in items]
        return torch.tensor(keys, dtype=torch.int64)

    def has_seen(self, items: Sequence[Item]) -> list[bool]:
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
            model._processor = cls.processor_class.from_pretrained(source, model.config, **options)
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
