"""The forward pass of both models: the encoder, pooling, the kernel heads and the label's scale."""

import copy
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedConfig, PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput

from .acceleration import full_precision, masked_mean
from .adapters import Adaptation, read_note
from .configuration_qde import DifficultyConfig
from .errors import InputError
from .heads import FEATURE_SIZE, FeatureEncoder, Pooler, ScalarMix, Standardiser, layers_read
from .input_sources import Batch, Block, InputSource
from .intervals import MARGIN
from .kernel import KernelHead, build_head
from .processing_qde import DifficultyProcessor


@dataclass
class DifficultyOutput(ModelOutput):
    """`logits`, of shape (batch, 1), are the predictions on the scale of the training labels."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    pos_logits: Tensor | None = None
    hidden_states: tuple[Tensor, ...] | None = None


def without_pooler(encoder: PreTrainedModel) -> PreTrainedModel:
    """Drop BERT's next-sentence layer, which nothing here reads."""
    if hasattr(encoder, "pooler"):
        encoder.pooler = None
    return encoder


def build_encoder(config: PreTrainedConfig) -> PreTrainedModel:
    return without_pooler(AutoModel.from_config(config))


def _for_network(blocks: Sequence[Block]) -> Tensor:
    return _columns(blocks, {block for block in blocks if block.for_network})


def _columns(blocks: Sequence[Block], chosen: set[Block]) -> Tensor:
    widths = torch.tensor([block.width for block in blocks])
    return torch.tensor([block in chosen for block in blocks]).repeat_interleave(widths)


class DifficultyNetwork(PreTrainedModel):
    """An encoder with a regression head and, where the config asks for one, a kernel head."""

    processor_class: ClassVar[type[DifficultyProcessor]]
    base_model_prefix = "encoder"
    accepts_loss_kwargs = False  # the loss is a mean, which Trainer must divide when it accumulates
    supports_gradient_checkpointing = True
    _supports_sdpa = _supports_flash_attn = True
    _auto_class = "AutoModel"
    _keep_in_fp32_modules_strict: ClassVar[list[str]] = ["kernel_head", "kernel_heads", "adaptation"]

    def __init_subclass__(cls, **kwargs: object) -> None:
        # `Trainer` drops each column that `forward` does not name, so the sources' inputs are named there.
        super().__init_subclass__(**kwargs)
        if "processor_class" in vars(cls):
            signature = inspect.signature(cls.forward)
            *named, rest = signature.parameters.values()
            new = [name for name in cls.processor_class.input_names() if name not in signature.parameters]
            named += [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in new]
            vars(cls.forward)["__signature__"] = signature.replace(parameters=[*named, rest])

    def __init__(self, config: DifficultyConfig) -> None:
        super().__init__(config)
        self.encoder = build_encoder(config.encoder_config)
        self.pooler = Pooler(config)
        self.width = config.encoder_config.hidden_size
        self.sources = self.processor_class.sources_of(config)
        self.blocks: list[Block] = [block for source in self.sources for block in source.blocks()]
        self.feature_count = sum(block.width for block in self.blocks if block.for_network)
        self.head_inputs = self.width + (FEATURE_SIZE if self.feature_count else 0)
        if self.feature_count:
            self.feature_encoder = FeatureEncoder(self.feature_count, self.width)
        self.build_heads()
        self.adaptation = Adaptation({form: head.coefficients.shape[1] for form, head in self.heads.items()})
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

    def build_heads(self) -> None:
        """A new kernel head for each served form."""
        if self.config.kernel_points:
            heads = {form: build_head(self.config, self.blocks_of(form)) for form in self.config.served_forms}
            self.kernel_head = heads.pop(self.config.served_forms[0])
            self.kernel_heads = nn.ModuleDict(heads)

    @property
    def heads(self) -> dict[str, KernelHead]:
        if not self.config.kernel_points:
            return {}
        return {
            self.config.served_forms[0]: self.kernel_head,
            **cast(dict[str, KernelHead], self.kernel_heads),
        }

    def blocks_of(self, form: str) -> list[Block]:
        """The blocks that an item of that form has."""
        return [b for b in self.blocks if set(b.needs).isdisjoint(self.config.item_type.forms[form])]

    def columns_of(self, form: str) -> Tensor:
        """Which of the `kernel_inputs` that form's head reads."""
        return _columns(self.blocks, set(self.blocks_of(form)))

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
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        added: Tensor | None = None,
        all_layers: bool = False,
        **inputs: Tensor,
    ) -> list[Tensor]:
        """The hidden states that pooling reads, or all of them.

        `added` joins the embedding of the token that sums up the item: an encoder's first, a decoder's last.
        """
        count = layers_read(self.config)
        if added is None:
            inputs["input_ids"] = input_ids
        else:
            embeddings = self.encoder.get_input_embeddings()(input_ids)
            places = (attention_mask.sum(1) - 1) * bool(self.config.prompt)
            rows = torch.arange(len(places), device=places.device)
            inputs["inputs_embeds"] = embeddings.index_put(
                (rows, places), embeddings[rows, places] + added.to(embeddings.dtype)
            )
        several = all_layers or count > 1
        output = self.encoder(attention_mask=attention_mask, output_hidden_states=several, **inputs)
        layers = (
            output.hidden_states[0 if all_layers else -count :] if several else [output.last_hidden_state]
        )
        return [layer.to(self.regressor.out.weight.dtype) for layer in layers]

    def read_item(self, batch: Batch) -> tuple[list[Tensor], list[Tensor]]:
        """The hidden states, and what the regressor reads beside their pooled vector. `batch` keeps them."""
        if "states" not in batch:
            extras, added = [], None
            if self.feature_count:
                features = self.feature_values(batch)
                with full_precision(features):
                    *extras, added = self.feature_encoder(features)
            tokens = {n: batch[n] for n in ("input_ids", "attention_mask", "token_type_ids") if n in batch}
            batch["layers"] = self.read_tokens(
                added=added, all_layers=batch.get("all_layers", False), **tokens
            )
            batch["states"] = batch["layers"][-layers_read(self.config) :], extras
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
        vars(adapted).update({"network_corrects": False} | note)
        return adapted

    @property
    def network_is_idle(self) -> bool:
        """Whether the network adds nothing to the kernel head, so that a prediction need not run it."""
        config, out = self.settings, self.regressor.out
        if config.network_corrects:
            return type(out) is nn.Linear and not out.weight.any() and not out.bias.any()
        return all(config.kernel_weight_of(form) == 1 for form in config.served_forms)

    def estimate(self, batch: Batch, run_network: bool = True) -> tuple[Tensor, Tensor | None]:
        """Estimates on the scale of `to_logit`, and POS logits. `batch` keeps the `kernel_inputs`."""
        config, mask = self.settings, batch["attention_mask"]
        estimate, pos_logits = (
            self.run_network(batch) if run_network else (mask.new_zeros(len(mask), 1), None)
        )
        estimate = estimate.float().clone()
        for number, (form, head) in enumerate(self.heads.items()):
            rows = (batch.get("form_ids", torch.zeros_like(batch["strata"])) == number).nonzero()[:, 0]
            if (weight := config.kernel_weight_of(form)) and len(rows):
                if "kernel_inputs" not in batch:
                    batch["kernel_inputs"] = self.kernel_inputs(batch)
                inputs = batch["kernel_inputs"][rows][:, self.columns_of(form)]
                with full_precision(mask):
                    kernel = head(
                        inputs,
                        batch["strata"][rows],
                        None if config is self.config else self.adaptation.of(form),
                    )
                estimate[rows] = (1 if config.network_corrects else 1 - weight) * estimate[
                    rows
                ] + weight * kernel[:, None]
        estimate = estimate * config.label_std + config.label_mean
        return (estimate + batch["offsets"][:, None] if "offsets" in batch else estimate), pos_logits

    def before_training_step(self) -> None:
        """Called when a loss is about to change the weights."""

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        output_hidden_states: bool | None = None,
        **inputs: Tensor | None,
    ) -> DifficultyOutput:
        """Estimates for a batch from `processor`. With `labels`, also the loss, in standard units."""
        config, batch = (
            self.settings,
            dict[str, Any]({n: value for n, value in inputs.items() if value is not None}),
        )
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        all_layers = config.output_hidden_states if output_hidden_states is None else output_hidden_states
        batch |= {"input_ids": input_ids, "attention_mask": mask, "all_layers": all_layers}
        logits, pos_logits = self.estimate(batch)
        loss, limit = None, config.label_limit
        if labels is not None:
            if self.training:
                self.before_training_step()
            targets = torch.logit((labels / limit + MARGIN) / (1 + 2 * MARGIN)) if limit else labels
            squares = ((logits[:, 0] - targets.view(-1)) / config.label_std).square()
            loss = self.total_loss((squares * batch.get("trust", 1)).mean(), pos_logits, batch)
        if limit:
            logits = limit * (logits.sigmoid() * (1 + 2 * MARGIN) - MARGIN).clamp(0, 1)
        return DifficultyOutput(loss, logits, pos_logits, tuple(batch["layers"]) if all_layers else None)
