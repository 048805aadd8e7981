"""Adapt a vocabulary model to a new first language."""

import argparse

from .options import add_columns, add_model, add_overwrite, add_settings, recipe_settings
from .train import show_results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("items", metavar="ITEMS", help="labelled items of one L1")
    add_model(parser)
    parser.add_argument("--output", required=True, metavar="DIR", help="the folder to save the adapter in")
    parser.add_argument("--merge", action="store_true", help="save a stand-alone model instead of an adapter")
    add_columns(parser)
    add_overwrite(parser)
    add_settings(parser, ("epochs", "seed", "batch_size", "learning_rate", "holdout"))


def run(args: argparse.Namespace) -> None:
    from ..training.adapt import adapt

    options = {"merge": args.merge, "columns": args.columns, "overwrite": args.overwrite}
    config = adapt(args.items, args.output, args.model, **options, **recipe_settings(args)).config
    show_results(config)
    run = config.run
    print(
        f"Held-out RMSE: {run.rmse_before:.3f} for the base on the new scale, {run.rmse_after:.3f} adapted."
    )
    if run.kept == "rescaled":
        print("Adapting did not help, so only the new scale and intervals were kept.")
    print(f"Saved the {'model' if args.merge else 'adapter'} in {args.output}")
