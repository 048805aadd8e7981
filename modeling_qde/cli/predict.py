"""Estimate the difficulty of items from their text."""

import argparse
import os
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ..model.intervals import DEFAULT_LEVEL
from ..processes import is_writer
from .options import add_columns, add_model, add_overwrite, add_precision

if TYPE_CHECKING:
    import pandas as pd

    from ..files import Bank

SHOWN_CHARACTERS = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("items", metavar="ITEMS", help="a table of items, or a question bank")
    add_model(parser)
    parser.add_argument(
        "--adapter",
        action="append",
        default=[],
        help="an adapter of that model, for its L1's rows; may be repeated",
    )
    parser.add_argument(
        "--output", metavar="FILE", help="write the items with their estimates, instead of printing"
    )
    parser.add_argument(
        "--report", metavar="FILE.html", help="write a page with the estimates on their scale"
    )
    parser.add_argument(
        "--level", type=float, default=DEFAULT_LEVEL, help="of the intervals (default: %(default)s)"
    )
    parser.add_argument(
        "--bank", metavar="FILE", help="calibrated items, to show the nearest beside each estimate"
    )
    parser.add_argument(
        "--neighbours", type=int, default=3, metavar="N", help="from --bank (default: %(default)s)"
    )
    parser.add_argument(
        "--allow-unknown-l1",
        action="store_true",
        help="estimate, with no interval, for an L1 that the model lacks",
    )
    add_precision(parser)
    add_columns(parser)
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    from ..files import TableOutput, check_output, write_parts
    from ..prediction import predict_in_parts, read_bank

    # oneDNN and torch keep code for a thousand shapes of batch, which a large file fills with 500 MB.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "64")
    inputs = [args.items, args.bank]
    if args.output:
        check_output(
            args.output,
            TableOutput(("prediction", "lower", "upper")),
            inputs=inputs,
            overwrite=args.overwrite,
        )
    if args.report:
        from ..reports.page import check_report
        from ..reports.prediction import TITLE, prediction_report

        check_report(args.report, TITLE, inputs=inputs, overwrite=args.overwrite)
    known = args.bank and read_bank(args.bank, args.model, args.columns)
    parts = predict_in_parts(
        args.items,
        args.model,
        adapters=args.adapter,
        bank=known,
        neighbours=args.neighbours,
        columns=args.columns,
        overwrite=args.overwrite or not args.output,
        output=args.output,
        shared=True,
        level=args.level,
        precision=args.precision or "auto",
        allow_unknown_l1=args.allow_unknown_l1,
    )
    counts: Counter[tuple[str, str]] = Counter()
    kept, notes = [], Counter[str]()

    def frames() -> Iterator["pd.DataFrame"]:
        for items, frame in parts:
            counts.update(zip(frame["higher_is"], (item.stratum for item in items.items), strict=True))
            notes.update(filter(None, _notes(frame)))
            if args.report:
                kept.append((items, frame))
            if not args.output:
                _show(items, frame)
            yield frame

    if args.output and is_writer():
        write_parts(frames(), args.output)
        print(f"Wrote {counts.total():,} estimates to {args.output}. {_direction(counts)}")
        if notes:
            print(f"Rows with a note: {notes.total():,}. The commonest: {notes.most_common(1)[0][0]}")
    else:
        deque(frames(), 0)
        print(f"{_direction(counts)} lower and upper form a {args.level * 100:g}% interval.")
    if args.report and is_writer():
        prediction_report(kept, known).write(args.report)
        print(f"Wrote the page {args.report}")


def _notes(frame: "pd.DataFrame") -> list[str]:
    return frame.get("prediction_note", frame["note"]).tolist()


def _show(items: "Bank", frame: "pd.DataFrame") -> None:
    import pandas as pd

    from .terminal import print_table

    shown: dict[str, Any] = {}
    for name in ("item_id", *items.items[0].shown):
        if any(texts := [getattr(item, name) or "" for item in items.items]):
            shown[name] = list(map(_clipped, texts))
    shown |= {name: frame[name].tolist() for name in ("prediction", "lower", "upper")}
    if frame["truncated"].any():
        shown["truncated"] = ["yes" if cut else "" for cut in frame["truncated"]]
    texts, values = (frame.filter(regex=rf"^neighbour_\d+_{part}$").to_numpy() for part in ("text", "value"))
    if texts.size:
        shown["nearest"] = [
            "\n".join(
                f"{value:.2f} {_clipped(text)}" for text, value in zip(*row, strict=True) if pd.notna(value)
            )
            for row in zip(texts, values, strict=True)
        ]
    # Notes are long and often shared, so the table numbers them.
    numbers = {note: str(n) for n, note in enumerate(dict.fromkeys(filter(None, _notes(frame))), 1)}
    if numbers:
        shown["note"] = [numbers.get(note, "") for note in _notes(frame)]
    print_table(pd.DataFrame(shown), caption="\n".join(f"{n}. {note}" for note, n in numbers.items()))


def _direction(pairs: Iterable[tuple[str, str]]) -> str:
    strata: dict[str, set[str]] = {}
    for way, stratum in pairs:
        strata.setdefault(way, set()).add(stratum)
    ways = [
        way if len(strata) == 1 else f"{way} for {', '.join(sorted(names))}" for way, names in strata.items()
    ]
    return f"Higher is {' and '.join(ways)}."


def _clipped(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else text[: SHOWN_CHARACTERS - 1] + "…"
