"""Train a model on labelled items. The task follows from the columns."""

import argparse
from typing import TYPE_CHECKING

from ..model.errors import InputError
from .options import add_columns, add_label, add_overwrite, add_recipe, names, recipe_settings

if TYPE_CHECKING:
    from ..model.configuration_qde import DifficultyConfig


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--train", metavar="FILE", help="labelled items, or questions with --log")
    source.add_argument("--dataset", metavar="NAME", help="kvl, kvl:es, naep, an exported folder or a Hub id")
    parser.add_argument(
        "--validation", metavar="FILE", help="labelled items (default: a part of the training items)"
    )
    parser.add_argument("--output", required=True, metavar="DIR", help="the folder to save the model in")
    parser.add_argument("--within-families", action="store_true", help="if new items will be clones of these")
    add_label(parser)
    log = parser.add_argument_group("labels from answers, read as by qde calibrate")
    log.add_argument("--log", nargs="+", metavar="FILE", help="matched to the questions by id or by text")
    log.add_argument("--min-responses", type=int, metavar="N", help="for an item (default: 50)")
    log.add_argument("--key", metavar="FILE")
    log.add_argument("--ignore", type=names, metavar="A,B")
    log.add_argument("--missing", type=names, metavar="9,99")
    log.add_argument("--groups", metavar="COLUMN")
    log.add_argument("--irt", choices=("rasch", "2pl", "3pl"))
    add_columns(parser)
    add_overwrite(parser)
    add_recipe(parser)


def run(args: argparse.Namespace) -> None:
    from ..training.workflow import LOG_OPTIONS, train

    if args.dataset and (args.validation or args.log):
        raise InputError("--validation and --log go with --train, not with --dataset")
    model = train(
        args.train,
        args.output,
        dataset=args.dataset,
        validation=args.validation,
        log=args.log,
        label=args.label,
        higher_is=args.higher_is,
        within_families=args.within_families,
        recipe=args.recipe,
        columns=args.columns,
        overwrite=args.overwrite,
        **{name: getattr(args, name) for name in LOG_OPTIONS},
        **recipe_settings(args),
    )
    show_results(model.config)
    print(f"Saved the model in {args.output}")


def show_results(config: "DifficultyConfig") -> None:
    import pandas as pd

    from ..training.results import verdict
    from .terminal import print_table

    for split, scores in config.run.results.items():
        frame = pd.DataFrame([{"": stratum, **metrics} for stratum, metrics in scores.items()])
        shown = ["", "rows", "rmse", "baseline_rmse", "mae", "pearson", "spearman", "coverage"]
        name = split.replace("_", "-").capitalize()
        title = f"{name} items ({config.label_name}: higher is {config.higher_is})"
        print_table(frame.filter(shown), title=title)
    print(verdict(config))
