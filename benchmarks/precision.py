"""What the default precision changes on KVL's dev items, and how much an item's batch-mates matter."""

import argparse
import random

import numpy as np
from measure import show

import dataset_scripts
from modeling_qde import load_model
from modeling_qde.metrics.errors import rmse

ALONE = 200


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the packaged one")
    model, rows = load_model(parser.parse_args().model), dataset_scripts.load("kvl")["validation"].to_list()
    random.Random(0).shuffle(rows)
    labels = np.array([row["GLMM_score"] for row in rows])

    def estimates(some, precision):
        return np.array([result["prediction"] for result in model.predict(some, precision=precision)])

    exact, fast = estimates(rows, "fp32"), estimates(rows, "auto")
    alone = np.concatenate([estimates([row], "auto") for row in rows[:ALONE]])
    figures = {
        "RMSE in fp32": rmse(exact - labels),
        "RMSE by default": rmse(fast - labels),
        "largest change from fp32": np.abs(fast - exact).max(),
        f"largest change when predicted alone, of {ALONE}": np.abs(alone - fast[:ALONE]).max(),
    }
    show([(name, f"{value:.4f}") for name, value in figures.items()], "figure", "value")


if __name__ == "__main__":
    main()
