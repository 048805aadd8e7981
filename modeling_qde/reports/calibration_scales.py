"""The part of a calibration's report that shows each scale: its Wright map, information and groups."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..psychometrics import Calibration
from .page import BLUE, GREY, Page

_SCALES, _GROUPS, _BINS = 6, 10, 26
_NAMED_ITEMS, _LINE = 150, 42
"""The most items that a map names, and the characters that fit on one of its lines."""


def readable(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=lambda name: name.replace("_", " "))


def add_scales(page: Page, result: Calibration) -> None:
    page.heading("Wright map and information")
    page.text(
        "People and items on one scale. A person level with an item is as likely to know it as not, so a "
        "test measures best where its items face its people."
    )
    scales = result.scales["scale"].unique()
    if len(scales) > _SCALES:
        page.text(f"These are the {_SCALES} largest of {len(scales):,} scales.")
    for scale in scales[:_SCALES]:
        ability, items, information, groups = (
            table[table["scale"] == scale]
            for table in (result.abilities, result.items, result.information, result.groups)
        )
        _wright_map(page, scale, ability, items, result.unit)
        _information(page, scale, information, result.unit)
        if (groups["group"] != "all").any():
            _groups(page, scale, groups, result.unit)
    page.heading("Scales")
    page.table(
        readable(result.scales.drop(columns="log_likelihood")),
        "A row for each block. Its origin is the mean of its people, or comes from anchors or priors. "
        "Reliability is the share of the differences between people that the answers reveal; Cronbach's "
        "alpha is given where everyone answered every item.",
    )
    if len(groups := result.groups[result.groups["group"] != "all"]):
        page.table(readable(groups), "Groups.", limit=len(groups))


def _wright_map(page: Page, scale: str, people: pd.DataFrame, items: pd.DataFrame, unit: str) -> None:
    edges = np.histogram_bin_edges(np.concatenate([people["ability"], items["difficulty"]]), _BINS)
    with page.figure(f"{scale}: people and {len(items):,} items. A dashed line is a mean.", 4.8) as figure:
        left, right = figure.subplots(1, 2, sharey=True, width_ratios=(1, 3))
        _bars(left, people["ability"].repeat(people.get("count", 1)), edges, GREY)
        if len(items) > _NAMED_ITEMS:
            _bars(right, items["difficulty"], edges, BLUE)
        else:
            for place, names in items["item_id"].groupby(np.digitize(items["difficulty"], edges[1:-1])):
                middle = edges[place : place + 2].mean()
                right.text(0.03, middle, _one_line(names.tolist()), va="center", fontsize=8, color=BLUE)
            right.set_xticks([])
        left.invert_xaxis()
        left.set(xlabel="People", ylabel=f"{unit.capitalize()} (higher is abler, harder)")
        right.set_xlabel("Items")


def _bars(axes: Axes, values: pd.Series, edges: np.ndarray, colour: str) -> None:
    axes.hist(values, edges.tolist(), orientation="horizontal", color=colour, rwidth=0.9)
    axes.axhline(values.mean(), color="black", linestyle="--", linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(2, integer=True))


def _one_line(names: list[str]) -> str:
    """As many of the names as fit, and a count of the others."""
    names = [name if len(name) < _LINE - 4 else f"{name[: _LINE - 6]}…" for name in names]
    shown = max(1, int((np.cumsum([len(name) + 2 for name in names]) <= _LINE - 2).sum()))
    return ", ".join(names[:shown]) + (f" +{len(names) - shown}" if shown < len(names) else "")


def _information(page: Page, scale: str, information: pd.DataFrame, unit: str) -> None:
    # Blocks that anchors put on one scale each have a curve, which starts again from the left.
    blocks = information.groupby((information["ability"].diff() < 0).cumsum())
    peak = information.loc[information["information"].idxmax()]
    caption = (
        f"{scale}: the information of an average person's test. It is highest near {peak['ability']:z.1f}, "
        f"where an ability is measured with a standard error of {peak['information'] ** -0.5:.2f}."
    )
    with page.figure(caption) as figure:
        axes = figure.subplots()
        for _, block in blocks:
            axes.plot(block["ability"], block["information"], color=BLUE)
        axes.set(ylim=0, xlabel=f"Ability in {unit}", ylabel="Information (higher is more precise)")


def _groups(page: Page, scale: str, groups: pd.DataFrame, unit: str) -> None:
    shown = groups.nlargest(_GROUPS, "people").sort_values("ability_mean")
    mean, sd = shown["ability_mean"], shown["ability_sd"]
    ability = np.linspace((mean - 3.2 * sd).min(), (mean + 3.2 * sd).max(), 200)
    which = f"the {_GROUPS} largest groups" if len(groups) > _GROUPS else "the groups"
    with page.figure(f"{scale}: the fitted distributions of {which}.", max(2.4, 0.5 * len(shown))) as figure:
        axes = figure.subplots()
        for row, (centre, spread) in enumerate(zip(mean, sd, strict=True)):
            density = np.exp(-(((ability - centre) / spread) ** 2) / 2) * sd.min() / spread
            axes.fill_between(ability, row, row + 0.9 * density, color=BLUE, alpha=0.5, linewidth=0)
            axes.plot([centre, centre], [row, row + 0.9 * density.max()], color="black", linewidth=0.8)
        axes.set_yticks(np.arange(len(shown)) + 0.3, shown["group"].str[:18])
        axes.set_xlabel(f"Ability in {unit}")
