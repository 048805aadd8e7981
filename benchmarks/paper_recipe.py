"""Benedetto et al.'s recipe beside the default, on one fifth of ARC's families after training on the rest."""

import argparse
import os
import tempfile
from pathlib import Path

import pandas as pd

from modeling_qde import evaluate, train
from modeling_qde.files import read_items, split_by_item

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("recipes", nargs="*", default=["default", "paper"])
parser.add_argument("--epochs", type=float, help="of `paper`, in place of its 50 with early stopping")
options = parser.parse_args()

frame = pd.read_json(Path(os.environ["QDE_DATA_DIR"], "graded/arc.jsonl"), lines=True, dtype=False)
kept, held = (frame.iloc[rows] for rows in split_by_item(read_items(frame).items, 0.2, seed=0))
for recipe in options.recipes:
    settings = {"epochs": options.epochs} if options.epochs and recipe == "paper" else {}
    with tempfile.TemporaryDirectory() as folder:
        model = train(kept, Path(folder, "model"), recipe=recipe, **settings)
    print(recipe, model.config.run.history, evaluate(held, model).verdict, sep="\n")
