"""The tab for word lists and texts."""

from pathlib import Path
from typing import TYPE_CHECKING

import gradio as gr

from ..reports.words import words_report
from ..words import rank_words
from ..words.languages import NAMES
from ..words.lexicon import packaged_lexicon
from .jobs import Given, Job, Outcome, Say, result_place

if TYPE_CHECKING:
    from ..model.modeling_vocabulary import MmBertForDifficultyWithPOS

EXAMPLE = (
    "Every evening Nora climbed the narrow stairs of the lighthouse to polish its enormous lamp. "
    "The work was tedious, but she seldom complained: sailors relied on her when fog concealed the cliffs."
)
_KINDS = [("Automatic", ""), ("A list", "list"), ("A text", "text")]


def add_tab(page: gr.Blocks, model: "MmBertForDifficultyWithPOS | None") -> None:
    known = list(packaged_lexicon().l1s if model is None else model.known_strata)

    def work(given: Given, folder: Path, say: Say) -> Outcome:
        say("Looking the words up")
        result = rank_words(
            text=given["text"] or "",
            l1=given["l1"] or [],
            kind=given["kind"] or None,
            model=model,
            overwrite=True,
        )
        return Outcome(words_report(result), result.table, "words")

    codes = sorted(dict.fromkeys([*NAMES, *known]), key=lambda code: code not in known)
    choices = [(NAMES.get(code, code) + " (not measured)" * (code not in known), code) for code in codes]
    text = gr.Textbox(EXAMPLE, label="A text, or a word on each line", lines=4, max_lines=12)
    with gr.Row():
        l1 = gr.Dropdown(
            choices,
            value=codes[:1],
            multiselect=True,
            allow_custom_value=True,
            label="First language",
            min_width=260,
        )
        kind = gr.Radio(_KINDS, value="", label="Read it as", min_width=300)
    Job("Rank the words", work, {"text": text, "l1": l1, "kind": kind}).show_in(result_place(), page.load)
