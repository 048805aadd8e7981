"""Calibration's time, accuracy and peak memory against other libraries, and on the largest log of the papers.

The rivals are `pip install mirt==1.2.0` and, with Rscript on the path, R's mirt and TAM. Each run has a fresh
process and gets a table of answers in memory. The rivals keep their default settings, with standard errors
off; qde also reads the table, and gives errors, fit and item analysis. The large log is timed from CSV.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measure import apart, peak_mb, show

from modeling_qde.psychometrics import calibrate
from modeling_qde.psychometrics.simulation import simulate_log

PEOPLE, LENGTH, STEPS = 10_000, 100, 3
DESIGNS = {"dense": 100, "sparse": 1000}
MODELS = ("rasch", "2pl", "3pl", "gpcm")
# For each R library, how it fits each model, and how its difficulties are read from the fit.
R_CALLS = {
    "r-mirt": (
        "mirt",
        {
            model: f"mirt(x, 1, '{name}', verbose=FALSE)"
            for model, name in zip(MODELS, ("Rasch", "2PL", "3PL", "gpcm"), strict=True)
        },
        "p <- coef(fit, IRTpars=TRUE, simplify=TRUE)$items; "
        "b <- rowMeans(p[, grep('^b', colnames(p)), drop=FALSE])",
    ),
    "r-tam": (
        "TAM",
        {
            "rasch": "tam.mml(x, verbose=FALSE)",
            "2pl": "tam.mml.2pl(x, verbose=FALSE)",
            "3pl": "tam.mml.3pl(x, est.guess=1:ncol(x), guess=rep(0.2, ncol(x)), verbose=FALSE)",
            "gpcm": "tam.mml.2pl(x, irtmodel='GPCM', verbose=FALSE)",
        },
        "top <- ncol(fit$AXsi); b <- -fit$AXsi[, top] / fit$B[, top, 1]",
    ),
}


def simulate(model, people, items, length):
    """A long log, and the true difficulties."""
    rng = np.random.default_rng(0)
    truth, ability = rng.normal(size=items), rng.normal(size=people)
    slope = 1.0 if model == "rasch" else rng.lognormal(0.1, 0.3, items)
    guess = rng.uniform(0.1, 0.3, items) if model == "3pl" else 0.0
    log = simulate_log(truth, ability, rng, length, slope, guess)
    if model == "gpcm":  # the sum of several tries at one item follows the partial credit model
        logits = slope[log["item_id"]] * (ability[log["user_id"]] - truth[log["item_id"]])
        log["correct"] = rng.binomial(STEPS, 1 / (1 + np.exp(-logits)))
    return log, truth


def write_table(path, model, people, items):
    log, truth = simulate(model, people, items, LENGTH)
    log.pivot(index="user_id", columns="item_id", values="correct").add_prefix("i").to_csv(
        path, index=False, float_format="%.0f"
    )
    return truth


def qde(answers, model):
    start = time.perf_counter()
    items = calibrate(answers, irt=model.replace("gpcm", "2pl")).items
    order = items["item_id"].str.lstrip("i").astype(int).argsort()
    return time.perf_counter() - start, items["difficulty"].to_numpy()[order]


def mirt(table, model):
    from mirt import fit_mirt

    matrix = table.fillna(-1).to_numpy(int)
    start = time.perf_counter()
    fitted = fit_mirt(matrix, model.replace("rasch", "1pl").upper(), compute_standard_errors=False).model
    return time.perf_counter() - start, fitted.steps.mean(axis=1) if model == "gpcm" else np.ravel(
        fitted.difficulty
    )


def in_python(library, path, model):
    return {"qde": qde, "mirt": mirt}[library](pd.read_csv(path), model)


def in_r(library, path, model, patience):
    package, calls, difficulties = R_CALLS[library]
    script = (
        f"suppressMessages(library({package})); x <- read.csv('{path}'); "
        f"seconds <- system.time(fit <- {calls[model]})[['elapsed']]; {difficulties}; cat('\\n', seconds, b)"
    )
    try:
        done = subprocess.run(
            ["Rscript", "-e", script], capture_output=True, text=True, check=True, timeout=patience
        )
    except subprocess.TimeoutExpired:
        return np.inf, np.nan
    seconds, *found = map(float, done.stdout.splitlines()[-1].split())
    return seconds, np.array(found)


def write_large_log(path, size):
    log, truth = simulate("2pl", round(34_696 * size), round(13_603 * size), 211)
    log.to_csv(path, index=False)
    return len(log), truth


def from_csv(path, model):
    return *qde(path, model), peak_mb()


def rms(values):
    return float(np.sqrt(np.mean(values**2)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rivals", nargs="*", choices=("mirt", *R_CALLS), default=["mirt"])
    parser.add_argument("--models", nargs="*", choices=MODELS, default=MODELS[:3])
    parser.add_argument("--designs", nargs="*", choices=(*DESIGNS, "large"), default=[*DESIGNS, "large"])
    parser.add_argument("--patience", type=float, default=60, help="seconds until a run of R is stopped")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "answers.csv")
        for design in (design for design in args.designs if design in DESIGNS):
            rows = []
            for model in args.models:
                truth = apart(write_table, path, model, PEOPLE, DESIGNS[design])
                runs = {
                    name: in_r(name, path, model, args.patience)
                    if name in R_CALLS
                    else apart(in_python, name, path, model)
                    for name in ("qde", *args.rivals)
                }
                rows += [
                    (model, name, seconds, seconds / runs["qde"][0], rms(b - truth))
                    for name, (seconds, b) in runs.items()
                ]
            title = f"{PEOPLE:,} people, each with {LENGTH} of {DESIGNS[design]:,} items"
            show(rows, "model", "library", "seconds", "times qde's", "RMSE to truth", title=title)
        if "large" in args.designs:
            rows = []
            for size in (0.25, 1):
                answers, truth = apart(write_large_log, path, size)
                for model in MODELS[:2]:
                    seconds, _, peak = apart(from_csv, path, model)
                    rows.append((answers, len(truth), model, seconds, 1e6 * seconds / answers, peak))
            show(rows, "answers", "items", "model", "seconds", "per million", "peak MB", title="From CSV")


if __name__ == "__main__":
    main()
