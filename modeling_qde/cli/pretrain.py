"""Train an encoder further on your documents with a masked-language-model loss."""

import argparse

from .options import add_overwrite, add_settings, recipe_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "documents", nargs="+", metavar="DOCUMENTS", help="text files, or folders of .txt and .md"
    )
    parser.add_argument("--output", required=True, metavar="DIR", help="the folder to save the encoder in")
    add_overwrite(parser)
    add_settings(parser, ("encoder", "epochs", "seed", "batch_size", "learning_rate"))


def run(args: argparse.Namespace) -> None:
    from ..training.pretrain import pretrain

    losses = pretrain(args.documents, args.output, overwrite=args.overwrite, **recipe_settings(args))
    print(f"Held-out masked-word loss: {losses['loss_before']:.3f} before, {losses['loss_after']:.3f} after.")
    print(f"Saved the encoder in {args.output}. Use it with: qde train --encoder {args.output}")
