"""What the tabs share: running a job, wording its errors for the page, and showing its result as text."""

import base64
import logging
import os
import re
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from itertools import count
from pathlib import Path
from typing import Any

import gradio as gr
import pandas as pd
from gradio.utils import get_upload_folder

from ..files import write_table
from ..model.errors import InputError, worded_by
from ..reports.page import Page
from .uploads import QUEUE

logger = logging.getLogger(__name__)

COLUMNS = "Column names"
_PROGRESS = gr.Progress(track_tqdm=True)  # Gradio replaces this default with one for each call
# The frame runs no script of its own. The page around it only follows its height.
_FRAME = (
    '<iframe title="{title}" sandbox="allow-same-origin" srcdoc="{page}"'
    ' onload="const body = this.contentDocument.body;'
    " new ResizeObserver(() => this.style.height = body.offsetHeight + 1 + 'px').observe(body)\"></iframe>"
)


@dataclass(frozen=True)
class Outcome:
    """What a job shows: sentences, a report, and a table to download as a workbook called `name`."""

    page: Page
    table: pd.DataFrame
    name: str
    sentences: Sequence[str] = ()


Fields = dict[str, gr.components.Component]
Given = Mapping[str, Any]
Say = Callable[[str], object]
# It gets its fields' values by name, a folder that is removed afterwards, and a way to say what it is doing.
Work = Callable[[Given, Path, Say], Outcome]


class Job:
    """A button, with a place for its errors. `fields` are named as the parameters that errors point to."""

    def __init__(self, label: str, work: Work, fields: Fields) -> None:
        self.work, self.fields = work, fields
        self.button = gr.Button(label, variant="primary")
        self.fault = gr.HTML(elem_classes="qde-fault")

    def show_in(self, result: gr.HTML, *also_on: Callable[..., object]) -> None:
        def run(values: dict[object, object], progress: gr.Progress = _PROGRESS) -> tuple[str, str]:
            given = {name: values[component] for name, component in self.fields.items()}
            stages = (1 - 0.6**n for n in count())  # how long each takes is not known beforehand
            return self.run(given, lambda doing: progress(next(stages), desc=doing))

        for event in (self.button.click, *also_on):
            event(
                run,
                set(self.fields.values()),
                [self.fault, result],
                show_progress_on=result,
                trigger_mode="always_last",
                api_visibility="private",
                concurrency_id=QUEUE,
            )

    def run(self, given: Given, say: Say) -> tuple[str, str]:
        """The HTML of the error and of the result, one of which is empty."""
        with (
            tempfile.TemporaryDirectory(dir=get_upload_folder()) as name,
            worded_by(self._wording),
            _logged() as notes,
        ):
            try:
                outcome = self.work(given, Path(name), say)
                say("Writing the workbook")
                (folder := Path(name, "results")).mkdir()
                write_table(outcome.table, workbook := folder / f"{outcome.name}.xlsx")
                sentences = list(dict.fromkeys([*outcome.sentences, *notes]))
                return "", _result(outcome, workbook, sentences, name)
            except (InputError, OSError) as error:
                message = _without(name, str(error))
            except Exception:
                logger.exception("A job failed.")
                message = "qde itself failed on this input; the terminal has the details"
        return f'<p role="alert">{escape(message.rstrip("."))}.</p>', ""

    def _wording(self, name: str, value: object) -> str:
        if name not in self.fields:
            return f"{name.replace('_', '-')} (on the command line)"
        label, around = f"“{self.fields[name].label}”", self.fields[name].parent
        while around and not isinstance(around, gr.Accordion):
            around = around.parent
        label += f" in {around.label}" if isinstance(around, gr.Accordion) else ""
        if isinstance(value, bool):
            return f"{'a' if value else 'no'} tick at {label}"
        if isinstance(value, Mapping):
            value = [f"{key}={header}" for key, header in value.items()]
        if isinstance(value, list | tuple):
            value = ", ".join(map(str, value))
        return label if value is None else f"“{value}” under {label}"


def columns_field(example: str) -> gr.Textbox:
    info = "Only if your headers are not understood: qde's name, =, and your header."
    return gr.Textbox(label=COLUMNS, info=info, placeholder=example)


def read_columns(typed: object) -> dict[str, str] | None:
    """`{"question": "Stem"}` from `question=Stem`. A header may hold a comma."""
    pairs = [
        pair.partition("=") for pair in re.split(r"\n|[,;](?=\s*\w+\s*=)", str(typed or "")) if pair.strip()
    ]
    if not all(equals for _, equals, _ in pairs):
        raise InputError("write each as qde's name, =, and your header", place=COLUMNS)
    return {name.strip(): header.strip() for name, _, header in pairs} or None


def result_place() -> gr.HTML:
    return gr.HTML(elem_classes="qde-result")


def _result(outcome: Outcome, workbook: Path, sentences: Sequence[str], folder: str) -> str:
    """Downloads are part of the page, so that the server never hands out a file."""
    page = _without(folder, outcome.page.html())
    return "".join(
        [
            *(f"<p>{escape(_without(folder, sentence))}</p>" for sentence in sentences),
            _download("Download the workbook", workbook.name, workbook.read_bytes()),
            _download("Download this report", f"{outcome.name}.html", page.encode()),
            _FRAME.format(title=escape(outcome.page.title), page=escape(page)),
        ]
    )


def _download(label: str, name: str, data: bytes) -> str:
    address = f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"
    return f'<a download="{escape(name)}" href="{address}">{label}</a>'


def _without(folder: str, text: str) -> str:
    """Users know their files by name, not by where the server put them."""
    return re.sub(re.escape(folder + os.sep) + rf"(\w+{re.escape(os.sep)})?", "", text)


@contextmanager
def _logged() -> Iterator[list[str]]:
    """Collect what the command line would print about this thread's work."""
    notes: list[str] = []
    thread = threading.get_ident()

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                notes.append(record.getMessage())

    package, handler = logging.getLogger("modeling_qde"), Collector()
    package.addHandler(handler)
    try:
        yield notes
    finally:
        package.removeHandler(handler)
