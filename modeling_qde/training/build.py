"""An untrained model for a recipe and a bank."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict, fields
from statistics import fmean

from ..files import Bank
from ..model.covariates import describe_covariate
from ..model.errors import InputError
from ..model.intervals import MIN_ITEMS
from ..model.items import Item
from ..model.modeling_base import DifficultyModel
from ..model.processing_qde import DifficultyProcessor
from ..pretrained import load_pretrained
from ..pretrained.encoders import Pretrained
from ..pretrained.models import MODELS
from ..pretrained.packaged.word_table import read_word_table
from ..processes.group import best_device
from .encoding import Memo
from .labels import label_scale
from .readers import rival_words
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


def build_model(
    recipe: Recipe, bank: Bank, items: Sequence[Item], memo: Memo | None = None
) -> DifficultyModel:
    """A model whose scale, strata and POS labels are those of `items`, the training part of `bank`."""
    kind = MODELS[bank.task].config_class
    processor: type[DifficultyProcessor] = MODELS[bank.task].processor_class
    strata = sorted({item.stratum for item in items})
    if len(strata) > MAX_STRATA:
        raise InputError(f"{bank.table.name} has {len(strata):,} L1s or groups; the limit is {MAX_STRATA:,}")
    pretrained = _pretrained(recipe, memo)
    choices = {f.name for f in fields(kind)} - {"readers"}
    settings = {
        name: value for name, value in asdict(recipe).items() if name in choices and value is not None
    }
    settings |= label_scale(bank, items) | processor.settings_for(items, recipe.features)
    settings |= {
        "strata": strata,
        "forms": choose_forms(items),
        "covariates": [describe_covariate(items, name) for name in recipe.covariates],
        "kernel_points": _kernel_points(recipe, len(items)),
    }
    if pretrained.tokenizer.sep_token_id is None:  # a decoder, whose last token alone has seen the whole item
        pooling = "mean" if recipe.token_pooling == "mean" else "last"
        settings |= {"prompt": recipe.prompt or kind.default_prompt, "token_pooling": pooling}
        pretrained.encoder.config.use_cache = False
    words, facts = read_word_table() if recipe.word_vectors and recipe.kernel_points else ({}, [])
    if words:
        settings["word_count"], settings["word_size"] = words["vectors"].shape
        settings |= {"word_facts": facts, "features": [n for n in settings["features"] if n not in facts]}
    if recipe.readers:
        settings["readers"] = pretrained.reader_settings()
    model = pretrained.assemble(
        kind(encoder_config=pretrained.encoder.config, seen_salt=secrets.token_hex(16), **settings)
    )
    if not recipe.epochs and not model.blocks:
        raise InputError("the kernel head would have nothing to read", remedy="set features=true")
    for number, name in enumerate(recipe.readers):
        known, key = {} if memo is None else memo, (recipe.encoder, name, recipe.rival_words)
        if key not in known:
            known[key] = rival_words(model.to(best_device()), number, recipe.precision)
        model.readers[number].load_state_dict(known[key], strict=False)
    if model.feature_count and not recipe.epochs:  # untrained, it would only add noise to the first token
        model.feature_encoder.to_token.weight.data.zero_()
    if words:
        model.words.load_state_dict(words)
    return model


def _kernel_points(recipe: Recipe, rows: int) -> int:
    """Public rows are themselves the points of an exact process."""
    is_exact = recipe.public_data and recipe.kernel_points
    return rows if is_exact else min(recipe.kernel_points, POINTS_PER_ROW * rows)


def _pretrained(recipe: Recipe, memo: Memo | None) -> Pretrained:
    if memo is None or recipe.epochs:
        return load_pretrained(asdict(recipe))
    if (key := (recipe.encoder, recipe.encoder_layers, *recipe.readers)) not in memo:
        memo[key] = load_pretrained(asdict(recipe))  # frozen, so every fold can use the same
    return memo[key]


def choose_forms(items: Sequence[Item]) -> dict[str, str]:
    """For each degree of completeness, the fullest one that it reaches and most of `items` reach too."""
    forms = list(items[0].forms)
    counts = {form: sum(item.has(form) for item in items) for form in forms}
    served = [form for form in forms if counts[form] >= min(len(items), max(len(items) / 2, MIN_ITEMS))]
    return {form: next(s for s in served if forms.index(s) >= place) for place, form in enumerate(forms)}
