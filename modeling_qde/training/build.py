"""An untrained model for a recipe and a bank."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, fields
from statistics import fmean, pstdev
from typing import Any

from ..files import Bank
from ..model.errors import InputError
from ..model.items import Item
from ..model.modeling_base import DifficultyModel
from ..pretrained import load_pretrained
from ..pretrained.models import MODELS
from ..pretrained.packaged.word_table import read_word_vectors
from ..processes.group import best_device
from .readers import fill_reader
from .recipe import Recipe

MAX_STRATA = 1000
POINTS_PER_ROW = 3  # more would cost time and add nothing
ENGLISH_WORDS = frozenset(
    ("the", "of", "and", "is", "which", "what", "that", "to", "for", "are", "how", "with")
)


def choose_encoder(recipe: Recipe, items: Sequence[Item]) -> str:
    """The recipe's English encoder if nearly all items are in English, and otherwise its general one."""
    if (
        recipe.english_encoder
        and fmean(not ENGLISH_WORDS.isdisjoint(i.text.casefold().split()) for i in items) > 0.9
    ):
        return recipe.english_encoder
    return recipe.encoder


def build_model(recipe: Recipe, bank: Bank, items: Sequence[Item]) -> DifficultyModel:
    """A model whose scale, strata and POS labels are those of `items`, the training part of `bank`."""
    kind, processor = MODELS[bank.task].config_class, MODELS[bank.task].processor_class
    choices = {f.name for f in fields(kind)} - {"features", "readers"}
    settings = {
        name: value for name, value in asdict(recipe).items() if name in choices and value is not None
    }
    settings |= {"label_name": bank.label_name, "higher_is": bank.higher_is, **label_scale(bank, items)}
    settings["strata"] = sorted({item.stratum for item in items})
    if len(settings["strata"]) > MAX_STRATA:
        raise InputError(
            f"{bank.table.name} has {len(settings['strata']):,} L1s or groups; the limit is {MAX_STRATA:,}"
        )
    settings["kernel_points"] = min(recipe.kernel_points, POINTS_PER_ROW * len(items))
    settings |= processor.settings_for(items, recipe.features)
    words = read_word_vectors() if recipe.word_vectors and recipe.kernel_points else None
    if words:
        settings["word_count"], settings["word_size"] = words["vectors"].shape
    pretrained = load_pretrained(asdict(recipe))
    if recipe.readers:
        settings["readers"] = pretrained.reader_settings()
    model = pretrained.assemble(
        kind(encoder_config=pretrained.encoder.config, seen_salt=secrets.token_hex(16), **settings)
    )
    for number in range(len(recipe.readers)):
        fill_reader(model.to(best_device()), number, recipe.precision)
    if model.feature_count and not recipe.epochs:  # untrained, it would only add noise to the first token
        model.feature_encoder.to_token.weight.data.zero_()
    if words:
        model.words.load_state_dict(words)
    return model


def label_scale(bank: Bank, items: Sequence[Item]) -> dict[str, Any]:
    """The labels' mean and spread. Blocks that were calibrated apart each keep an origin of their own."""
    mean = fmean(item.label for item in items)
    blocks = defaultdict(list)
    for item in items:
        blocks[item.scale].append(item.label - mean)
    offsets = {name: fmean(labels) for name, labels in blocks.items() if name} if len(blocks) > 1 else {}
    spread = pstdev(label - offsets.get(name, 0.0) for name, labels in blocks.items() for label in labels)
    if spread < 1e-9:
        raise InputError(f"{bank.table.name}: the labels do not vary, so there is nothing to learn")
    return {"label_mean": mean, "label_std": spread, "scale_offsets": offsets}
