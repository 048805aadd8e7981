"""A calibration's result, as tables with the user's ids."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .answers import scores
from .blocks import Block
from .estimation import block_numbers, by_item
from .item_fit import item_fit
from .linking import Drift
from .rasch import RaschFit
from .references import BOUND, Reference


@dataclass(frozen=True)
class Calibration:
    """Difficulties and abilities, in logits divided by `scaling`. Higher is harder, and abler."""

    items: pd.DataFrame
    """item_id, difficulty, se, responses, infit, outfit, scale, flags; with anchors, drift and drift_se."""
    abilities: pd.DataFrame
    """user_id, ability, se, responses, right, scale, flags: a row for each block a person answered in."""
    scales: pd.DataFrame
    """scale, origin, items, people, ability_mean, ability_mean_se, ability_sd, log_likelihood."""
    removed: pd.DataFrame
    """rule, rows, items: what each rule took out of the log."""
    partial_credit: int
    """The number of answers with partial credit, which count as wrong."""
    scaling: float
    stretch: float | None
    """The factor by which the priors' predictions were spread out; None without priors."""
    widening: float | None
    """The factor by which the priors' intervals were widened."""
    notes: tuple[str, ...]
    """What a reader of the tables should know, in sentences."""

    @property
    def unit(self) -> str:
        return "logits" if self.scaling == 1 else f"logits / {self.scaling:g}"

    def summary(self) -> str:
        """What was calibrated, and how precisely."""
        errors = self.items["se"][~self.flagged("anchor")]
        typical = f", and the typical standard error is {errors.median():.2f}" if len(errors) else ""
        return (
            f"Calibrated {len(self.items):,} items from {self.items['responses'].sum():,} answers by "
            f"{self.abilities['user_id'].nunique():,} people. Difficulties are in {self.unit}, "
            f"higher is harder{typical}."
        )

    def flagged(self, flag: str) -> pd.Series:
        """Which items carry a flag."""
        return self.items["flags"].str.contains(flag, regex=False)


def _flags(count: np.ndarray, right: np.ndarray, others: dict[str, np.ndarray]) -> np.ndarray:
    marks = {"all right": right == count, "all wrong": right == 0, **others}
    # Each combination is a binary number, so the words are joined once a combination and not once a row.
    words = [
        "; ".join(word for n, word in enumerate(marks) if code >> n & 1) for code in range(2 ** len(marks))
    ]
    return np.array(words, object)[sum(mark.astype(int) << n for n, mark in enumerate(marks.values()))]


def item_columns(
    blocks: list[Block],
    fits: list[RaschFit],
    labels: list[str],
    anchors: Reference,
    drift: Drift | None,
    no_prior: np.ndarray,
    scaling: float,
) -> dict[str, np.ndarray]:
    """The item table's columns but for the ids."""
    parts = [
        (fit.difficulty / scaling, fit.se / scaling, *scores(block.answers.T), *item_fit(block.answers, fit))
        for block, fit in zip(blocks, fits, strict=True)
    ]
    estimate, se, count, right, infit, outfit, misfit = (
        by_item(blocks, list(part)) for part in zip(*parts, strict=True)
    )
    fixed = anchors.known
    flags = {"at bound": ~fixed & (abs(estimate) > BOUND), "misfit": misfit, "no prior": no_prior}
    if drift is not None:
        flags |= {"anchor": fixed, "drifted": drift.drifted}
    return {
        "difficulty": np.where(fixed, anchors.difficulty / scaling, np.clip(estimate, -BOUND, BOUND)),
        "se": np.where(fixed, anchors.sd / scaling, se),
        "responses": count,
        "infit": infit,
        "outfit": outfit,
        "scale": np.array(labels)[block_numbers(blocks)],
        "flags": _flags(count, right, flags),
        **({} if drift is None else {"drift": drift.size / scaling, "drift_se": drift.se / scaling}),
    }


def ability_columns(
    blocks: list[Block], fits: list[RaschFit], labels: list[str], scaling: float
) -> dict[str, np.ndarray]:
    """The ability table's columns but for the ids, block after block."""
    count, right = np.hstack([scores(block.answers) for block in blocks])
    return {
        "ability": np.concatenate([fit.ability for fit in fits]) / scaling,
        "se": np.concatenate([fit.ability_se for fit in fits]) / scaling,
        "responses": count,
        "right": right,
        "scale": np.repeat(np.array(labels, object), [len(block.people) for block in blocks]),
        "flags": _flags(count, right, {}),
    }


def scale_table(fits: list[RaschFit], labels: list[str], origins: list[str], scaling: float) -> pd.DataFrame:
    """A row for each block."""
    return pd.DataFrame(
        {
            "scale": label,
            "origin": origin,
            "items": len(fit.difficulty),
            "people": len(fit.ability),
            "ability_mean": fit.mean / scaling,
            "ability_mean_se": fit.mean_se / scaling,
            "ability_sd": fit.sd / scaling,
            "log_likelihood": fit.log_likelihood,
        }
        for fit, label, origin in zip(fits, labels, origins, strict=True)
    )
