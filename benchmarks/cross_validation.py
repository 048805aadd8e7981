"""Five-fold cross-validation of the default recipe, against one reading of the items and against R2DE."""

import argparse
import tempfile
from pathlib import Path

from measure import show, timed

import dataset_scripts
from modeling_qde import cross_validate, train
from modeling_qde.evaluation import r2de
from modeling_qde.files import read_items


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bank", nargs="?", help="a file of labelled questions (default: NAEP)")
    source = parser.parse_args().bank or [
        row for part in dataset_scripts.load("naep").values() for row in part
    ]
    bank, forest, forests = read_items(source, labelled=True), r2de.r2de, []

    def timed_forest(*arguments):
        found = []
        forests.append(timed(lambda: found.append(forest(*arguments))))
        return found[0]

    with tempfile.TemporaryDirectory() as folder:
        model = train(bank.take(range(0, len(bank), len(bank) // 30)), Path(folder, "model"))
        reading = timed(model.predict, bank.items)
    r2de.r2de = timed_forest
    whole = timed(lambda: cross_validate(source, 5).verdict)
    row = len(bank), reading, sum(forests), whole, (whole - sum(forests)) / reading
    show([row], "items", "one reading, s", "R2DE, s", "five folds, s", "readings, less R2DE")


if __name__ == "__main__":
    main()
