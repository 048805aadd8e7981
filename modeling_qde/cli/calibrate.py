"""Estimate difficulties from people's answers, and analyse the items."""

import argparse
from typing import TYPE_CHECKING

from ..model.errors import InputError
from .options import add_columns, add_overwrite, names

if TYPE_CHECKING:
    import pandas as pd

    from ..psychometrics import Calibration

_ROWS_SHOWN = 10
# Each table that can be written: its option, the result's field, and the columns that an old one has.
_TABLES = {
    "output": ("items", ("item_id", "difficulty", "se", "responses", "infit", "outfit", "scale", "flags")),
    "abilities": ("abilities", ("user_id", "ability", "se", "responses", "right", "scale", "flags")),
    "options": ("options", ("item_id", "option", "key", "people", "share", "mean_ability", "option_rest")),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "log", nargs="+", help="a log, table or export of answers; several are calibrated together"
    )
    parser.add_argument("--output", metavar="FILE", help="write the items here instead of printing them")
    parser.add_argument("--abilities", metavar="FILE", help="write each person's ability here")
    parser.add_argument(
        "--options", metavar="FILE", help="write each option's share and choosers' ability here"
    )
    parser.add_argument("--report", metavar="FILE.html", help="write a page with the items, plots and checks")
    parser.add_argument(
        "--irt",
        type=str.lower,
        choices=("rasch", "2pl", "3pl"),
        help="the model (default: rasch, or that of the anchors)",
    )
    parser.add_argument(
        "--groups",
        metavar="COLUMN",
        help="each person's group, or 'none' (default: found from the forms taken)",
    )
    parser.add_argument("--key", metavar="FILE", help="the right options: a file, or a list such as B,D,A")
    parser.add_argument(
        "--ignore",
        type=names,
        action="extend",
        default=[],
        metavar="A,B",
        help="columns or items to leave out",
    )
    parser.add_argument(
        "--missing",
        type=names,
        action="extend",
        default=[],
        metavar="9,99",
        help="codes that mean no answer",
    )
    parser.add_argument(
        "--no-partial-credit",
        dest="partial_credit",
        action="store_false",
        help="count only full marks as right",
    )
    parser.add_argument(
        "--keep-zeros", action="store_true", help="keep people who scored nothing, even if they look absent"
    )
    parser.add_argument("--anchors", metavar="FILE", help="fix these items at their difficulty in the bank")
    parser.add_argument("--priors", metavar="FILE", help="start from these predictions of qde predict")
    parser.add_argument(
        "--priors-higher-is",
        choices=("harder", "easier"),
        help="which way the predictions run, if their file does not say",
    )
    parser.add_argument(
        "--min-responses",
        type=int,
        metavar="N",
        help="leave out items with fewer first attempts (default: 5, or 1 with --priors)",
    )
    parser.add_argument(
        "--ability-sd", type=float, metavar="SD", help="fix the spread of abilities instead of estimating it"
    )
    parser.add_argument(
        "--scaling",
        type=float,
        choices=(1, 1.7),
        default=1,
        help="1 for logits (default), or 1.7 for logits divided by 1.7; it holds for anchors and priors too",
    )
    add_columns(parser)
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    from ..files import write_table
    from ..psychometrics import calibrate

    _check_outputs(args)
    result = calibrate(
        args.log,
        irt=args.irt,
        groups=args.groups,
        key=args.key,
        ignore=args.ignore,
        missing=args.missing,
        partial_credit=args.partial_credit,
        keep_zeros=args.keep_zeros,
        anchors=args.anchors,
        priors=args.priors,
        priors_higher_is=args.priors_higher_is,
        min_responses=args.min_responses,
        ability_sd=args.ability_sd,
        scaling=args.scaling,
        columns=args.columns,
    )
    if args.options and not len(result.options):
        raise InputError("--options needs answers that hold the chosen options, and their key")
    for name, (field, _) in _TABLES.items():
        if path := getattr(args, name):
            write_table(getattr(result, field).round(6), path)
    if args.report:
        from ..reports.calibration import calibration_report

        calibration_report(result).write(args.report)
    _show(result, items=not args.output)


def _check_outputs(args: argparse.Namespace) -> None:
    from ..files import TableOutput, check_distinct, check_output
    from ..psychometrics.results import OCCASIONAL_COLUMNS

    inputs = [*args.log, args.key, args.anchors, args.priors]
    check_distinct(*(getattr(args, name) for name in _TABLES))
    for name, (_, always) in _TABLES.items():
        if path := getattr(args, name):
            check_output(
                path,
                TableOutput(always, only=(*always, *OCCASIONAL_COLUMNS)),
                inputs=inputs,
                overwrite=args.overwrite,
            )
    if args.report:
        from ..reports.calibration import TITLE
        from ..reports.page import check_report

        check_report(args.report, TITLE, inputs=inputs, overwrite=args.overwrite)


def _show(result: "Calibration", items: bool) -> None:
    from .terminal import print_lines, print_table

    print_lines(result.summary(), *result.understood)
    if items:
        print()
        print_table(result.overview().drop(columns="question", errors="ignore"), wrap=False)
    doubted = result.options["item_id"].isin(result.items["item_id"][result.flagged("check key")])
    _print_head(result.options[doubted], 3 * _ROWS_SHOWN)
    _print_head(result.removed)
    _print_head(result.scales.drop(columns=["ability_mean_se", "log_likelihood"]).dropna(axis=1, how="all"))
    _print_head(result.groups[result.groups["group"] != "all"].drop(columns="ability_sd_se"))
    print_lines(*result.notes)


def _print_head(table: "pd.DataFrame", rows: int = _ROWS_SHOWN) -> None:
    from .terminal import print_table

    if len(table):
        print()
        print_table(
            table.head(rows),
            caption=f"... and {len(table) - rows:,} more" if len(table) > rows else None,
            wrap=False,
        )
