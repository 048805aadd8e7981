"""The report of a calibration: its checks, every item, and what the test measures."""

import pandas as pd
from matplotlib.ticker import FuncFormatter, NullFormatter

from ..psychometrics import Calibration
from ..psychometrics.item_fit import MISFIT
from ..psychometrics.linking import DRIFT, DRIFT_Z
from .calibration_scales import add_scales, readable
from .page import BLUE, GREY, ORANGE, Page

TITLE = "Calibration report"
_CURVES = 12


def calibration_report(result: Calibration) -> Page:
    """The page for a result of `calibrate`; save it with `.write(path)`. It names no person.

    Args:
        result: What `calibrate` returned.

    >>> from modeling_qde import calibrate
    >>> result = calibrate({"easy": [1, 1, 1, 0, 1, 0], "hard": [1, 0, 0, 0, 1, 0]})
    >>> "Wright map" in calibration_report(result).html()
    True
    """
    page = Page(TITLE, result.summary())
    for note in result.notes:
        page.text(note)
    page.heading("How the answers were read")
    page.text(" ".join(result.understood))
    page.table(result.removed, "What was left out.")
    _items_in_doubt(page, result)
    page.heading("Items")
    page.text(
        "The standard error (se) says how far a value may be off: if the model fits, twice it each way holds "
        "the true value 19 times in 20. Item rest is the correlation of an item's score with the other "
        "items'; under 0.15, the item does little to tell people apart."
    )
    first = result.overview()
    rest = result.items.drop(columns=[*first, "scale", "choices", "key"], errors="ignore")
    page.table(readable(first.join(rest)), limit=len(first))
    add_scales(page, result)
    _item_fit(page, result)
    if "drift" in result.items:
        _anchor_drift(page, result)
    if len(result.options):
        page.heading("Options")
        _options(page, result.options, "The key's choosers should be the ablest.")
    return page


def _options(page: Page, options: pd.DataFrame, caption: str) -> None:
    shown = options.assign(key=options["key"].map({True: "key", False: ""}))
    page.table(readable(shown), caption, limit=len(shown))


def _items_in_doubt(page: Page, result: Calibration) -> None:
    doubted = result.items[result.items["item_id"].isin(result.curves["item_id"])].sort_values("item_rest")
    if not len(doubted):
        return
    page.heading("Items to look at")
    page.text(
        "Dots are the scores that people of each ability got, and the line is what the model expects of them."
        + (f" These are {_CURVES} of {len(doubted):,} flagged items." if len(doubted) > _CURVES else "")
    )
    for item in doubted.head(_CURVES).itertuples():
        bands = result.curves[result.curves["item_id"] == item.item_id]
        with page.figure(f"{item.item_id}: {item.flags}.", height=2.6) as figure:
            axes = figure.subplots()
            axes.plot(bands["ability"], bands["fitted"], color=GREY, label="Fitted")
            axes.plot(bands["ability"], bands["observed"], "o", color=ORANGE, label="Observed", clip_on=False)
            axes.set(ylim=(0, 1), xlabel=f"Ability in {result.unit}", ylabel="Share of full marks")
            axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    options = result.options[result.options["item_id"].isin(doubted["item_id"].head(_CURVES))]
    if len(options):
        _options(page, options, "Who chose each option of these items.")


def _item_fit(page: Page, result: Calibration) -> None:
    page.heading("Item fit")
    page.text(
        "A mean square near 1 is what the model expects. A higher one means that able people miss the item "
        f"or weak ones get it right. An item misfits above {MISFIT}, if it has enough answers to rule out "
        f"chance. Items that misfit: {result.flagged('misfit').sum():,}."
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
    page.table(readable(worst[shown]), "Anchors, those that drifted first.")
