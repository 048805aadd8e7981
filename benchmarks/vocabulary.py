"""A vocabulary model on KVL's dev items: complete, incomplete, and with their English words swapped."""

import argparse
import random
from statistics import fmean

from measure import show

import dataset_scripts
from modeling_qde import load_model
from modeling_qde.metrics.errors import rmse
from modeling_qde.model.items import VocabularyItem

L1S = ("es", "de", "cn")


def swapped(rows):
    """Each row with the English word of another row."""
    words = random.Random(0).sample([row["en_target_word"] for row in rows], len(rows))
    pairs = zip(rows, words, strict=True)
    return [
        row | {"en_target_word": w, "en_target_clue": ""} for row, w in pairs if w != row["en_target_word"]
    ]


def scores(model, rows):
    pairs = list(zip(model.predict(rows), rows, strict=True))
    errors = [
        rmse(
            [
                a["prediction"] - b["GLMM_score"]
                for a, b in pairs
                if b["L1"] == l1 and a["prediction"] is not None
            ]
        )
        for l1 in L1S
    ]
    bounded = [(a["lower"], b["GLMM_score"], a["upper"]) for a, b in pairs if a["lower"] is not None]
    covered = fmean(lower <= label <= upper for lower, label, upper in bounded)
    width = fmean(upper - lower for lower, _, upper in bounded)
    blank = sum(a["prediction"] is None for a, _ in pairs)
    return *errors, fmean(errors), covered, width, 1 - len(bounded) / len(rows), blank


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the packaged one")
    model, dev = load_model(parser.parse_args().model), dataset_scripts.load("kvl")["validation"].to_list()
    table = []
    for form, lacking in VocabularyItem.forms.items():
        rows = [row | dict.fromkeys(lacking, "") for row in dev]
        caught = fmean(result["lower"] is None for result in model.predict(swapped(rows)))
        table.append((form, *scores(model, rows), caught))
    show(table, "form", *L1S, "mean", "coverage", "width", "doubted", "blank", "swapped")


if __name__ == "__main__":
    main()
