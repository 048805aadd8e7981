"""Items in, tensors out: the one path for training and prediction."""

import copy
import json
import os
import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import torch
from torch import Tensor
from transformers import AutoTokenizer, BatchFeature, PreTrainedTokenizerBase
from transformers.dynamic_module_utils import custom_object_save

from .configuration_qde import DifficultyConfig
from .covariates import Covariates
from .errors import InputError
from .input_sources import Example, InputSource
from .items import Item
from .rows import as_rows, is_one_item, read_rows
from .token_templates import Template

HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "revision", "subfolder", "token")
PART_LENGTH = 128  # tokens of a text that is read alone
COMMON_INPUTS = (
    "input_ids",
    "attention_mask",
    "labels",
    "token_type_ids",
    "strata",
    "form_ids",
    "offsets",
    "pos_ids",
    "trust",
)
COMMON_SOURCES: tuple[type[InputSource], ...] = (Covariates,)
SomeItem = TypeVar("SomeItem", bound=Item)
MASKS = {"input_ids": "attention_mask", "part_ids": "part_mask"}


class DifficultyProcessor:
    """Builds a model's inputs as its config describes them. Each task has its own kind: `model.processor`.

    >>> batch = model.processor([{"question": "2 + 2?", "choices": ["3", "4"], "key": "B"}])
    >>> model(**batch).logits
    """

    config_class: ClassVar[type[DifficultyConfig]]
    source_types: ClassVar[tuple[type[InputSource], ...]]  # in the order of their columns; add new ones last
    model_input_names: ClassVar[list[str]] = ["input_ids", "attention_mask"]

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        config: DifficultyConfig,
        reader_tokenizers: Sequence[PreTrainedTokenizerBase] = (),
    ) -> None:
        self.tokenizer, self.config = tokenizer, config
        self.template = Template(tokenizer)
        self.reader_templates = list(map(Template, reader_tokenizers))

    def with_config(self, config: DifficultyConfig) -> Self:
        other = copy.copy(self)
        other.config = config
        return other

    @classmethod
    def sources_of(cls, config: DifficultyConfig) -> list[InputSource]:
        sources = (
            kind(config)
            for kind in cls.source_types + COMMON_SOURCES
            if config.reads_text or not kind.reads_text
        )
        return [source for source in sources if source.blocks()]

    @classmethod
    def settings_for(cls, items: Sequence[Any], features: bool) -> dict[str, Any]:
        """What a new model's config takes from its training items."""
        raise NotImplementedError

    def tokens(self, items: Sequence[Any]) -> list[Example]:
        """What the network reads of each item, and whether it is `truncated`."""
        raise NotImplementedError

    def prepare(self, item: Any) -> Any:
        """The item in the words that this kind of model reads."""
        return item

    def as_read(self, item: SomeItem) -> SomeItem:
        """The prepared item, less the fields that the model was not trained to read."""
        if item.form not in self.config.forms:
            raise InputError(self.lacking(item), place=item.title)
        return self.prepare(item.reduced(self.config.forms[item.form]))

    def lacking(self, item: Item) -> str:
        needed = set(item.forms[item.form]) - set(item.forms[list(self.config.forms)[-1]])
        return f"this model needs {' and '.join(sorted(needed))}"

    def __call__(
        self,
        rows: Any,
        padding: bool | str | None = None,
        return_tensors: str | None = None,
        truncation: object = True,
    ) -> BatchFeature:
        """A model's inputs. It also serves as the function of `Dataset.map`, and as a `data_collator`.

        Args:
            rows: One item, several, a dict of columns, or rows that it has already mapped. Labels are
                read from the column that the model was trained on, or from `labels` or `label`.
            padding: By default on, except inside `Dataset.map`.
            return_tensors: "pt", the default for a padded batch, or "np".
            truncation: Accepted as tokenizers accept it; items are always cut to the config's `max_length`.
        """
        kind = self.config.item_type
        given = list(as_rows(rows, kind))
        if given and isinstance(given[0], Mapping) and "input_ids" in given[0]:
            examples = [self._mapped(row) for row in given]
        else:
            examples = self.encode(read_rows(given, kind, self.config.strata, self.config.covariate_names))
        for example, row in zip(examples, given, strict=True):
            example |= self._label(row)
        # `Dataset.map` passes mappings of its own, and stores a row at a time.
        mapping = type(rows).__module__.startswith("datasets.formatting")
        if padding not in (False, "do_not_pad") and (padding or return_tensors or not mapping):
            return BatchFeature(self.collate(examples), tensor_type=return_tensors or "pt")
        columns = {name: [example[name] for example in examples] for name in _shared_names(examples)}
        return BatchFeature(
            {name: column[0] for name, column in columns.items()} if is_one_item(rows, kind) else columns
        )

    def pad(self, rows: Sequence[Example], **options: object) -> BatchFeature:
        """For `DataCollatorWithPadding(model.processor)`."""
        return self(rows)

    @classmethod
    def input_names(cls) -> list[str]:
        """Every key that a batch can have."""
        of_sources = (
            name for kind in cls.source_types + COMMON_SOURCES for name in (kind.name, *kind.input_names)
        )
        return list(dict.fromkeys((*COMMON_INPUTS, *of_sources)))

    def _mapped(self, row: Example) -> Example:
        lists = {name: _as_lists(row[name]) for name in self.input_names() if name in row}
        is_batch_of_one = isinstance(lists["input_ids"][0], list)
        return {
            name: value[0] if is_batch_of_one else value for name, value in lists.items() if name != "labels"
        }

    def _label(self, row: object) -> Example:
        for name in (self.config.label_name, "labels", "label") if isinstance(row, Mapping) else ():
            if isinstance(row, Mapping) and (cell := row.get(name)) is not None:
                return {"labels": float(cell[0] if isinstance(cell, list) else cell)}
        return {}

    def encode(self, items: Sequence[Item]) -> list[Example]:
        """Unpadded inputs for each checked item, with its labels if it has them and a `truncated` flag."""
        config, read = self.config, list(map(self.as_read, items))
        examples = self.tokens(read)
        for example, item in zip(examples, read, strict=True) if config.prompt else ():
            filled = self.template.fill(config.prompt or "", item.prompt_fields, config.max_length)
            example["input_ids"], example["truncated"] = filled
        for source in self.sources_of(config):
            for example, inputs in zip(examples, source.encode(read, self), strict=True):
                example |= inputs | {"truncated": example["truncated"] or inputs.get("truncated", False)}
        strata, forms = {stratum: place for place, stratum in enumerate(config.strata)}, config.served_forms
        for example, item in zip(examples, read, strict=True):
            example |= {mask: _ones_like(example[name]) for name, mask in MASKS.items() if name in example}
            if config.kernel_points:
                example["strata"] = strata.get(item.stratum, -1)
                if len(forms) > 1:
                    example["form_ids"] = forms.index(config.forms[item.form])
            if config.scale_offsets:
                example["offsets"] = config.scale_offsets.get(item.scale or "", 0.0)
            if item.label is not None:
                # Text leaves about half of the labels' variance unexplained, to which their own error adds.
                example["labels"] = item.label
                example["trust"] = 1 / (1 + 2 * ((item.label_se or 0) / config.label_std) ** 2)
        return examples

    def collate(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        """Pad encoded examples into one batch."""
        return {
            name: _padded([example[name] for example in examples], self.template.pad if name in MASKS else 0)
            for name in _shared_names(examples)
        }

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: object) -> None:
        """Save the tokenizers and this code. The settings are in the model's config."""
        self.tokenizer.save_pretrained(save_directory)
        for number, template in enumerate(self.reader_templates):
            if template.tokenizer is not self.tokenizer:
                template.tokenizer.save_pretrained(Path(save_directory) / f"reader_{number}")
        custom_object_save(self, save_directory)
        module, name = type(self).__module__.rpartition(".")[2], type(self).__name__
        pointer = {"processor_class": name, "auto_map": {"AutoProcessor": f"{module}.{name}"}}
        (Path(save_directory) / "processor_config.json").write_text(json.dumps(pointer, indent=2) + "\n")

    @classmethod
    def from_pretrained(
        cls, name: str | os.PathLike[str], config: DifficultyConfig | None = None, **kwargs: Any
    ) -> Self:
        options = {key: kwargs[key] for key in HUB_OPTIONS if kwargs.get(key) is not None}
        config = config or cls.config_class.from_pretrained(name, **options)
        tokenizer = AutoTokenizer.from_pretrained(name, config=config.encoder_config, **options)
        others = []
        for number, (encoder, shared) in enumerate(config.reader_configs()):
            place = options | {"subfolder": posixpath.join(options.get("subfolder", ""), f"reader_{number}")}
            others.append(
                tokenizer if shared else AutoTokenizer.from_pretrained(name, config=encoder, **place)
            )
        return cls(tokenizer, config, others)

    @classmethod
    def register_for_auto_class(cls, auto_class: str = "") -> None:
        """`AutoProcessor` calls this; `save_pretrained` writes the code in any case."""


def _as_lists(value: Any) -> Any:
    return (
        list(map(_as_lists, value))
        if isinstance(value, list)
        else value.tolist()
        if hasattr(value, "tolist")
        else value
    )


def _shared_names(examples: Sequence[Example]) -> list[str]:
    return [name for name in examples[0] if name != "truncated" and all(name in e for e in examples)]


def _ones_like(ids: list[Any]) -> list[Any]:
    return list(map(_ones_like, ids)) if ids and isinstance(ids[0], list) else [1] * len(ids)


def _padded(values: list[Any], fill: int) -> Tensor:
    """Numbers, tensors, or lists of any depth and length, as one tensor."""
    if isinstance(values[0], Tensor):
        return torch.stack(values)
    if not isinstance(values[0], list):
        return torch.tensor(values)
    lengths = torch.tensor([len(row) for row in values])
    entries = _padded([entry for row in values for entry in row] or [fill], fill)[: lengths.sum()]
    padded = entries.new_full((len(values), int(lengths.max()), *entries.shape[1:]), fill)
    padded[torch.arange(padded.shape[1]) < lengths[:, None]] = entries
    return padded
