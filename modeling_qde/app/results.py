"""The tab for a test's results: an export of answers in, its item analysis out."""

from pathlib import Path

import gradio as gr
import numpy as np

from ..psychometrics import calibrate
from ..psychometrics.simulation import simulate_log
from ..reports.calibration import calibration_report
from .jobs import Fields, Given, Job, Outcome, Say, columns_field, read_columns, result_place
from .uploads import Upload, upload_field

_MODELS = ["rasch", "2pl", "3pl"]


def add_tab(page: gr.Blocks) -> None:
    gr.Markdown(
        "Upload the answers to a test, as your quiz tool exports them or as a sheet with a row for each "
        "person. Until you do, an example is shown."
    )
    log = upload_field("Answers")
    fields: Fields = {"log": log}
    with gr.Accordion("More options", open=False):
        fields |= {
            "key": upload_field("Answer key"),
            "typed_key": gr.Textbox(label="Or the key, item by item", placeholder="B, D, A"),
            "irt": gr.Radio(_MODELS, value="rasch", label="Model"),
            "ignore": gr.Textbox(label="Columns that are no items", placeholder="Gender, Total"),
            "missing": gr.Textbox(label="Codes for no answer", placeholder="9, 99"),
            "groups": gr.Textbox(label="Column of groups", placeholder="Class"),
            "min_responses": gr.Number(None, label="Fewest answers for an item", precision=0),
            "partial_credit": gr.Checkbox(True, label="Count part marks"),
            "keep_zeros": gr.Checkbox(label="Keep people who scored nothing"),
            "columns": columns_field("user_id=Student"),
        }
    Job("Analyse the answers", _analyse, fields).show_in(result_place(), page.load, log.change)


def _analyse(given: Given, folder: Path, say: Say) -> Outcome:
    say("Reading the answers and fitting the model")
    result = calibrate(
        (given["log"] or _example()).saved_in(folder),
        key=given["key"].saved_in(folder) if given["key"] else _listed(given["typed_key"]) or None,
        irt=given["irt"],
        ignore=_listed(given["ignore"]),
        missing=_listed(given["missing"]),
        groups=(given["groups"] or "").strip() or None,
        partial_credit=given["partial_credit"],
        keep_zeros=given["keep_zeros"],
        min_responses=given["min_responses"] or None,
        columns=read_columns(given["columns"]),
    )
    say("Drawing the report")
    about = ["This is an example: the people and their answers are made up."] * (given["log"] is None)
    return Outcome(calibration_report(result), result.items.round(6), "difficulties", about)


def _listed(typed: str | None) -> list[str]:
    return [part.strip() for part in (typed or "").split(",") if part.strip()]


def _example() -> Upload:
    rng = np.random.default_rng(0)
    log = simulate_log(np.linspace(-1.5, 1.5, 12), rng.normal(size=150), rng)
    sheet = log.pivot(index="user_id", columns="item_id", values="correct")
    return Upload("example.csv", sheet.rename(columns=lambda item: f"q{item + 1}").to_csv().encode())
