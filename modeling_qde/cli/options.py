"""Options that several sub-commands share."""

import argparse
import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from ..model.records import ENCODINGS, LAYER_POOLINGS, PRECISIONS, TOKEN_POOLINGS


def as_flag(name: str, value: object) -> str:
    """A Python parameter as its flag, for errors and notes."""
    flag = "--" + {"columns": "column", "adapters": "adapter", "licence": "license"}.get(name, name).replace(
        "_", "-"
    )
    if value is None or value is True:
        return flag
    if isinstance(value, Mapping):
        return " ".join(f"{flag} {_typed(f'{key}={entry}')}" for key, entry in value.items())
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return flag + ("=" if text.startswith("-") else " ") + _typed(text)


def _typed(text: str) -> str:
    return text if re.fullmatch(r"[\w=,./:-]+", text) else f'"{text}"'


class _MapColumn(argparse.Action):
    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option: str | None = None,
    ) -> None:
        name, equals, header = str(values).partition("=")
        if not (name and equals):
            parser.error(f"--column takes NAME=HEADER, as in --column question=Stem, not {values!r}")
        namespace.columns = {**(namespace.columns or {}), name: header}


def add_columns(parser: argparse.ArgumentParser) -> None:
    """Add `--column NAME=HEADER`, collected in `args.columns`."""
    parser.add_argument(
        "--column",
        dest="columns",
        action=_MapColumn,
        metavar="NAME=HEADER",
        help="read the column NAME from the one that your file calls HEADER; may be repeated",
    )


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace what is already at the output path")


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a model's folder or Hub id (default: the packaged vocabulary model)")


def add_precision(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--precision",
        choices=PRECISIONS,
        help="auto, the default, is bf16 where the hardware has it",
    )


def names(text: str) -> list[str]:
    """The entries of a flag's `A,B`."""
    return [name.strip() for name in text.split(",") if name.strip()]


def add_label(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--label", metavar="COLUMN", help="the column to learn, if not the usual one")
    parser.add_argument(
        "--higher-is", choices=("harder", "easier"), help="for a label whose name does not say"
    )


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"it takes NAME=VALUE, as in --set lora_rank=16, not {text!r}")
    try:
        return name.strip().replace("-", "_"), yaml.safe_load(value)
    except yaml.YAMLError:
        raise argparse.ArgumentTypeError(f"the value in {text!r} is not valid YAML") from None


# The recipe settings that have a flag of their own.
_FLAGS: dict[str, dict[str, Any]] = {
    "encoder": {"help": "a Hub id or a folder"},
    "covariates": {"type": names, "metavar": "A,B", "help": "columns to learn from beside the text"},
    "epochs": {"type": float},
    "seed": {"type": int},
    "batch_size": {"type": int},
    "learning_rate": {"type": float},
    "layer_pooling": {"choices": LAYER_POOLINGS},
    "token_pooling": {"choices": TOKEN_POOLINGS},
    "encoding": {"choices": ENCODINGS, "help": "which choices of a question are read"},
    "holdout": {
        "type": float,
        "help": "the share of training items that picks the epoch and calibrates intervals",
    },
}


def add_settings(parser: argparse._ActionsContainer, flags: Sequence[str]) -> None:
    """Add flags that override a recipe, which `recipe_settings` collects."""
    for name in flags:
        parser.add_argument("--" + name.replace("_", "-"), **_FLAGS[name])
    add_precision(parser)
    parser.add_argument(
        "--set", type=_setting, action="append", default=[], metavar="NAME=VALUE", help="any other setting"
    )


def add_recipe(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("recipe")
    group.add_argument("--recipe", default="default", help="a packaged recipe's name, or a YAML file")
    group.add_argument(
        "--single-task", dest="multi_task", action="store_false", default=None, help="no POS task"
    )
    add_settings(group, list(_FLAGS))


def recipe_settings(args: argparse.Namespace) -> dict[str, Any]:
    flags = {name: getattr(args, name, None) for name in (*_FLAGS, "multi_task", "precision")}
    return dict(args.set) | {name: value for name, value in flags.items() if value is not None}
