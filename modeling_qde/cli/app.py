"""Open a local web page for words, items and test results."""

import argparse

from .options import add_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument(
        "--port", type=int, help="on this machine (default: 7860, or another if that is taken)"
    )
    parser.add_argument("--no-browser", action="store_true", help="print the address without opening it")


def run(args: argparse.Namespace) -> None:
    from ..app import serve

    serve(args.model, args.port, open_browser=not args.no_browser)
