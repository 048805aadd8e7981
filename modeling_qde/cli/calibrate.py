"""Estimate Rasch difficulties from an answer log."""

import argparse
from pathlib import Path

from ..model.errors import InputError
from .options import add_columns, add_overwrite

_SCALES_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "log", help="long (user_id, item_id, correct, optional timestamp) or wide (a column for each item)"
    )
    parser.add_argument("--output", metavar="FILE", help="write the items here instead of printing them")
    parser.add_argument("--abilities", metavar="FILE", help="write each person's ability here")
    parser.add_argument("--report", metavar="FILE.html", help="write a Wright map, item fit and anchor drift")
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
        help="leave out items with fewer first attempts (default: 50, or 1 with --priors)",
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
    from ..files import check_output, write_table
    from ..psychometrics import calibrate
    from ..reports.page import check_report
    from .terminal import print_table

    outputs = [Path(path).expanduser().resolve() for path in (args.output, args.abilities) if path]
    if len(set(outputs)) < len(outputs):
        raise InputError("--output and --abilities name the same file")
    for path in filter(None, (args.output, args.abilities)):
        check_output(path, inputs=(args.log, args.anchors, args.priors), overwrite=args.overwrite)
    if args.report:
        check_report(args.report)

    result = calibrate(
        args.log,
        anchors=args.anchors,
        priors=args.priors,
        priors_higher_is=args.priors_higher_is,
        min_responses=args.min_responses,
        ability_sd=args.ability_sd,
        scaling=args.scaling,
        columns=args.columns,
    )
    if args.output:
        write_table(result.items.round(6), args.output)
    else:
        print_table(result.items)
    if args.abilities:
        write_table(result.abilities.round(6), args.abilities)
    if args.report:
        from ..reports.calibration import calibration_report

        calibration_report(result).write(args.report)

    print_table(result.removed, title=result.summary())
    hidden = len(result.scales) - _SCALES_SHOWN
    print_table(
        result.scales.head(_SCALES_SHOWN).drop(columns=["ability_mean_se", "log_likelihood"]),
        caption=f"... and {hidden:,} more" if hidden > 0 else None,
    )
    for note in result.notes:
        print(note)
