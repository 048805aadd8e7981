"""How many items a new L1 needs: leave one L1 of KVL out, adapt to it, and score its dev items.

    python benchmarks/adaptation.py WORK_DIR [--plot docs/adaptation.png]

Finished cells are kept in WORK_DIR, so a stopped run goes on where it was. To fit two cores, every model uses
the default recipe on a small encoder.
"""

import argparse
import json
import random
from pathlib import Path

from matplotlib.figure import Figure

import dataset_scripts
from modeling_qde import adapt, load_model, train
from modeling_qde.metrics.errors import rmse

SMALL = {
    "encoder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "encoder_layers": 4,
    "epochs": 1,
    "kernel_points": 2048,
}
NAMES = {"es": "Spanish", "cn": "Chinese"}
SIZES = (100, 500, 2000)


def measure(work):
    kvl = {split: rows.to_list() for split, rows in dataset_scripts.load("kvl").items()}
    path = work / "results.json"
    results = json.loads(path.read_text()) if path.exists() else {}

    def saved(name, make, rows, *base, **settings):
        if not (work / name).exists():
            make(rows, work / name, *base, **settings)
        return work / name

    def score(l1, cell, folder):
        if cell not in results.setdefault(l1, {}):
            dev = [row for row in kvl["validation"] if row["L1"] == l1]
            pairs = zip(load_model(folder).predict(dev, allow_unknown_l1=True), dev, strict=True)
            results[l1][cell] = round(rmse([a["prediction"] - b["GLMM_score"] for a, b in pairs]), 3)
            path.write_text(json.dumps(results, indent=2))

    for l1 in NAMES:
        own = [row for row in kvl["train"] if row["L1"] == l1]
        random.Random(0).shuffle(own)
        base = saved(f"without-{l1}", train, [row for row in kvl["train"] if row["L1"] != l1], **SMALL)
        score(l1, "adapted 0", base)
        score(l1, "all", saved("all", train, kvl["train"], **SMALL))
        for size in SIZES:
            score(l1, f"adapted {size}", saved(f"adapted-{l1}-{size}", adapt, own[:size], base))
            score(l1, f"alone {size}", saved(f"alone-{l1}-{size}", train, own[:size], **SMALL))
    return results


def plot(results, path):
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    for axes, (l1, cells) in zip(figure.subplots(1, 2, sharey=True), results.items(), strict=True):
        axes.plot(range(4), [cells[f"adapted {size}"] for size in (0, *SIZES)], "o-", label="adapted")
        axes.plot(range(1, 4), [cells[f"alone {size}"] for size in SIZES], "s--", label="those items alone")
        axes.axhline(cells["all"], color="grey", linestyle=":", label="all items of all L1s")
        axes.set_xticks(range(4), [f"{size:,}" for size in (0, *SIZES)])
        axes.set(title=NAMES[l1], xlabel=f"labelled {NAMES[l1]} items")
    figure.axes[0].set_ylabel("dev RMSE (lower is better)")
    figure.axes[1].legend(frameon=False)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--plot")
    args = parser.parse_args()
    results = measure(args.work)
    for l1, cells in results.items():
        closed = (cells["adapted 0"] - cells["adapted 500"]) / (cells["adapted 0"] - cells["all"])
        print(l1, cells, f"500 items close {closed:.0%} of the gap")
    if args.plot:
        plot(results, args.plot)


if __name__ == "__main__":
    main()
