"""Reading and calibrating a million answers, as a long log and as a wide table of which a tenth is filled."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd

from modeling_qde.files.answers import read_answers
from modeling_qde.psychometrics import calibrate

PEOPLE, ITEMS = 10_000, 1_000


def seconds(job: Callable[[], object]) -> float:
    return min(repeat(job, number=1, repeat=3))


def main() -> None:
    rng = np.random.default_rng(0)
    right = rng.logistic(size=(PEOPLE, ITEMS)) < rng.normal(size=(PEOPLE, 1)) - rng.normal(size=ITEMS)
    wide = pd.DataFrame(np.where(rng.random(right.shape) < 0.1, right, np.nan)).add_prefix("i")
    wide = wide.rename_axis(index="user_id", columns="item_id")
    long = wide.stack().dropna().astype(int).rename("correct").reset_index()
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "long.csv"), Path(folder, "wide.csv")
        long.to_csv(files[0], index=False)
        wide.astype("Int8").to_csv(files[1])
        print("| input | step | long, s | wide, s | ratio |\n|---|---|---|---|---|")
        for name, sources in {"CSV": files, "data frame": (long, wide)}.items():
            for step in (read_answers, calibrate):
                first, second = (seconds(partial(step, source)) for source in sources)
                print(f"| {name} | {step.__name__} | {first:.2f} | {second:.2f} | {second / first:.1f} |")


if __name__ == "__main__":
    main()
