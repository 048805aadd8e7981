"""An evaluation's figures as tables for people, the same in the terminal and on the page."""

from collections.abc import Iterator, Mapping

import pandas as pd

from ..metrics.bootstrap import CONFIDENCE, FEWEST_ITEMS
from ..metrics.errors import ALL
from ..metrics.scores import CLONES, EXTREME, TAIL, UNSEEN
from ..metrics.systems import MEANS, MODEL, RIVAL
from .result import Evaluation

BRACKETS = f"Brackets are {CONFIDENCE:.0%} bootstrap intervals over families of items."
MOST_PARTS = 50
ERRORS = {"rmse": "RMSE", "mae": "MAE"}
_AGREEMENT = {"pearson": "Pearson", "spearman": "Spearman"}
_CALIBRATION = {"slope": "slope", "coverage": "coverage", "width": "width"}
_CALIBRATION_CAPTION = (
    "Calibration: the slope of truth on prediction is 1 at best, and lower if estimates are too spread out. "
    "Prediction intervals, if any, have a coverage of the true values and a mean width."
)
_GAINS = {"rmse_gain": "RMSE gain", "mae_gain": "MAE gain"}


def tables(result: Evaluation, subset: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """The tables that a subset has, each with a sentence on how to read it."""
    rows = result.metrics[result.metrics["subset"] == subset]
    sizes = rows.drop_duplicates("part").set_index("part")["rows"]
    rows = rows[rows["part"].isin(sizes.nlargest(MOST_PARTS + 1).index)]  # the total is one of them
    part = result.bank.items[0].stratum_column
    cut = f" These are the {MOST_PARTS} largest {part}s; the JSON has all." * (len(sizes) > MOST_PARTS + 1)
    sizeable = rows[(rows["part"] == ALL) | (rows["families"] >= FEWEST_ITEMS)]
    paired = rows[(rows["part"] == ALL) | (rows["system"] == RIVAL)]
    for caption, chosen, metrics in (
        ("Error: lower is better." + cut, rows, ERRORS),
        ("Correlation: higher is better.", sizeable, _AGREEMENT),
        (_CALIBRATION_CAPTION, sizeable[~sizeable["system"].isin(MEANS)], _CALIBRATION),
        (f"Paired: how much lower the {MODEL}'s error is than each system's.", paired, _GAINS),
    ):
        if len(frame := table(chosen, part, metrics)):
            yield caption, frame
    if "rmse_sd" in rows and subset == ALL:
        totals, shown = rows[rows["part"] == ALL], ERRORS | _AGREEMENT
        spread = {
            title: [
                f"{x:z.3f} ± {sd:.3f}" if pd.notna(x) else ""
                for x, sd in totals[[name, f"{name}_sd"]].to_numpy()
            ]
            for name, title in shown.items()
        }
        seeds = len(result.systems[MODEL].runs)
        yield f"Mean and standard deviation over {seeds} seeds.", totals[["system"]].assign(**spread)


def subsets(result: Evaluation) -> dict[str, str]:
    """The subsets that the result has, with their titles."""
    titles = {
        ALL: "All items",
        UNSEEN: "Unseen items",
        CLONES: "More clones of training items",
        EXTREME: f"Extreme items (the lowest and highest {TAIL:.0%} of labels)",
    }
    return {name: title for name, title in titles.items() if (result.metrics["subset"] == name).any()}


def table(rows: pd.DataFrame, part: str, metrics: Mapping[str, str]) -> pd.DataFrame:
    """The rows that have any of `metrics`, each with its interval. A part is named on its first row."""
    rows = rows.dropna(subset=list(metrics), how="all")
    first = ~rows["part"].duplicated()
    sized = rows["part"] + rows["rows"].map(" ({:,})".format).astype("str")
    frame = pd.DataFrame({f"{part} (rows)": sized.where(first, ""), "system": rows["system"]})
    for name, title in metrics.items():
        if rows[name].notna().any():
            frame[title] = [
                _cell(name, *cells) for cells in rows[[name, f"{name}_low", f"{name}_high"]].to_numpy()
            ]
    return frame


def _cell(name: str, value: float, low: float, high: float) -> str:
    if pd.isna(value):
        return ""
    form, ends = (".0%", ".0%") if name == "coverage" else ("z.3f", "z.3f" if "gain" in name else "z.2f")
    if pd.isna(low) or name == "width":
        return format(value, form)
    return f"{value:{form}} [{low:{ends}},\N{NO-BREAK SPACE}{high:{ends}}]"
