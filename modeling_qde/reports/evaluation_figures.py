"""The figures of the evaluation report."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from scipy.stats import binned_statistic_2d

from ..metrics.bootstrap import CONFIDENCE
from ..metrics.systems import MODEL, R2DE, RIVAL, SHRUNK_MEAN, STRATUM_MEAN, ZERO_R, owner
from .page import BLUE, GREY, ORANGE, Page

_MARKS = {
    MODEL: ("o", BLUE),
    RIVAL: ("D", ORANGE),
    R2DE: ("^", "#3f7d4e"),
    STRATUM_MEAN: ("s", GREY),
    SHRUNK_MEAN: ("v", GREY),
    ZERO_R: ("x", "black"),
}
_MOST_PARTS = 12
_FEWEST_IN_CELL = 3


def predicted_against_true(
    page: Page, name: str, predicted: np.ndarray, true: np.ndarray, scale: str
) -> None:
    with page.figure(f"{owner(name)} estimates. Perfect ones would lie on the dashed line.", 4.0) as figure:
        axes = figure.subplots()
        axes.scatter(
            true, predicted, 12, _MARKS[name][1], alpha=np.clip(12 / len(true) ** 0.5, 0.05, 0.8), lw=0
        )
        ends = [min(true.min(), predicted.min()), max(true.max(), predicted.max())]
        axes.plot(ends, ends, color="black", linestyle="--", linewidth=0.8)
        axes.set(xlabel=f"True {scale}", ylabel=f"Predicted {scale}")


def error_bars(page: Page, rows: pd.DataFrame, caption: str) -> None:
    """Each system's RMSE in each part that `rows` of the metrics have."""
    sizes = rows.drop_duplicates("part").set_index("part")["rows"]
    shown = sizes[sizes.index.isin(sizes.nlargest(_MOST_PARTS).index)]
    caption += f" Bars are {CONFIDENCE:.0%} intervals; brackets count rows."
    if len(shown) < len(sizes):
        caption += f" These are the {len(shown)} largest."
    systems = [name for name in _MARKS if name in set(rows["system"])]
    with page.figure(caption, max(2.6, 1.2 + 0.11 * len(shown) * (len(systems) + 1))) as figure:
        axes = figure.subplots()
        for place, name in enumerate(systems):
            scores = rows[rows["system"] == name].set_index("part").loc[shown.index]
            heights = np.arange(len(shown)) + (place + 1) / (len(systems) + 1) - 0.5
            marker, colour = _MARKS[name]
            axes.hlines(heights, scores["rmse_low"], scores["rmse_high"], color=colour, linewidth=1)
            axes.plot(scores["rmse"], heights, marker, color=colour, markersize=4, label=name)
        for band in range(0, len(shown), 2):
            axes.axhspan(band - 0.5, band + 0.5, color=GREY, alpha=0.08, linewidth=0)
        labels = [
            f"{part if len(part) <= 20 else part[:19] + '…'}\n({size:,})" for part, size in shown.items()
        ]
        axes.set_yticks(range(len(shown)), labels, fontsize=9)
        axes.set(ylim=(len(shown) - 0.5, -0.5), xlim=(0, None), xlabel="RMSE (lower is better)")
        figure.legend(loc="outside upper center", ncols=4, fontsize=9, columnspacing=0.8, handletextpad=0)


def heat_maps(
    page: Page, lengths: np.ndarray, true: np.ndarray, errors: Mapping[str, np.ndarray], scale: str
) -> None:
    """Counts, then each system's mean error, by input length and true label."""
    edges, points = [], []
    for values, bins, whole in ((lengths, 6, True), (true, 8, False)):
        low, high = np.quantile(values, [0.02, 0.98])
        ticks = np.asarray(MaxNLocator(bins, integer=whole).tick_values(low, high if high > low else low + 1))
        edges.append(ticks)
        points.append(np.clip(values, ticks[0], ticks[-1]))
    counts = binned_statistic_2d(*points, None, "count", edges).statistic
    means = {
        name: np.where(
            counts >= _FEWEST_IN_CELL, binned_statistic_2d(*points, values, "mean", edges).statistic, np.nan
        )
        for name, values in errors.items()
    }
    largest = np.nan_to_num(list(means.values())).max()
    maps = [
        ("Number of rows. The outer cells include all beyond them.", np.where(counts, counts, np.nan), None)
    ]
    maps += [
        (
            f"{owner(name)} MAE: darker is worse. Cells under {_FEWEST_IN_CELL} rows are blank.",
            cells,
            largest,
        )
        for name, cells in means.items()
    ]
    for caption, cells, most in maps:
        colours, top = ("Blues", counts.max()) if most is None else ("Oranges", most or 1)
        digits = 0 if most is None or top >= 100 else 1 if top >= 1 else 2
        with page.figure(caption) as figure:
            axes = figure.subplots()
            axes.pcolormesh(
                *edges, cells.T, cmap=colours, vmin=0, vmax=top, edgecolors="white", linewidth=0.5
            )
            for x, y in np.argwhere(np.isfinite(cells)):
                centre = edges[0][x : x + 2].mean(), edges[1][y : y + 2].mean()
                colour = "white" if cells[x, y] > 0.6 * top else "black"
                axes.text(
                    *centre, f"{cells[x, y]:.{digits}f}", color=colour, ha="center", va="center", size=9
                )
            axes.set(
                xticks=edges[0], yticks=edges[1], xlabel="Input length in characters", ylabel=f"True {scale}"
            )


def layer_shares(page: Page, mixes: Mapping[str, Mapping[str, float]]) -> None:
    with page.figure("How much each task reads of each layer. All start at the dashed line.", 3.0) as figure:
        axes, width = figure.subplots(), 0.8 / len(mixes)
        for place, ((task, shares), colour) in enumerate(zip(mixes.items(), (BLUE, ORANGE), strict=False)):
            layers = np.array(list(map(int, shares)))
            axes.bar(
                layers - 0.4 + (place + 0.5) * width, list(shares.values()), width, color=colour, label=task
            )
        axes.axhline(1 / len(layers), color="black", linestyle="--", linewidth=0.8)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="Encoder layer (higher is nearer the output)", ylabel="Share of the mix")
        figure.legend(loc="outside upper center", ncols=2)
