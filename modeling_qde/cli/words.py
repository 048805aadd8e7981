"""Rank the words of a list or a text by how hard they are for your learners."""

import argparse
import sys
import tempfile
from pathlib import Path

from .options import add_columns, add_overwrite


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words",
        metavar="FILE",
        nargs="?",
        default="-",
        help="a word on each line, a table with a word column, or running text (default: standard input)",
    )
    parser.add_argument(
        "--l1",
        action="append",
        required=True,
        help="the learners' first language, as es, or several, as es,de",
    )
    parser.add_argument("--output", metavar="FILE", help="write the table, instead of printing it")
    parser.add_argument("--report", metavar="FILE", help="write a page with the shaded text and the table")
    parser.add_argument("--kind", choices=("list", "text"), help="what FILE is, if its lines would mislead")
    parser.add_argument("--model", help="a vocabulary model or adapter (default: the packaged word table)")
    add_columns(parser)
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    from ..files import TableOutput, check_output, write_table
    from ..reports.page import check_report
    from ..reports.words import TITLE, words_report
    from ..words import rank_words
    from ..words.result import ALWAYS, FIGURES
    from .terminal import print_lines, print_table

    if args.output:
        check_output(args.output, TableOutput(ALWAYS), inputs=[args.words], overwrite=args.overwrite)
    if args.report:
        check_report(args.report, TITLE, inputs=[args.words], overwrite=args.overwrite)
    result = rank_words(
        **({"text": _piped()} if args.words == "-" else {"words": args.words}),
        l1=args.l1,
        kind=args.kind,
        model=args.model,
        columns=args.columns,
        overwrite=args.overwrite or not args.output,
    )
    if args.output:
        write_table(result.table, args.output)
    if args.report:
        words_report(result).write(args.report)
    if not args.output:
        shown = result.shown().rename(columns=_short)
        print_table(shown, digits=1, figures=FIGURES, wrap=False)
    print_lines(result.summary(), *result.explanation())
    if written := " and ".join(filter(None, (args.output, args.report))):
        print(f"Wrote {written}.")


def _short(heading: str) -> str:
    """A heading that is repeated for each L1, cut so that several L1s fit a terminal."""
    name, _, l1 = heading.partition(" ")
    short = {"prediction": "pred.", "percentile": "pctl.", "look-alike": "alike"}
    return f"{short[name]} {l1}" if l1 and name in short else heading


def _piped() -> str:
    from ..files import read_text
    from ..model.errors import InputError
    from ..words.reading import MAX_MEGABYTES, check_size

    if sys.stdin.isatty():
        raise InputError("no words are given", remedy="name a file, or pipe a list or a text in")
    data = sys.stdin.buffer.read((MAX_MEGABYTES << 20) + 1)
    check_size(len(data), "standard input")
    with tempfile.TemporaryDirectory() as folder:  # so that it is decoded as a file is
        (path := Path(folder, "standard input")).write_bytes(data)
        return read_text(path)
