"""The page for predictions: each item's estimate and interval on the bank's scale, with its notes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from ..files import Bank
from ..model.items import Item
from .page import BLUE, GREY, Entry, Page

TITLE = "Difficulty estimates"
_ESTIMATES = ["lower", "prediction", "upper"]
_ITEMS, _STRATA, _CHARACTERS = 2000, 8, 300
_PLOTTED = 20  # fewer estimates make no histogram

Row = Mapping[str, Any]


def prediction_report(parts: Sequence[tuple[Bank, pd.DataFrame]], known: Bank | None = None) -> Page:
    """The page for what `predict_in_parts` yields. `known` holds calibrated items, to show the scale by."""
    items = [item for bank, _ in parts for item in bank.items]
    frame = pd.concat([frame for _, frame in parts], ignore_index=True)
    page = Page(TITLE, _summary(frame))
    page.text(
        "Estimates are provisional: they guide item writing and a pilot, and do not replace calibration. "
        "Items whose intervals overlap may well prove to be in another order."
    )
    # A value means something only beside others of its own L1 or group.
    strata = pd.Series([item.stratum for item in items])
    if strata.nunique() > _STRATA:
        strata[:] = ""
    room = _ITEMS // len(set(zip(strata, frame["higher_is"], strict=True)))
    for (stratum, way), rows in frame.groupby([strata, frame["higher_is"]], sort=False):
        page.heading(
            f"{items[0].stratum_column.replace('group', 'Group')}: {stratum}" if stratum else "Items"
        )
        labels = [item.label for item in known.items if stratum in ("", item.stratum)] if known else []
        values = np.array(labels, float)
        if max(len(values), rows["prediction"].count()) >= _PLOTTED:
            _distribution(page, rows["prediction"].dropna(), values, way)
        low, high = _span(np.append(frame.loc[frame["higher_is"] == way, _ESTIMATES].astype(float), values))
        ordered = rows.sort_values("prediction", ascending=way == "easier", kind="stable").head(room)
        page.entries(
            (_entry(items[place], row, low, high) for place, row in ordered.to_dict("index").items()),
            (f"{low:zg} {'harder' if way == 'easier' else 'easier'}", f"{way} {high:zg}"),
        )
        if len(rows) > room:
            page.text(f"These are the hardest {room:,} of {len(rows):,} items.")
    return page


def _summary(frame: pd.DataFrame) -> str:
    estimated, bounded = frame["prediction"].count(), frame["lower"].count()
    ways = " for some and ".join(frame["higher_is"].unique())
    counts = (
        (bounded, f"with a {frame['interval_level'].iloc[0] * 100:g}% interval"),
        (estimated - bounded, "with an estimate but no interval"),
        (len(frame) - estimated, "with no estimate"),
    )
    told = ", ".join(f"{count:,} {what}" for count, what in counts if count)
    return f"{len(frame):,} item{'s' * (len(frame) != 1)}: {told}. Higher is {ways}."


def _distribution(page: Page, estimates: pd.Series, known: np.ndarray, way: str) -> None:
    series = [("These estimates", estimates, BLUE), ("The bank's calibrated items", known, GREY)]
    series = [entry for entry in series if len(entry[1])]
    edges = np.histogram_bin_edges(np.concatenate([estimates, known]), 24).tolist()
    caption = "Estimates lean towards the middle, so they spread less than measured values do."
    with page.figure(caption, height=0.9 + 1.1 * len(series)) as figure:
        panels = figure.subplots(len(series), sharex=True, squeeze=False)[:, 0]
        for axes, (name, values, colour) in zip(panels, series, strict=True):
            axes.hist(values, edges, color=colour, rwidth=0.9)
            axes.set_title(name, loc="left", fontsize=10)
            axes.set_ylabel("Items")
            axes.yaxis.set_major_locator(MaxNLocator(3, integer=True))
        axes.set_xlabel(f"Higher is {way}")


def _span(values: np.ndarray) -> tuple[float, float]:
    """Round numbers that enclose the values."""
    values = values[~np.isnan(values)]
    least, most = (values.min(), values.max()) if len(values) else (0, 0)
    margin = float(least == most)
    low, *_, high = MaxNLocator(10, steps=[1, 2, 5]).tick_values(least - margin, most + margin)
    return low, high


def _entry(item: Item, row: Row, low: float, high: float) -> Entry:
    lower, value, upper = (row[name] for name in _ESTIMATES)
    figures, bar = "no estimate", None
    if pd.notna(value):
        figures = f"{value:z.2f} " + (
            f"({lower:z.2f} to {upper:z.2f})" if pd.notna(lower) else "(no interval)"
        )
        start, end = (lower, upper) if pd.notna(lower) else (value, value)
        first, middle, last = (round(100 * (x - low) / (high - low), 1) for x in (start, value, end))
        bar = first, middle, last
    details = [" · ".join(filter(None, (item.item_id, item.stratum)))] if item.item_id else []
    for near in (match[1] for name in row if (match := re.fullmatch(r"(neighbour_\d+)_value", str(name)))):
        if pd.notna(row[f"{near}_value"]):
            label = f" ({row[f'{near}_id']})" if pd.notna(row[f"{near}_id"]) else ""
            text = _clipped(row[f"{near}_text"], _CHARACTERS // 2)
            details.append(f"Similar, calibrated at {row[f'{near}_value']:z.2f}: {text}{label}")
    notes = (row.get("prediction_note", row["note"]), "only its start was read" if row["truncated"] else "")
    return Entry(_clipped(item.title, _CHARACTERS), figures, bar, details, "; ".join(filter(None, notes)))


def _clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
