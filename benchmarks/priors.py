"""How many answers per item do priors save, at equal error?

Each simulated pilot is a form of 40 new items, taken by a group half a logit abler than the bank's people.
The model's predictions correlate with the true difficulties as given, and their intervals are honest.
Errors are taken about the form's mean, because a pilot without priors cannot know the bank's origin.
"""

import argparse

import numpy as np
import pandas as pd

from modeling_qde.cli.terminal import print_table
from modeling_qde.model.errors import InputError
from modeling_qde.psychometrics import calibrate
from modeling_qde.psychometrics.simulation import simulate_log

ITEMS, BANK_SD, GROUP_MEAN = 40, 1.0, 0.5
PILOTS = (10, 25, 50, 100)
WITHOUT_PRIORS = (10, 15, 25, 35, 50, 70, 100, 140, 200)


def trial(people: int, correlation: float | None, seed: int) -> tuple[float, float]:
    """One pilot's mean squared error, and the share of 95% intervals that cover on the bank's scale."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(0, BANK_SD, ITEMS)
    log = simulate_log(truth, rng.normal(GROUP_MEAN, 1, people), rng)
    priors = None
    if correlation is not None:
        error_sd = BANK_SD * np.sqrt(1 - correlation**2)
        prediction = correlation**2 * truth + correlation * rng.normal(0, error_sd, ITEMS)
        bounds = {"lower": prediction - 1.645 * error_sd, "upper": prediction + 1.645 * error_sd}
        priors = pd.DataFrame({"item_id": range(ITEMS), "prediction": prediction, **bounds})
    try:
        items = calibrate(log, priors=priors, min_responses=1).items
    except InputError:
        return np.nan, np.nan
    error = items["difficulty"] - truth[items["item_id"].astype(int)]
    return error.var(), (error.abs() < 1.96 * items["se"]).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=100, help="pilots for each cell")
    seeds = range(parser.parse_args().repeats)
    plain = np.sqrt([np.mean([trial(people, None, seed)[0] for seed in seeds]) for people in WITHOUT_PRIORS])
    rows = []
    for correlation in (0.0, 0.5, 0.85):
        for people in PILOTS:
            trials = np.array([trial(people, correlation, seed) for seed in seeds])
            squared, coverage = np.nanmean(trials, axis=0)
            needed = np.exp(np.interp(-np.log(squared) / 2, -np.log(plain), np.log(WITHOUT_PRIORS)))
            rows.append(
                {
                    "r": correlation,
                    "answers": people,
                    "RMSE": np.sqrt(squared),
                    "without": plain[WITHOUT_PRIORS.index(people)],
                    "equal at": round(needed),
                    "saved": round(needed) - people,
                    "coverage": coverage,
                    "refused": np.isnan(trials[:, 0]).sum(),
                }
            )
    print_table(pd.DataFrame(rows), "Answers per item with priors, and what the same error takes without")


if __name__ == "__main__":
    main()
