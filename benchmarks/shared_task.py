"""A model's estimates for KVL's unlabelled test items, as the shared task's scorer reads them.

QDE_DATA_DIR=DATA python benchmarks/shared_task.py MODEL {open,closed}
"""

import argparse
import os
from pathlib import Path

from modeling_qde import load_model, predict
from modeling_qde.files import write_table

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", help="trained by the recipe `best`")
parser.add_argument("track", choices=("open", "closed"))
options = parser.parse_args()

model = load_model(options.model)
model.config.typical = {}  # no item is doubted, since the scorer takes no blanks
for l1 in model.config.strata:
    found = predict(Path(os.environ["QDE_DATA_DIR"], "kvl-test-items", f"{l1}.csv"), model)
    output = Path(__file__).parent / "predictions" / options.track / "test" / l1 / "best_preds.csv"
    write_table(found[["item_id", "prediction"]].round(4), output)
