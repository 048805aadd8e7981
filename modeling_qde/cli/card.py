"""Write a model's card, from what its training measured."""

import argparse

from .options import add_overwrite
from .push import add_licence, add_model_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_path(parser, "a model or an adapter")
    parser.add_argument("--output", required=True, metavar="FILE.md")
    parser.add_argument("--repo-id", metavar="OWNER/NAME", help="what the card's title and snippet call it")
    add_licence(parser)
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    from ..hub.model_card import write_card

    write_card(args.path, args.output, repo_id=args.repo_id, licence=args.licence, overwrite=args.overwrite)
    print(f"Saved the card in {args.output}")
