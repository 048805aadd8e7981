"""The tab for estimates: of one typed item, whose form follows the model's fields, or of a file."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr
import numpy as np
import pandas as pd

from ..files import Bank, Source, read_items
from ..model.errors import InputError, ItemError
from ..model.items import Item, VocabularyItem
from ..prediction import predict_in_parts, read_bank, reading_options
from ..reports.prediction import prediction_report
from ..words.estimates import MEAN
from ..words.languages import NAMES
from ..words.lexicon import packaged_lexicon
from .jobs import Fields, Given, Job, Outcome, Say, columns_field, read_columns, result_place
from .uploads import upload_field

if TYPE_CHECKING:
    from ..model.modeling_base import DifficultyModel
    from ..model.modeling_vocabulary import MmBertForDifficultyWithPOS

# The fields that a form shows if its kind of item has them: each one's label and number of lines.
_FORM = {
    "en_target_word": ("English word", 1),
    "L1": ("First language", 1),
    "L1_source_word": ("The word in that language", 1),
    "L1_context": ("A sentence with it, in that language", 1),
    "context": ("Passage, if there is one", 2),
    "question": ("Question", 2),
    "choices": ("Choices, one on each line", 4),
    "key": ("Key", 1),
    "group": ("Group", 1),
}
# For the packaged model, which is not opened, and so not downloaded, until it is needed.
_EXAMPLE = {
    "en_target_word": "house",
    "L1": "es",
    "L1_source_word": "casa",
    "L1_context": "Mi casa tiene un jardín.",
}


class ServedModel:
    """The model behind the page, and what its form needs to know."""

    def __init__(self, name: str | None) -> None:
        self.name = name
        self.kind: type[Item] = VocabularyItem
        self.example: Mapping[str, Any] = _EXAMPLE
        self.strata, self.covariates = list(packaged_lexicon().l1s), list[str]()
        if name is not None:
            config = self.model.config
            self.kind, self.example = config.item_type, config.example_items()[0]
            self.strata, self.covariates = list(config.strata), config.covariate_names

    @cached_property
    def model(self) -> "DifficultyModel":
        from ..pretrained import load_model

        return load_model(self.name)

    def about_scale(self) -> list[str]:
        """What the packaged model's numbers are to be compared with. Users know their own models' scales."""
        hard, easy = np.quantile(packaged_lexicon().quantiles[MEAN], [0.05, 0.95])
        sentence = f"Nine in ten measured words lie between {hard:.1f} (hard) and {easy:.1f} (easy)."
        return [] if self.name else [sentence]

    @property
    def for_words(self) -> "MmBertForDifficultyWithPOS | None":
        """The model, if it was named and can do the packaged word table's job."""
        return self.model if self.name and self.kind is VocabularyItem else None


def add_tab(served: ServedModel) -> None:
    def estimate(items: Source | Bank, say: Say, bank: Bank | None = None, any_l1: bool = False) -> Outcome:
        say("Opening the model" + " (the first time, this downloads its encoders)" * (served.name is None))
        model = served.model
        say("Estimating")
        parts = list(predict_in_parts(items, model, bank=bank, allow_unknown_l1=any_l1, overwrite=True))
        table = pd.concat([frame for _, frame in parts], ignore_index=True)
        return Outcome(prediction_report(parts, bank), table, "estimates", served.about_scale())

    def from_form(given: Given, folder: Path, say: Say) -> Outcome:
        row = {name: value for name, value in given.items() if value}
        if "choices" in row:
            row["choices"] = [line for line in row["choices"].splitlines() if line.strip()]
        try:
            served.kind.from_row(dict.fromkeys(served.kind.required, "") | row)
        except ItemError as error:
            raise error.at(_FORM.get(error.column, [error.column])[0]) from None
        return estimate([dict.fromkeys(served.covariates, "") | row], say)

    def from_file(given: Given, folder: Path, say: Say) -> Outcome:
        if given["items"] is None:
            raise InputError("Upload a file of items first")
        say("Reading the file")
        columns, task = read_columns(given["columns"]), served.kind.task
        items = read_items(
            given["items"].saved_in(folder), columns=columns, task=task, **reading_options(served.name)
        )
        bank = given["bank"] and read_bank(given["bank"].saved_in(folder), served.name, columns, task)
        return estimate(items, say, bank, given["allow_unknown_l1"])

    with gr.Row():
        with gr.Column():
            gr.Markdown("### Type one item")
            typed = Job("Estimate this item", from_form, _form(served))
        with gr.Column():
            gr.Markdown("### Or upload a file")
            gr.Markdown(f"A row for each item, with columns such as `{'`, `'.join(typed.fields)}`.")
            fields: Fields = {"items": upload_field("Items")}
            with gr.Accordion("More options", open=False):
                fields["columns"] = columns_field(f"{served.kind.required[0]}=My header")
                fields["allow_unknown_l1"] = gr.Checkbox(
                    label="Rough estimates for other first languages", visible=served.kind is VocabularyItem
                )
                fields["bank"] = upload_field("Calibrated items to compare with")
            uploaded = Job("Estimate the file", from_file, fields)
    result = result_place()
    typed.show_in(result)
    uploaded.show_in(result)


def _form(served: ServedModel) -> Fields:
    names = [name for name in _FORM if name in (*served.kind.required, *served.kind.optional)]
    fields: Fields = {}
    for name in (*names, *served.covariates):
        (label, lines), value = _FORM.get(name, (name, 1)), served.example.get(name, "")
        if name != served.kind.stratum_column:
            fields[name] = gr.Textbox(
                "\n".join(value) if isinstance(value, list) else value, label=label, lines=lines
            )
        elif served.strata:
            shown = NAMES if served.kind is VocabularyItem else {}
            choices = [(shown.get(stratum, stratum), stratum) for stratum in served.strata]
            fields[name] = gr.Dropdown(choices, value=value or served.strata[0], label=label)
    return fields
