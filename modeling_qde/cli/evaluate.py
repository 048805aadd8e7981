"""Measure a model, a file of predictions or a recipe on labelled items, beside baselines."""

import argparse
import json
import sys
from typing import TYPE_CHECKING, Any

from ..model.errors import InputError
from .options import add_columns, add_label, add_model, add_overwrite, add_recipe, recipe_settings

if TYPE_CHECKING:
    from ..evaluation.result import Evaluation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("items", metavar="ITEMS", nargs="+", help="one or more files of labelled items")
    add_model(parser)
    parser.add_argument(
        "--predictions",
        metavar="FILE",
        nargs="+",
        help="item_id and prediction, instead of a model: one file, or one for each of ITEMS",
    )
    parser.add_argument(
        "--against",
        metavar="MODEL|FILE",
        nargs="+",
        help="a second model, or its predictions, to compare with",
    )
    parser.add_argument(
        "--train", metavar="FILE", nargs="+", help="training items to fit the baselines on; R2DE needs them"
    )
    parser.add_argument(
        "--allow-unknown-l1", action="store_true", help="also score an L1 that the model was not trained on"
    )
    parser.add_argument("--folds", type=int, metavar="K", help="cross-validate a recipe on ITEMS instead")
    parser.add_argument("--seeds", type=int, metavar="N", help="repeat --folds, for a mean and a spread")
    parser.add_argument(
        "--within-families",
        action="store_true",
        help="count clones as separate items: the figures for more clones, not for new families",
    )
    parser.add_argument("--report", metavar="FILE.html", help="also write a self-contained page")
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    add_overwrite(parser)
    add_columns(parser)
    add_label(parser)
    add_recipe(parser)


def run(args: argparse.Namespace) -> None:
    if args.report:
        from ..reports.evaluation import TITLE, evaluation_report
        from ..reports.page import check_report

        check_report(args.report, TITLE, overwrite=args.overwrite)
    options = {name: getattr(args, name) for name in ("columns", "label", "higher_is", "within_families")}
    result = (_evaluate if args.folds is None else _cross_validate)(args, options)
    if args.json:
        print(json.dumps(result.to_dict(), indent=2))
    else:
        _show(result)
    if args.report:
        evaluation_report(result).write(args.report)
        print(f"Wrote the report to {args.report}", file=sys.stderr)


def _evaluate(args: argparse.Namespace, options: dict[str, Any]) -> "Evaluation":
    from ..evaluation.workflow import evaluate

    if args.seeds is not None or args.recipe != "default" or recipe_settings(args).keys() - {"precision"}:
        raise InputError("--seeds and the recipe's options are for cross-validation; add --folds K")
    return evaluate(
        args.items,
        args.model,
        predictions=args.predictions,
        against=args.against,
        train=args.train,
        precision=args.precision or "auto",
        allow_unknown_l1=args.allow_unknown_l1,
        **options,
    )


def _cross_validate(args: argparse.Namespace, options: dict[str, Any]) -> "Evaluation":
    from ..evaluation.cross_validation import cross_validate

    for name in ("model", "predictions", "against", "train"):
        if getattr(args, name):
            raise InputError(f"--folds trains its own models on ITEMS, so it does not go with --{name}")
    seeds = 1 if args.seeds is None else args.seeds
    settings = recipe_settings(args) | options
    return cross_validate(args.items, args.folds, seeds=seeds, recipe=args.recipe, **settings)


def _show(result: "Evaluation") -> None:
    from ..evaluation.tables import BRACKETS, subsets, tables
    from .terminal import print_table

    for subset, title in subsets(result).items():
        for caption, frame in tables(result, subset):
            print_table(frame, title=f"{title}. {caption}")
            print()
    for name, system in result.systems.items():
        print(f"{name}: {system.about}.")
    print(*result.remarks(), BRACKETS, "", result.verdict, sep="\n")
