"""`adapt`: a few items of a new L1 in, a saved adapter out."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from ..files import FOLDER, atomic_folder, check_output, read_items
from ..model.errors import InputError
from ..processes import is_writer
from .recipe import FOLDER as RECIPES
from .recipe import load_recipe
from .running import check_enough, check_settings, checkpoint_folder

if TYPE_CHECKING:
    from ..model.modeling_base import DifficultyModel

FEWEST_ITEMS = 20
SETTINGS = (
    *("epochs", "seed", "batch_size", "holdout", "precision", "lora_rank"),
    *("learning_rate", "head_learning_rate", "weight_decay"),
)


def adapt(
    items: object,
    output: str | os.PathLike[str],
    model: str | os.PathLike[str] | None = None,
    *,
    merge: bool = False,
    columns: Mapping[str, str] | None = None,
    overwrite: bool = False,
    **settings: object,
) -> "DifficultyModel":
    """Fit an adapter to labelled items of one L1, save it, and return the adapted model.

    Args:
        items: A file, dicts, a data frame or a dataset. The labels may be on any scale.
        output: The folder to save the adapter in.
        model: The base's folder or Hub id, or None for the packaged model. It is left unchanged.
        merge: Save a stand-alone model instead of an adapter.
        columns: The header of each column that has another name, as in `{"en_target_word": "Word"}`.
        overwrite: Replace what qde saved in `output` before.
        settings: Any of `SETTINGS`, in place of those in `recipes/adapter.yaml`.

    >>> adapt("french.csv", "adapter-fr").config.run.rmse_after
    """
    check_output(output, FOLDER, inputs=[items, model], overwrite=overwrite)
    if not isinstance(model, str | os.PathLike | None):
        raise InputError("an adapter refers to its base by name, so give the model's folder or Hub id")
    bank = read_items(items, labelled=True, columns=columns, task="vocabulary")
    if len(l1s := sorted({item.stratum for item in bank.items})) > 1:
        raise InputError(
            f"{bank.table.name} has the L1s {', '.join(l1s)}; an adapter serves one, so split the file"
        )
    check_enough(bank, FEWEST_ITEMS, "adapting")
    check_settings(settings, SETTINGS, "adapting")
    recipe = load_recipe("vocabulary", RECIPES / "adapter.yaml", **settings)
    if not recipe.lora_rank:
        raise InputError("an adapter's lora_rank must be 1 or more")

    from ..pretrained.adapters import merge_adapter, open_base, save_adapter
    from ..pretrained.models import quiet
    from ..processes.group import join_processes
    from .adaptation import fit_adapter

    join_processes()
    base, reference = open_base(model)
    with checkpoint_folder(output, recipe, bank.items, reference) as checkpoints:
        adapted = fit_adapter(base, bank, recipe, checkpoints)
        if not is_writer():
            return merge_adapter(adapted)
        with atomic_folder(output, overwrite) as folder, quiet():
            if not merge:
                save_adapter(adapted, folder, reference)
            merged = merge_adapter(adapted)
            if merge:
                merged.save_pretrained(folder)
    return merged
