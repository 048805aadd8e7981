"""Have a language model answer and rate items."""

import argparse

from ..model.errors import option
from .options import add_columns, add_label, add_overwrite, add_precision


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("items", metavar="ITEMS", help="a table or a bank of items")
    parser.add_argument(
        "--llm",
        required=True,
        metavar="MODEL_OR_URL",
        help="a chat model's folder or Hub id, to run here; or an OpenAI-compatible server, which is sent "
        "the items and their keys",
    )
    parser.add_argument("--output", required=True, metavar="FILE", help="the items, with the new columns")
    parser.add_argument(
        "--method",
        choices=("pairwise", "examples"),
        help="compare with other items (the default), or rate beside labelled examples",
    )
    parser.add_argument("--bank", metavar="FILE", help="the items to rate against (default: ITEMS)")
    parser.add_argument("--references", type=int, metavar="N", help="how many (default: 10, or 5 examples)")
    parser.add_argument("--prefix", default="llm", help="of the new columns' names (default: %(default)s)")
    server = parser.add_argument_group("a server, whose key is read from QDE_LLM_KEY")
    server.add_argument("--llm-name", metavar="NAME", help="the model to ask, where it has several")
    server.add_argument("--workers", type=int, metavar="N", help="requests at once (default: 4)")
    server.add_argument("--timeout", type=float, metavar="SECONDS", help="for each reply (default: 120)")
    add_precision(parser)
    add_columns(parser)
    add_label(parser)
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    from ..files import TableOutput, check_fits, check_output, read_items, write_table
    from ..rating.workflow import added_columns, rate

    added = added_columns(args.prefix)
    check_output(args.output, TableOutput(added), inputs=[args.items, args.bank], overwrite=args.overwrite)
    items = read_items(args.items, columns=args.columns)
    check_fits(args.output, [items.table.frame], added=len(added) + 1)
    names = ("llm_name", "method", "bank", "references", "prefix", "workers", "timeout", "precision")
    options = {
        name: value for name in (*names, "label", "higher_is") if (value := vars(args)[name]) is not None
    }
    frame = rate(items, args.llm, columns=args.columns, overwrite=args.overwrite, **options)
    write_table(frame, args.output)
    correct, _, difficulty, _ = added
    print(f"Wrote {len(frame):,} items to {args.output}.")
    if marked := frame[correct].count():
        print(f"The model answered {frame[correct].sum():,} of {marked:,} rightly.")
    print(f"{difficulty} (higher is harder) is the model's opinion: a rough order, and unmeasured.")
    useful = [name for name in added[:3] if frame[name].nunique() > 1]
    if useful and items.label_name:
        print(f"To measure it, run qde evaluate --folds 5 {option('covariates', useful)} on that file.")
    print(f"To rate later items on the same scale, add {option('bank', args.bank or args.items)}.")
