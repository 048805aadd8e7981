"""One block's rows of each table of a `Calibration`."""

from collections.abc import Mapping
from itertools import groupby

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from ..files.answers import Answers
from .curves import GUESS, LOCATION, OFFSETS, SLOPE
from .design import Model
from .irt import Fit
from .item_analysis import Choice, RestScores, alpha, likelier_option, reliability, runs_backwards
from .item_fit import information_curve, item_fit, observed_curves
from .matrix import earned, lengths, person_sums, step_counts, with_values
from .references import BOUND
from .sample import Block

Columns = dict[str, ArrayLike]
SKIPPED = "(none)"


class BlockTables:
    """Each method gives a table's columns, in the user's unit. Ids are still places in the file's matrix."""

    def __init__(self, log: Answers, block: Block, fit: Fit, label: str, scaling: float) -> None:
        self.log, self.block, self.fit, self.label, self.scaling = log, block, fit, label, scaling
        design = block.design
        self.counts = step_counts(design.answers, design.steps)
        self.responses = self.counts.sum(axis=1)
        self.full_marks = self.counts[np.arange(len(design.steps)), design.steps]
        credit = np.nan_to_num(log.credit[block.items, : self.counts.shape[1]])
        self.share = (self.counts * credit).sum(axis=1) / self.responses
        self.mean = fit.groups[design.group, LOCATION].mean()
        rest = RestScores(design, fit)
        self.item_rest, self.mean_squares = rest.item_rest(), item_fit(fit)
        self.check_key = runs_backwards(self.item_rest, self.share, self.responses)
        self.likelier = np.full(len(block.items), "", object)
        self.choices: list[Choice] = []
        if log.options is not None:
            chosen = with_values(log.scores, log.options.chosen + 2)[block.people][:, block.items]
            names, key = (
                [column[item] for item in block.items] for column in (log.options.names, log.options.key)
            )
            self.choices = [choice for choice in rest.options(chosen, fit) if names[choice.item]]
            for item, choices in groupby(self.choices, lambda choice: choice.item):
                if (option := likelier_option([*choices], key[item], self.check_key[item])) is not None:
                    self.check_key[item], self.likelier[item] = True, names[item][option]

    def items(self, model: Model, other_flags: Mapping[str, np.ndarray]) -> Columns:
        fit, steps = self.fit, self.block.design.steps
        difficulty, slope = fit.difficulty / self.scaling, np.exp(fit.items[:, SLOPE])
        # Groups far apart need room for their items.
        apart = (fit.groups[:, LOCATION] - self.mean) / self.scaling
        bounded = np.clip(difficulty, apart.min() - BOUND, apart.max() + BOUND)
        marks = {
            "all right": self.full_marks == self.responses,
            "all wrong": self.counts[:, 0] == self.responses,
            "at bound": (bounded != difficulty) & ~other_flags["anchor"],
            "misfit": self.mean_squares.misfit,
            **other_flags,
            "check key": self.check_key,
        }
        suggestion = np.array(
            [f": {option} is likelier" if option else "" for option in self.likelier], object
        )
        columns: Columns = {
            "item_id": self.block.items,
            "difficulty": bounded,
            "se": fit.se / self.scaling,
            "responses": self.responses,
            "infit": self.mean_squares.infit,
            "outfit": self.mean_squares.outfit,
            "scale": self.label,
            "flags": _flags(marks) + suggestion,
            "proportion_correct": self.share,
            "item_rest": self.item_rest,
        }
        if model.parameters > 1:
            columns |= {"discrimination": slope, "discrimination_se": slope * fit.items_se[:, SLOPE]}
        if model.parameters > 2:
            guess = np.where(steps == 1, expit(fit.items[:, GUESS]), np.nan)
            columns |= {"guessing": guess, "guessing_se": guess * (1 - guess) * fit.items_se[:, GUESS]}
        if steps.max() > 1:
            rises = np.diff(np.pad(fit.items[:, OFFSETS:], ((0, 0), (1, 1)))) / slope[:, None] / self.scaling
            for step, rise in enumerate(rises.T, 1):
                columns[f"step_{step}"] = np.where((steps > 1) & (step <= steps), difficulty + rise, np.nan)
        return columns

    def abilities(self) -> Columns:
        answers, steps = self.block.design.answers, self.block.design.steps
        right = person_sums(answers, earned(answers) == steps.astype(np.int8)[answers.indices]).astype(int)
        marks = {
            "all right": right == lengths(answers),
            "all wrong": person_sums(answers, earned(answers)) == 0,
        }
        return {
            "user_id": self.block.people,
            "ability": self.fit.ability / self.scaling,
            "se": self.fit.ability_se / self.scaling,
            "responses": lengths(answers).astype(int),
            "right": right,
            "scale": self.label,
            "flags": _flags(marks),
            "group": self.block.group_names[self.block.design.group],
        }

    def groups(self) -> Columns:
        sd = self.fit.group_sd / self.scaling
        return {
            "scale": self.label,
            "group": self.block.group_names,
            "people": np.bincount(self.block.design.group),
            "ability_mean": self.fit.groups[:, LOCATION] / self.scaling,
            "ability_mean_se": self.fit.groups_se[:, LOCATION] / self.scaling,
            "ability_sd": sd,
            "ability_sd_se": sd * self.fit.groups_se[:, SLOPE],
        }

    def scale(self, origin: str, items: int) -> Columns:
        fit, share = self.fit, np.bincount(self.block.design.group) / len(self.block.people)
        return {
            "scale": self.label,
            "origin": origin,
            "items": [items],
            "people": len(fit.ability),
            "ability_mean": (origin != "people") * self.mean / self.scaling + 0.0,
            # The groups' errors are mostly their common origin's, so they do not average out.
            "ability_mean_se": (origin != "people") * share @ fit.groups_se[:, LOCATION] / self.scaling,
            "ability_sd": np.sqrt(share @ (fit.group_sd**2 + (fit.groups[:, LOCATION] - self.mean) ** 2))
            / self.scaling,
            "log_likelihood": fit.log_likelihood,
            "reliability": reliability(fit),
            "alpha": alpha(self.block.design),
        }

    def options(self) -> Columns:
        item, option, people, share, ability, correlation = np.reshape(self.choices, (-1, 6)).T
        item, option, known = self.block.items[item.astype(int)], option.astype(int), self.log.options
        return {
            "item_id": item,
            "option": np.array(
                [(*known.names[i], SKIPPED)[o] for i, o in zip(item, option, strict=True) if known], object
            ),
            "key": option == (known.key[item] if known else -1),
            "people": people.astype(int),
            "share": share,
            "mean_ability": ability / self.scaling,
            "option_rest": correlation,
        }

    def curves(self, drifted: np.ndarray) -> Columns:
        bands = [*observed_curves(self.fit, self.mean_squares.misfit | self.check_key | drifted)]
        item, ability, people, observed, fitted = np.reshape(bands, (-1, 5)).T
        return {
            "item_id": self.block.items[item.astype(int)],
            "ability": ability / self.scaling,
            "people": people,
            "observed": observed,
            "fitted": fitted,
        }

    def information(self) -> Columns:
        values = information_curve(self.fit) * self.scaling**2
        return {"scale": self.label, "ability": self.fit.grid / self.scaling, "information": values}


def _flags(marks: Mapping[str, np.ndarray]) -> np.ndarray:
    # Each combination is a binary number, so the words are joined once a combination and not once a row.
    codes, places = np.unique(
        sum(mark.astype(int) << n for n, mark in enumerate(marks.values())), return_inverse=True
    )
    return np.array(
        ["; ".join(word for n, word in enumerate(marks) if code >> n & 1) for code in codes], object
    )[places]


def stacked(parts: list[Columns]) -> pd.DataFrame:
    """The blocks' rows as one table. A single value fills its block, and a missing column is blank."""
    sizes = [max(np.size(column) for column in part.values() if np.ndim(column)) for part in parts]
    return pd.DataFrame(
        {
            name: np.concatenate(
                [
                    np.broadcast_to(part.get(name, np.nan), size)
                    for part, size in zip(parts, sizes, strict=True)
                ]
            )
            for name in max(parts, key=len)
        }
    )
