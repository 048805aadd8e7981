"""The report of a calibration: Wright maps, item fit and anchor drift."""

import numpy as np
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from ..psychometrics import Calibration
from ..psychometrics.item_fit import MISFIT
from ..psychometrics.linking import DRIFT, DRIFT_Z
from .page import BLUE, GREY, ORANGE, Page

_MAPS = 6


def calibration_report(result: Calibration) -> Page:
    """The page for a result of `calibrate`; save it with `.write(path)`."""
    page = Page(
        "Calibration report", f"{result.summary()} Items that misfit: {result.flagged('misfit').sum():,}."
    )
    for note in result.notes:
        page.text(note)
    _wright_maps(page, result)
    _item_fit(page, result)
    if "drift" in result.items:
        _anchor_drift(page, result)
    page.heading("Scales")
    page.table(
        result.scales.drop(columns="log_likelihood").rename(columns=lambda name: name.replace("_", " ")),
        "A row for each block. Its origin is the mean of its people, or comes from anchors or priors.",
    )
    page.heading("What was left out")
    page.table(result.removed)
    return page


def _wright_maps(page: Page, result: Calibration) -> None:
    page.heading("Wright map")
    page.text(
        "People and items on one scale. A person level with an item has an even chance of answering it "
        "rightly, so a test measures best where its items face its people."
    )
    scales = result.scales["scale"].unique()
    if len(scales) > _MAPS:
        page.text(f"These are the {_MAPS} largest of {len(scales):,} scales.")
    for scale in scales[:_MAPS]:
        ability = result.abilities["ability"][result.abilities["scale"] == scale]
        difficulty = result.items["difficulty"][result.items["scale"] == scale]
        edges = np.histogram_bin_edges(np.concatenate([ability, difficulty]), 24).tolist()
        caption = (
            f"{scale}: {len(ability):,} people and {len(difficulty):,} items. Dashed lines are the means."
        )
        with page.figure(caption) as figure:
            left, right = figure.subplots(1, 2, sharey=True)
            for axes, values, name, colour in (
                (left, ability, "People", GREY),
                (right, difficulty, "Items", BLUE),
            ):
                axes.hist(values, edges, orientation="horizontal", color=colour, rwidth=0.9)
                axes.axhline(values.mean(), color="black", linestyle="--", linewidth=0.8)
                axes.xaxis.set_major_locator(MaxNLocator(3, integer=True))
                axes.set_xlabel(name)
            left.invert_xaxis()
            left.set_ylabel(f"{result.unit.capitalize()} (higher is abler, harder)")


def _item_fit(page: Page, result: Calibration) -> None:
    page.heading("Item fit")
    page.text(
        "A mean square near 1 is what the model expects. A higher one means that able people miss the item "
        f"or weak ones get it right: check its key and wording. An item misfits above {MISFIT}, if it has "
        "enough answers to rule out chance."
    )
    misfit, extreme = result.flagged("misfit"), result.flagged("all right") | result.flagged("all wrong")
    items = result.items[~extreme]  # with one kind of answer, a mean square says nothing
    for name, about in (
        ("infit", "Infit weighs the answers of people near the item's level most."),
        ("outfit", "Outfit reacts to lucky guesses and careless slips."),
    ):
        with page.figure(f"{about} Crosses misfit by either measure.") as figure:
            axes = figure.subplots()
            axes.scatter(
                items["difficulty"][~misfit], items[name][~misfit], 14, BLUE, alpha=0.6, linewidths=0
            )
            axes.scatter(items["difficulty"][misfit], items[name][misfit], 28, ORANGE, marker="x")
            axes.axhline(1, color=GREY, linewidth=0.8)
            axes.axhline(MISFIT, color=GREY, linewidth=0.8, linestyle="--")
            axes.set_yscale("log", base=2)
            axes.set_ylim(min(0.48, items[name].min() / 1.1), max(2.1, items[name].max() * 1.1))
            axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axes.yaxis.set_minor_formatter(NullFormatter())
            axes.set_xlabel(f"Difficulty in {result.unit} (higher is harder)")
            axes.set_ylabel(f"{name.capitalize()} (higher is noisier)")
    flagged = result.items[misfit | extreme | result.flagged("at bound")]
    if len(flagged):
        shown = ["item_id", "flags", "infit", "outfit", "difficulty", "se", "responses", "scale"]
        page.table(flagged.sort_values("outfit", ascending=False)[shown], "Items to look at, noisiest first.")


def _anchor_drift(page: Page, result: Calibration) -> None:
    page.heading("Anchor drift")
    limit = DRIFT / result.scaling
    page.text(
        "How much harder each anchor was in this log than in the bank, allowing for the group's ability. "
        f"It has drifted if that is beyond both {limit:.2g} and {DRIFT_Z} standard errors."
    )
    anchors, drifted = result.items[result.flagged("anchor")], result.flagged("drifted")
    with page.figure(f"Bars are {DRIFT_Z} standard errors each way. Crosses have drifted.") as figure:
        axes = figure.subplots()
        axes.axhspan(-limit, limit, color=GREY, alpha=0.12, linewidth=0)
        axes.axhline(0, color=GREY, linewidth=0.8)
        for moved, rows in anchors.groupby(drifted):
            style, colour = ("x", ORANGE) if moved else (".", BLUE)
            bars = DRIFT_Z * rows["drift_se"]
            axes.errorbar(rows["difficulty"], rows["drift"], bars, fmt=style, color=colour, elinewidth=0.8)
        axes.set_xlabel(f"Bank's difficulty in {result.unit} (higher is harder)")
        axes.set_ylabel("Drift (higher is harder now)")
    worst = anchors.assign(drifted=drifted, size=anchors["drift"].abs())
    worst = worst.sort_values(["drifted", "size"], ascending=False)
    shown = ["item_id", "flags", "drift", "drift_se", "difficulty", "responses"]
    page.table(worst[shown], "Anchors, those that drifted first.")
