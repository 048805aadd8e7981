"""`pretrain`: further masked-language-model training of an encoder on a user's documents."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..files import FOLDER as FOLDER_OUTPUT
from ..files import atomic_folder, check_output, read_text
from ..model.errors import InputError
from ..processes import is_writer
from .recipe import FOLDER, Recipe, load_recipe
from .running import check_settings, checkpoint_folder

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

SUFFIXES = (".txt", ".md")
MAX_BYTES = 2**29
SETTINGS = (
    *("encoder", "epochs", "seed", "batch_size", "learning_rate", "holdout", "precision", "max_length"),
    *("gradient_accumulation", "weight_decay", "warmup_steps", "freeze_embeddings", "encoder_dropout"),
)


def pretrain(
    documents: Paths, output: str | os.PathLike[str], *, overwrite: bool = False, **settings: object
) -> dict[str, float]:
    """Train an encoder further on a user's documents, and save it to serve `train` as its `encoder`.

    Args:
        documents: Text files, or folders of `.txt` and `.md` files.
        output: The folder to save the encoder in.
        overwrite: Replace an encoder that is already there.
        settings: Any of `SETTINGS`, such as `encoder` or `epochs`.

    Returns the masked-word loss on held-out passages, as `loss_before` and `loss_after`.

    >>> pretrain("lectures/", "my-encoder", encoder="distilbert/distilbert-base-uncased")
    """
    check_output(output, FOLDER_OUTPUT, inputs=[settings.get("encoder")], overwrite=overwrite)
    recipe = pretraining_recipe(settings)
    return pretrain_on(read_paragraphs(documents), recipe, output, overwrite)


def pretrain_on(
    paragraphs: list[str], recipe: Recipe, output: str | os.PathLike[str], overwrite: bool = False
) -> dict[str, float]:
    from ..pretrained.models import quiet
    from .masked_lm import fit_masked_lm

    with checkpoint_folder(output, recipe, paragraphs) as checkpoints:
        model, tokenizer, losses = fit_masked_lm(paragraphs, recipe, checkpoints)
        if is_writer():
            with atomic_folder(output, overwrite) as folder, quiet():
                model.save_pretrained(folder)
                tokenizer.save_pretrained(folder)
                (folder / "pretraining.json").write_text(json.dumps(losses, indent=2) + "\n")
    return losses


def pretraining_recipe(settings: Mapping[str, object]) -> Recipe:
    check_settings(settings, SETTINGS, "pre-training")
    return load_recipe("question", FOLDER / "pretraining.yaml", **settings)


def read_paragraphs(documents: Paths) -> list[str]:
    """Each distinct line of the documents, once: a repeat would leak into the held-out part."""
    files = []
    for given in [documents] if isinstance(documents, str | os.PathLike) else documents:
        path = Path(given).expanduser()
        found = (
            sorted(p for p in path.rglob("*") if p.suffix.lower() in SUFFIXES and p.is_file())
            if path.is_dir()
            else [path]
        )
        if not path.exists() or not found:
            raise InputError(
                f"{given} is neither a text file nor a folder with {' or '.join(SUFFIXES)} files"
            )
        files += found
    if sum(file.stat().st_size for file in files) > MAX_BYTES:
        raise InputError(f"the documents are over the limit of {MAX_BYTES // 2**20} MiB")
    lines = (line.strip() for file in files for line in read_text(file).splitlines())
    return list(dict.fromkeys(filter(None, lines)))
