"""Peak memory of `qde predict` on a large file and on a tenth of it, with one layer of a small encoder."""

import argparse
import tempfile
from itertools import cycle
from pathlib import Path

import pandas as pd
from measure import apart, command, save_untrained, show

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def write_items(path, count):
    import dataset_scripts
    from modeling_qde.files import write_table

    rows = zip(range(count), cycle(dataset_scripts.load("kvl")["train"].to_list()), strict=False)
    write_table(pd.DataFrame(row | {"L1_context": f"{n} {row['L1_context']}"} for n, row in rows), path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=200_000)
    parser.add_argument("--format", choices=("csv", "tsv", "jsonl", "parquet"), default="csv")
    args, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        model, items, output = (Path(folder, n) for n in ("model", f"in.{args.format}", f"out.{args.format}"))
        apart(save_untrained, "vocabulary", ENCODER, model, 1)
        for count in (args.items // 10, args.items):
            apart(write_items, items, count)
            seconds, peak = command("predict", items, "--model", model, "--output", output)
            rows.append((count, seconds, peak, peak / rows[0][2] if rows else 1.0))
    show(rows, "items", "seconds", "peak MB", "ratio")


if __name__ == "__main__":
    main()
