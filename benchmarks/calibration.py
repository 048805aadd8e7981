"""Calibration's time and peak memory, against mirt and pyirt, and on the question paper's largest log.

Install the rivals first: pip install mirt==1.2.0 pyirt==0.3.4
Each run has a fresh process. In the comparison, each library gets the answers in memory in the form that it
asks for, and only qde is asked for standard errors and item fit. The large logs are timed from CSV.
"""

import argparse
import multiprocessing
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from measure import apart, peak_mb, show

from modeling_qde.psychometrics import calibrate
from modeling_qde.psychometrics.simulation import simulate_log

Run = Callable[[], np.ndarray]


def by_id(items: pd.DataFrame) -> np.ndarray:
    return items["difficulty"].to_numpy()[items["item_id"].astype(int).argsort()]


def qde(path: Path) -> Run:
    log = pd.read_csv(path, dtype=str)
    return lambda: by_id(calibrate(log, ability_sd=1, min_responses=1).items)


def qde_from_csv(path: Path) -> Run:
    return lambda: by_id(calibrate(path, min_responses=1).items)


def mirt(path: Path) -> Run:
    from mirt import fit_mirt

    person, item, correct = pd.read_csv(path).to_numpy().T
    matrix = np.full((person.max() + 1, item.max() + 1), -1)
    matrix[person, item] = correct
    return lambda: np.ravel(fit_mirt(matrix, "1PL", compute_standard_errors=False).model.difficulty)


def pyirt(path: Path) -> Run:
    import logging

    from pyirt import irt

    logging.disable()
    multiprocessing.set_start_method("fork", force=True)  # pyirt's workers cannot be spawned
    log = list(pd.read_csv(path).itertuples(index=False, name=None))

    def run() -> np.ndarray:
        found = irt(log, alpha_bnds=[1, 1], beta_bnds=[-5, 5], nargout=1, mode="production")
        return -np.array([found[item]["beta"] for item in sorted(found)])

    return run


def write_log(path: Path, people: int, items: int, length: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    truth = rng.normal(size=items)
    simulate_log(truth, rng.normal(size=people), rng, length).to_csv(path, index=False)
    return truth


def measure(prepare: Callable[[Path], Run], path: Path) -> tuple[float, float, np.ndarray]:
    run = prepare(path)
    start = time.perf_counter()
    difficulty = run()
    return time.perf_counter() - start, peak_mb(), difficulty


def rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--size", type=float, default=1, help="the share of the full numbers of people and items"
    )
    parser.add_argument("--rivals", nargs="*", choices=("mirt", "pyirt"), default=("mirt", "pyirt"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        people = round(20_000 * args.size)
        truth = apart(write_log, path, people, people // 10, 50)
        systems = [qde, *(rival for rival in (mirt, pyirt) if rival.__name__ in args.rivals)]
        runs = {system.__name__: apart(measure, system, path) for system in systems}
        rows = [
            (name, seconds, seconds / runs["qde"][0], peak, rms(b - truth), rms(b - runs["qde"][2]))
            for name, (seconds, peak, b) in runs.items()
        ]
        headers = ["library", "seconds", "times qde's", "peak MB", "RMSE to truth", "RMS gap to qde"]
        show(rows, *headers, title=f"{50 * people:,} answers, {len(truth):,} items")

        large = []
        for share in (args.size / 4, args.size):
            people, items = round(34_696 * share), round(13_603 * share)
            truth = apart(write_log, path, people, items, 211)
            seconds, peak, b = apart(measure, qde_from_csv, path)
            large.append((211 * people, items, seconds, seconds / (211e-6 * people), peak, rms(b - truth)))
        headers = ["answers", "items", "seconds", "per million", "peak MB", "RMSE to truth"]
        show(large, *headers, title="From CSV to result")


if __name__ == "__main__":
    main()
