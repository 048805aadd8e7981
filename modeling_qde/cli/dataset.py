"""Write a corpus, or your own labelled items, as Parquet files with a dataset card."""

import argparse

from .options import add_columns, add_label, add_overwrite, names
from .push import add_licence


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="NAME", help="kvl, kvl:es, naep, ..., or a file of labelled items")
    parser.add_argument("--output", required=True, metavar="DIR", help="the folder to save the dataset in")
    parser.add_argument("--validation", metavar="FILE", help="labelled items for a validation split")
    parser.add_argument("--covariates", type=names, default=[], metavar="A,B", help="further columns to keep")
    add_label(parser)
    add_licence(parser)
    add_columns(parser)
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    from ..hub.dataset_export import export_dataset

    options = ("validation", "columns", "covariates", "label", "higher_is", "licence", "overwrite")
    sizes = export_dataset(args.source, args.output, **{name: vars(args)[name] for name in options})
    for config, splits in sizes.items():
        print(f"{config}: {', '.join(f'{rows:,} {split}' for split, rows in splits.items())}")
    print(f"Saved the dataset in {args.output}")
