"""Items in, tensors out: the one path for training and prediction."""

import hashlib
import json
import os
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import Tensor
from transformers import AutoTokenizer, BatchFeature, PreTrainedModel, PreTrainedTokenizerBase
from transformers.dynamic_module_utils import custom_object_save

from .acceleration import like_length_batches
from .configuration_qde import DifficultyConfig
from .errors import InputError
from .items import Item, read_rows

Tokens = list[int]
Example = dict[str, Any]
Batch = dict[str, Any]

HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "revision", "subfolder", "token")
PART_LENGTH = 128  # tokens of a text that is read alone
MASKS = {"input_ids": "attention_mask", "part_ids": "part_mask"}


def shorten(tiers: Sequence[Sequence[Tokens]], room: int) -> bool:
    """Cut token lists in place until together they fit in `room`, and say whether any was cut.

    A tier is emptied before the next loses anything. Within a tier, the longest lists are cut first.
    """
    excess = sum(len(tokens) for tier in tiers for tokens in tier) - room
    cut = excess > 0
    for tier in tiers:
        if excess <= 0:
            break
        held = sum(map(len, tier))
        left, excess = max(0, held - excess), excess - held
        for done, tokens in enumerate(sorted(tier, key=len)):
            del tokens[left // (len(tier) - done) :]
            left -= len(tokens)
    return cut


class Template:
    """Where a tokenizer puts its special tokens, so that texts can be tokenised and cut one by one."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        if tokenizer.sep_token_id is None or tokenizer.pad_token_id is None:
            raise InputError(
                "the encoder must be BERT-like: its tokenizer lacks a separator or a padding token"
            )
        self.tokenizer, self.pad = tokenizer, tokenizer.pad_token_id
        probe = tokenizer("a", "a", return_token_type_ids=True)
        ids, owners = probe["input_ids"], probe.sequence_ids()
        first, second = owners.index(0), owners.index(1)
        self.start: Tokens = ids[:first]
        self.between: Tokens = ids[first + owners.count(0) : second]
        self.end: Tokens = ids[second + owners.count(1) :]
        self.second_type: int = probe["token_type_ids"][second]

    def tokenise(self, texts: Sequence[str]) -> list[Tokens]:
        """Tokens of each text alone. A `[SEP]` that someone typed stays text."""
        if not texts:
            return []
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return self.tokenizer(list(texts), return_attention_mask=False, **options)["input_ids"]

    def joined(self, parts: Sequence[Tokens]) -> Tokens:
        """One sequence, with the separator token between its parts."""
        body = [token for part in parts for token in (self.tokenizer.sep_token_id, *part)][1:]
        return self.start + body + self.end

    def pair(self, first: Tokens, second: Tokens) -> tuple[Tokens, Tokens]:
        """A sentence pair and its token types; a single sentence when `second` is empty."""
        head = self.start + first + (self.between if second else self.end)
        tail = second + self.end if second else []
        return head + tail, [0] * len(head) + [self.second_type] * len(tail)


def text_key(text: str) -> int:
    """A stable 64-bit hash."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


@dataclass(frozen=True)
class Block:
    """Columns of a source that the kernel head weighs as one."""

    name: str
    width: int = 1
    kind: str = "number"
    needs: tuple[str, ...] = ()  # the item's optional fields that they are worked out from
    for_network: bool = False  # the network reads them too, and both get them standardised


class InputSource:
    """Numbers about an item, beside its tokens. A source with no blocks is not part of the model."""

    name: ClassVar[str]  # the key of its columns in an example or a batch
    input_names: ClassVar[tuple[str, ...]] = ()  # the keys that `compute` reads
    runs_encoder: ClassVar[bool] = False  # so it is worth a pass of its own, and one only for all epochs
    follows_network: ClassVar[bool] = False  # its columns change as the network is trained

    def __init__(self, config: DifficultyConfig) -> None:
        self.config = config

    def blocks(self) -> list[Block]:
        raise NotImplementedError

    def encode(self, items: Sequence[Any], processor: "DifficultyProcessor") -> list[Example]:
        """For each item, its columns under `name`, or else what `compute` needs under `input_names`."""
        raise NotImplementedError

    def compute(self, model: PreTrainedModel, batch: Batch) -> Tensor:
        """The columns, where they depend on the model's weights."""
        raise NotImplementedError

    def batches(self, examples: Sequence[Example], device: torch.device) -> list[list[int]]:
        """The places of the examples that `compute` reads fastest together."""
        return list(like_length_batches([len(example["input_ids"]) for example in examples], device))


class NamedFeatures(InputSource):
    """Numbers that follow from an item's text alone, of which `config.features` names those to read."""

    name = "features"

    @staticmethod
    def measure(item: Any) -> dict[str, float]:
        raise NotImplementedError

    def blocks(self) -> list[Block]:
        return [Block(name, for_network=True) for name in self.config.features]

    def encode(self, items: Sequence[Item], processor: "DifficultyProcessor") -> list[Example]:
        names = self.config.features
        return [{self.name: [float(found[name]) for name in names]} for found in map(self.measure, items)]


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

    @classmethod
    def sources_of(cls, config: DifficultyConfig) -> list[InputSource]:
        return [source for kind in cls.source_types if (source := kind(config)).blocks()]

    @classmethod
    def settings_for(cls, items: Sequence[Any], features: bool) -> dict[str, Any]:
        """What a new model's config takes from its training items."""
        raise NotImplementedError

    def tokens(self, items: Sequence[Any]) -> list[Example]:
        """What the network reads of each item, and whether it is `truncated`."""
        raise NotImplementedError

    def __call__(self, rows: object, return_tensors: str = "pt") -> BatchFeature:
        """A padded batch from one item or several. It is also a `data_collator` for rows with labels."""
        given: list[Any] = [rows] if isinstance(rows, Mapping) else list(rows)
        examples = self.encode(read_rows(given, self.config.item_type, self.config.strata))
        for example, row in zip(examples, given, strict=True):
            if isinstance(row, Mapping) and row.get(self.config.label_name) is not None:
                example["labels"] = float(row[self.config.label_name])
        return BatchFeature(self.collate(examples), tensor_type=return_tensors)

    def encode(self, items: Sequence[Item]) -> list[Example]:
        """Unpadded inputs for each checked item, with its labels if it has them and a `truncated` flag."""
        config, examples = self.config, self.tokens(items)
        for source in self.sources_of(config):
            for example, inputs in zip(examples, source.encode(items, self), strict=True):
                example |= inputs | {"truncated": example["truncated"] or inputs.get("truncated", False)}
        strata = {stratum: place for place, stratum in enumerate(config.strata)}
        for example, item in zip(examples, items, strict=True):
            example |= {mask: _ones_like(example[name]) for name, mask in MASKS.items() if name in example}
            if config.kernel_points:
                example["strata"] = strata.get(item.stratum, -1)
            if config.scale_offsets:
                example["offsets"] = config.scale_offsets.get(item.scale or "", 0.0)
            if item.label is not None:
                example["labels"] = item.label
        return examples

    def collate(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        """Pad encoded examples into one batch."""
        names = [name for name in examples[0] if name != "truncated" and all(name in e for e in examples)]
        return {
            name: _padded([example[name] for example in examples], self.template.pad if name in MASKS else 0)
            for name in names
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
