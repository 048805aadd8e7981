"""How many items a new L1 needs: leave one L1 of KVL out, adapt to it, and score its dev items.

    python benchmarks/adaptation.py WORK_DIR [--plot docs/adaptation.png]

The bases are trained as the packaged model is. Finished cells are kept in WORK_DIR, so a stopped run goes on
where it was. To save time, each item is read once, and only the head for complete items is fitted.
"""

import argparse
import json
import random
from functools import cache
from pathlib import Path
from unittest.mock import patch

from matplotlib.figure import Figure

import dataset_scripts
from modeling_qde import load_model
from modeling_qde.files import read_items
from modeling_qde.metrics.errors import rmse
from modeling_qde.model.items import FULL
from modeling_qde.pretrained.adapters import merge_adapter
from modeling_qde.pretrained.models import read_config
from modeling_qde.pretrained.packaged import PACKED
from modeling_qde.training.adaptation import fit_adapter
from modeling_qde.training.encoding import predict_with
from modeling_qde.training.fitting import fit
from modeling_qde.training.recipe import load_recipe

NAMES = {"es": "Spanish", "cn": "Chinese"}
SIZES = (100, 500, 2000)


@patch("modeling_qde.training.build.choose_forms", lambda items: {FULL: FULL})
def measure(work, memo):
    kvl = {split: read_items(rows, labelled=True) for split, rows in dataset_scripts.load("kvl").items()}
    train, path, recipe = kvl["train"], work / "results.json", load_recipe("vocabulary")
    results = json.loads(path.read_text()) if path.exists() else {}

    @cache
    def base(l1):
        if not (folder := work / f"without-{l1}").exists():
            others = train.take([row for row, item in enumerate(train.items) if l1 != item.L1])
            fit(others, load_recipe("vocabulary", public_data=True), work, memo=memo).save_pretrained(folder)
        return folder

    def model_for(l1, kind, size):
        rows = [row for row, item in enumerate(train.items) if l1 == item.L1]
        random.Random(0).shuffle(rows)
        if kind == "alone":
            return fit(train.take(rows[:size]), recipe, work, memo=memo)
        model = load_model(base(l1))
        return (
            merge_adapter(fit_adapter(model, train.take(rows[:size]), recipe, work, memo)) if size else model
        )

    for l1 in NAMES:
        dev = [item for item in kvl["validation"].items if l1 == item.L1]
        cells = results.setdefault(l1, {"all": read_config(PACKED).run.results["validation"][l1]["rmse"]})
        for kind, size in [
            *(("adapted", size) for size in (0, *SIZES)),
            *(("alone", size) for size in SIZES),
        ]:
            if f"{kind} {size}" not in cells:
                pairs = zip(predict_with(model_for(l1, kind, size), dev, recipe, memo), dev, strict=True)
                errors = [
                    row["prediction"] - item.label for row, item in pairs if row["prediction"] is not None
                ]
                cells[f"{kind} {size}"] = round(rmse(errors), 3)
                path.write_text(json.dumps(results, indent=2))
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
    results = measure(args.work, {})
    for l1, cells in results.items():
        closed = (cells["adapted 0"] - cells["adapted 500"]) / (cells["adapted 0"] - cells["all"])
        print(l1, cells, f"500 items close {closed:.0%} of the gap")
    if args.plot:
        plot(results, args.plot)


if __name__ == "__main__":
    main()
