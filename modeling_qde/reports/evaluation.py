"""The report of an evaluation: a verdict, the figures behind it, and where the model errs."""

import numpy as np
import pandas as pd

from ..evaluation.result import Evaluation
from ..evaluation.tables import BRACKETS, ERRORS, subsets, table, tables
from ..evaluation.weights import MIXES, OTHER
from ..metrics.errors import ALL
from ..metrics.scores import part_names
from ..metrics.systems import MODEL, R2DE, RIVAL
from .evaluation_figures import error_bars, heat_maps, layer_shares, predicted_against_true
from .page import Page

TITLE = "Evaluation report"
MISSES = 15
_ROWS = 400
_DIRECTIONS: dict[str | None, tuple[str, str]] = {
    "harder": ("harder", "easier"),
    "easier": ("easier", "harder"),
}
_BREAKDOWNS = {
    "part of speech": "Error by part of speech.",
    "form": "Cloze items have a gap of underscores; other stems neither have one nor end in a question mark.",
    "correct choices": "Items with one correct choice and with several.",
}


def evaluation_report(result: Evaluation) -> Page:
    """One self-contained page: the verdict, plots, the largest misses and all tables.

    Args:
        result: What `evaluate` or `cross_validate` returned.

    >>> evaluation_report(evaluate("test.csv", "my-model")).write("report.html")
    """
    page = Page(TITLE, result.verdict)
    page.table(
        pd.DataFrame(
            [(name, s.about) for name, s in result.systems.items()], columns=["system", "what it is"]
        )
    )
    if result.inputs:
        errors = pd.DataFrame(result.inputs.items(), columns=["the model reads", "RMSE"])
        page.table(errors, "What the text adds, on items held out in training.", digits=3)
    if remarks := result.remarks():
        page.text(" ".join(remarks))
    if len(result.systems[MODEL].runs) > 1:
        page.text("Plots of single items, and the largest misses, are from the first seed.")
    items = result.bank.items
    true = np.array([item.label for item in items])
    predicted = {
        name: result.systems[name].runs[0, :, 0] for name in (MODEL, RIVAL, R2DE) if name in result.systems
    }
    stratum = items[0].stratum_column

    page.heading("Predicted against true")
    for name, values in predicted.items():
        predicted_against_true(page, name, values, true, result.scale)
    rows = result.metrics[result.metrics["subset"] == ALL]
    error_bars(
        page, rows, f"Error by {stratum}." if rows["part"].nunique() > 1 else "Error beside the baselines."
    )

    page.heading("Length and label")
    page.text("Estimates lean towards the middle, so items with extreme labels usually err most.")
    lengths = np.array([len(item.text) for item in items])
    heat_maps(
        page, lengths, true, {name: np.abs(values - true) for name, values in predicted.items()}, result.scale
    )

    _breakdowns(page, result)
    page.heading("Largest misses")
    page.table(_misses(result, stratum, predicted[MODEL], true), f"True and estimated {result.scale}.")
    _weights(page, result)
    for subset, title in subsets(result).items():
        page.heading(title)
        page.text(f"RMSE is the root mean squared error, and MAE the mean absolute error. {BRACKETS}")
        for caption, frame in tables(result, subset):
            page.table(frame, caption, limit=_ROWS)
    return page


def _breakdowns(page: Page, result: Evaluation) -> None:
    found = {name: rows for name, rows in result.metrics.groupby("subset", sort=False) if name in _BREAKDOWNS}
    if found:
        page.heading("Kinds of item")
    for name, rows in found.items():
        if rows["part"].nunique() > 1:
            error_bars(page, rows, _BREAKDOWNS[name])
    for name, rows in found.items():
        caption = f"{_BREAKDOWNS[name]} {'Only one kind occurs here.' * (rows['part'].nunique() == 1)}"
        page.table(table(rows[rows["system"].isin([MODEL, RIVAL, R2DE])], name, ERRORS), caption, limit=_ROWS)


def _misses(result: Evaluation, stratum: str, predicted: np.ndarray, true: np.ndarray) -> pd.DataFrame:
    worst = np.argsort(-np.abs(predicted - true), kind="stable")[:MISSES]
    items = [result.bank.items[row] for row in worst]
    above, below = _DIRECTIONS.get(result.bank.higher_is, ("higher", "lower"))
    frame = pd.DataFrame(
        {
            "item": [
                text if len(text) <= 200 else text[:199] + "…" for text in (item.title for item in items)
            ],
            "true": true[worst],
            "est.": predicted[worst],
            "proved": np.select(
                [true[worst] > predicted[worst], true[worst] < predicted[worst]], [above, below], ""
            ),
            stratum: part_names(items),
            "id": [item.item_id or "" for item in items],
        }
    )
    return frame.loc[:, frame.ne("").any()]


def _weights(page: Page, result: Evaluation) -> None:
    if not result.weights:
        return
    page.heading("Learned weights")
    if mixes := {task: result.weights[name] for name, (task, _) in MIXES.items() if name in result.weights}:
        layer_shares(page, mixes)
    page.table(pd.DataFrame(result.weights[OTHER].items(), columns=["weight", "value"]), digits=3)
