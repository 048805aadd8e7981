"""Estimates for English words by themselves: from the packaged table, or from a model."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

from ..model.errors import InputError
from ..model.items import MAX_WORD_CHARACTERS, VocabularyItem
from .lexicon import STEPS, Lexicon

if TYPE_CHECKING:
    from ..model.modeling_vocabulary import MmBertForDifficultyWithPOS

Model: TypeAlias = "str | os.PathLike[str] | MmBertForDifficultyWithPOS"

ESTIMATES = ["prediction", "lower", "upper"]
MEAN = "mean"  # the key of the quantiles that serve any other L1


@dataclass(frozen=True)
class Estimates:
    """For one L1. `frame` has the `ESTIMATES` and a `note` for each word, and `remark` holds for them all."""

    frame: pd.DataFrame
    higher_is: str
    quantiles: Sequence[float] = ()  # of KVL's scores, where the estimates are on that scale
    remark: str = ""

    @property
    def percentiles(self) -> pd.Series:
        """The percentage of KVL's words that proved easier than each estimate."""
        values = self.frame["prediction"]
        if not self.quantiles:
            return values * np.nan
        below = np.interp(values, self.quantiles, np.linspace(0, 100, len(self.quantiles)))
        return pd.Series(100 - below).round()


def from_table(lexicon: Lexicon, words: Sequence[str], l1: str) -> Estimates:
    rows = lexicon.rows(words)
    if l1 in lexicon.l1s:
        value, half, remark = rows[l1] / STEPS, rows[f"half_width_{l1}"] / STEPS, ""
    else:
        value, half = rows[lexicon.l1s].mean(axis=1) / STEPS, np.nan
        remark = f"{l1} was not measured, so it has the mean of {', '.join(lexicon.l1s)}, and no interval"
    frame = pd.DataFrame({"prediction": value, "lower": value - half, "upper": value + half}).round(3)
    return Estimates(
        frame.assign(note=""), "easier", lexicon.quantiles.get(l1, lexicon.quantiles[MEAN]), remark
    )


def open_model(model: Model) -> "MmBertForDifficultyWithPOS":
    from ..pretrained import load_model

    opened = load_model(model)
    if opened.config.task != VocabularyItem.task:
        raise InputError(f"words need a vocabulary model, and this is a {opened.config.task} model")
    return opened


def from_model(
    model: "MmBertForDifficultyWithPOS", lexicon: Lexicon, words: Sequence[str], l1: str
) -> Estimates:
    """An L1 that the model lacks gets the mean of those that it has, as it does from the table."""
    known = list(model.known_strata) or [l1]
    asked = [word for word in dict.fromkeys(words) if 0 < len(word) <= MAX_WORD_CHARACTERS]
    results = [ask(model, asked, code) for code in ([l1] if l1 in known else known)]
    if len(ways := {way for result in results for way in result["higher_is"]}) > 1:
        raise InputError(f"the model's L1s are on scales that run both ways, so {l1} cannot have their mean")
    frame, remark = results[0], ""
    if l1 not in known:
        mean = sum(result["prediction"] for result in results) / len(results)
        frame = frame.assign(prediction=mean, lower=np.nan, upper=np.nan)
        remark = f"{l1} was not measured, so it has the mean of {', '.join(known)}, and no interval"
    run = model.config.run
    on_kvl_scale = run.dataset.name == "kvl" and (l1 in known or set(known) == set(lexicon.l1s))
    return Estimates(
        frame.reindex(words).reset_index(drop=True).fillna({"note": ""})[[*ESTIMATES, "note"]],
        ways.pop() if ways else model.config.higher_is,
        lexicon.quantiles.get(l1, lexicon.quantiles[MEAN]) if on_kvl_scale else (),
        remark,
    )


def ask(model: "MmBertForDifficultyWithPOS", words: Sequence[str], l1: str) -> pd.DataFrame:
    """The model's results for distinct words with no prompt or context, indexed by the words."""
    results = model.predict([{"en_target_word": word, "L1": l1} for word in words])
    frame = pd.DataFrame(results, index=pd.Index(words), columns=[*ESTIMATES, "note", "higher_is"])
    return frame.astype(dict.fromkeys(ESTIMATES, float))
