"""The default question recipe on five public banks, in 5-fold cross-validation with families kept together.

QDE_DATA_DIR=DATA python benchmarks/questions.py [naep enem dbe-kt22 asdiv arc] [--seeds N]
"""

import argparse
import os
from pathlib import Path

import pandas as pd

import dataset_scripts
from modeling_qde import cross_validate
from modeling_qde.cli.terminal import print_table
from modeling_qde.files import item_groups

FILES = {
    "enem": "enem/items.jsonl",
    "dbe-kt22": "dbe-kt22/items.jsonl",
    "asdiv": "graded/asdiv.jsonl",
    "arc": "graded/arc.jsonl",
}


def read_bank(name):
    if name == "naep":
        return pd.concat([split.to_pandas() for split in dataset_scripts.load("naep").values()])
    frame = pd.read_json(Path(os.environ["QDE_DATA_DIR"], FILES[name]), lines=True, dtype=False)
    if name == "enem":
        return frame[frame["b"].abs() <= 5].rename(columns={"b": "difficulty", "area": "group"})
    return frame


def measure(name, seeds):
    result = cross_validate(read_bank(name), 5, seeds=seeds)
    errors = {system: result.row(system)["rmse"] for system in result.systems}
    model = errors["model"]
    return {
        "bank": name,
        "rows": len(result.bank),
        "families": len(set(item_groups(result.bank.items))),
        **{system: f"{error:.3f}" for system, error in errors.items()},
        "vs mean": f"{1 - model / min(e for s, e in errors.items() if s not in ('model', 'R2DE')):.1%}",
        "vs R2DE": f"{1 - model / errors['R2DE']:.1%}",
        "coverage": f"{result.row()['coverage']:.0%}",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("banks", nargs="*", default=["naep", *FILES])
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    print_table(pd.DataFrame([measure(name, options.seeds) for name in options.banks]).fillna(""))
