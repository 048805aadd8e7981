"""Train a model on labelled items. The task follows from the columns."""

import argparse
from typing import TYPE_CHECKING

from ..model.errors import InputError
from .options import add_columns, add_overwrite, add_recipe, recipe_settings

if TYPE_CHECKING:
    from ..model.configuration_qde import DifficultyConfig


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--train", metavar="FILE", help="labelled items, or questions with --log")
    source.add_argument("--dataset", metavar="NAME", help="kvl, kvl:es, naep, an exported folder or a Hub id")
    parser.add_argument(
        "--validation", metavar="FILE", help="labelled items (default: a part of the training items)"
    )
    parser.add_argument(
        "--log", metavar="FILE", help="an answer log to calibrate the questions from, by item_id"
    )
    parser.add_argument("--min-responses", type=int, metavar="N", help="for an item of --log (default: 50)")
    parser.add_argument("--output", required=True, metavar="DIR", help="the folder to save the model in")
    add_columns(parser)
    add_overwrite(parser)
    add_recipe(parser)


def run(args: argparse.Namespace) -> None:
    from ..training.workflow import train

    if args.dataset and (args.validation or args.log):
        raise InputError("--validation and --log go with --train, not with --dataset")
    model = train(
        args.train,
        args.output,
        dataset=args.dataset,
        validation=args.validation,
        log=args.log,
        min_responses=args.min_responses,
        recipe=args.recipe,
        columns=args.columns,
        overwrite=args.overwrite,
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
