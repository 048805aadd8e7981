"""Items in, tensors out: the one path for training and prediction."""

import hashlib
import json
import os
import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import torch
from transformers import AutoConfig, AutoTokenizer, BatchFeature, PreTrainedConfig
from transformers.dynamic_module_utils import custom_object_save

from .configuration_qde import CONFIGS, DifficultyConfig
from .errors import InputError
from .heads import NO_LABEL
from .items import ITEM_TYPES, QuestionItem, VocabularyItem, read_rows
from .lexical_features import clue_of, lexical_features, without_asides
from .meaning_reader import PARTS
from .surface_features import surface_features

Tokens = list[int]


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

    def __init__(self, tokenizer: Any) -> None:
        if tokenizer.sep_token_id is None or tokenizer.pad_token_id is None:
            raise InputError(
                "the encoder must be BERT-like: its tokenizer lacks a separator or a padding token"
            )
        self.tokenizer = tokenizer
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


Example = dict[str, Any]

HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "revision", "subfolder", "token")
CUT_ORDER = ("L1_context", "L1_source_word", "en_target_clue", "en_target_word")
PART_LENGTH = 128
QUESTION, KEY, DISTRACTOR = 1, 2, 3  # roles of a question's parts; 0 is padding


def text_key(text: str) -> int:
    """A stable 64-bit hash."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def named_features(item: Any) -> dict[str, float]:
    """Every feature that there is for an item's task."""
    if item.task == "question":
        return surface_features(item)
    return lexical_features(item.en_target_word, item.L1, item.L1_source_word, item.L1_context)


def reader_texts(item: VocabularyItem) -> tuple[str, str, str]:
    """An item's `PARTS`, as a meaning reader gets them."""
    return without_asides(item.L1_source_word), item.L1_context, item.en_target_word.casefold()


class DifficultyProcessor:
    """Builds a model's inputs as its config describes them.

    >>> batch = model.processor([{"question": "2 + 2?", "choices": ["3", "4"], "key": "B"}])
    >>> model(**batch).logits
    """

    model_input_names: ClassVar[list[str]] = ["input_ids", "attention_mask"]

    def __init__(
        self, tokenizer: Any, config: DifficultyConfig, reader_tokenizers: Sequence[Any] = ()
    ) -> None:
        self.tokenizer, self.config = tokenizer, config
        self.template = Template(tokenizer)
        self.reader_templates = [Template(own) for own in reader_tokenizers]

    def __call__(self, rows: Any, return_tensors: str = "pt") -> BatchFeature:
        """A padded batch from one item or several. It is also a `data_collator` for rows with labels."""
        rows = [rows] if isinstance(rows, Mapping) else list(rows)
        examples = self.encode(read_rows(rows, ITEM_TYPES[self.config.task], self.config.strata))
        for example, row in zip(examples, rows, strict=True):
            if isinstance(row, Mapping) and row.get(self.config.label_name) is not None:
                example["labels"] = float(row[self.config.label_name])
        return BatchFeature(self.collate(examples), tensor_type=return_tensors)

    def encode(self, items: Sequence[Any]) -> list[Example]:
        """Unpadded inputs for each checked item, with its labels if it has them and a `truncated` flag."""
        config = self.config
        examples = (
            self._vocabulary(items) if config.task == "vocabulary" else list(map(self._question, items))
        )
        strata = {stratum: place for place, stratum in enumerate(config.strata)}
        for example, item in zip(examples, items, strict=True):
            if config.features:
                features = named_features(item)
                example["features"] = [float(features[name]) for name in config.features]
            if config.kernel_points:
                example["strata"] = strata.get(item.stratum, -1)
            if config.scale_offsets:
                example["offsets"] = config.scale_offsets.get(item.scale, 0.0)
            if item.label is not None:
                example["labels"] = item.label
        return examples

    def collate(self, examples: Sequence[Example]) -> dict[str, torch.Tensor]:
        """Pad encoded examples into one batch."""
        fill = self.tokenizer.pad_token_id
        batch = {}
        for name in examples[0]:
            if name == "truncated" or not all(name in example for example in examples):
                continue
            values = [example[name] for example in examples]
            if name == "part_ids":  # all items' parts, one after another
                values = [part for parts in values for part in parts]
            batch[name] = _padded(values, fill if name in ("input_ids", "part_ids") else 0)
            if name in ("input_ids", "part_ids"):
                mask = "attention_mask" if name == "input_ids" else "part_mask"
                batch[mask] = _padded([[1] * len(tokens) for tokens in values], 0)
        return batch

    def _vocabulary(self, items: Sequence[VocabularyItem]) -> list[Example]:
        config, template = self.config, self.template
        fields = config.input_fields
        columns = [template.tokenise([getattr(item, name) for item in items]) for name in fields]
        room = config.max_length - len(template.joined([[] for _ in fields]))
        pos_ids = {label: place for place, label in enumerate(config.pos_labels)}
        examples = []
        for item, *parts in zip(items, *columns, strict=True):
            truncated = shorten([[parts[fields.index(name)]] for name in CUT_ORDER if name in fields], room)
            example: Example = {"input_ids": template.joined(parts), "truncated": truncated}
            if config.predicts_pos:
                example["pos_labels"] = pos_ids.get(item.en_target_pos, NO_LABEL)
            if config.word_count or config.readers:
                example["word_keys"] = text_key(item.en_target_word.casefold())
            if config.readers:
                example |= {"clues": clue_of(item.en_target_word), "part_ids": []}
            examples.append(example)
        for own in self.reader_templates:
            room = PART_LENGTH - len(own.joined([[]]))
            texts = [text for item in items for text in reader_texts(item)]
            for number, tokens in enumerate(own.tokenise(texts)):
                example = examples[number // len(PARTS)]
                example["truncated"] |= len(tokens) > room
                example["part_ids"].append(own.joined([tokens[:room]]))
        return examples

    def _question(self, item: QuestionItem) -> Example:
        config, template = self.config, self.template
        context, question, *choices = template.tokenise([item.context, item.question, *item.choices])
        example: Example = {}
        if config.kernel_points:
            example["part_ids"] = [template.joined([part[:PART_LENGTH]]) for part in (question, *choices)]
            example["part_roles"] = [QUESTION] + [
                KEY if i in item.correct else DISTRACTOR for i in range(len(choices))
            ]
        shown = [choices[place] for place in item.shown_choices(config.encoding)]
        room = config.max_length - len(template.start + template.end + (template.between if shown else []))
        example["truncated"] = shorten([[context], [question, *shown]], room)
        example["input_ids"], types = template.pair(
            context + question, [t for choice in shown for t in choice]
        )
        if getattr(config.encoder_config, "type_vocab_size", 1) > 1:
            example["token_type_ids"] = types
        return example

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        """Save the tokenizer and this code. The settings are in the model's config."""
        self.tokenizer.save_pretrained(save_directory)
        for number, own in enumerate(self.reader_templates):
            if own.tokenizer is not self.tokenizer:
                own.tokenizer.save_pretrained(Path(save_directory) / f"reader_{number}")
        custom_object_save(self, save_directory)
        name = type(self).__name__
        pointer = {"processor_class": name, "auto_map": {"AutoProcessor": f"processing_qde.{name}"}}
        (Path(save_directory) / "processor_config.json").write_text(json.dumps(pointer, indent=2) + "\n")

    @classmethod
    def from_pretrained(
        cls, name: str | os.PathLike[str], config: Any = None, **kwargs: Any
    ) -> "DifficultyProcessor":
        options = {key: kwargs[key] for key in HUB_OPTIONS if kwargs.get(key) is not None}
        config = config or read_config(name, **options)
        tokenizer = AutoTokenizer.from_pretrained(name, config=config.encoder_config, **options)
        others = []
        for number, reader in enumerate(getattr(config, "readers", ())):
            place = options | {"subfolder": posixpath.join(options.get("subfolder", ""), f"reader_{number}")}
            own = AutoConfig.for_model(**reader["config"])
            others.append(
                tokenizer if reader["shared"] else AutoTokenizer.from_pretrained(name, config=own, **place)
            )
        return cls(tokenizer, config, others)

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """`AutoProcessor` calls this; `save_pretrained` writes the code in any case."""


def read_config(name: str | os.PathLike[str], **options: Any) -> DifficultyConfig:
    """A saved model's config, as one of the classes here: no code in its folder is run."""
    settings, _ = PreTrainedConfig.get_config_dict(name, **options)
    for kind in CONFIGS.values():
        if kind.model_type == settings.get("model_type"):
            return kind.from_dict(settings)
    raise InputError(f"{name} is not a qde model. To build one on an encoder, use `qde train --encoder`")


def _padded(values: list[Any], fill: int) -> torch.Tensor:
    if isinstance(values[0], torch.Tensor):
        return torch.stack(values)
    if isinstance(values[0], list):
        longest = max(map(len, values))
        values = [row + [fill] * (longest - len(row)) for row in values]
    return torch.tensor(values)
