"""ASSISTments 2012-13, from the user's own copies of the log and the problem texts. Higher is harder.

Its terms forbid redistribution, so nothing is downloaded.
"""

import logging
import re
from collections import Counter
from pathlib import Path

import pandas as pd
from datasets import DatasetDict, Features, Value

from modeling_qde.files import Table, read_table
from modeling_qde.files.corpora import Corpus, DataDir
from modeling_qde.model.cells import clean
from modeling_qde.model.errors import InputError, ItemError
from modeling_qde.model.markup import IMAGE
from modeling_qde.psychometrics import calibrate

from .tables import split_questions, to_datasets

logger = logging.getLogger(f"modeling_qde.{__name__}")  # which the front ends show

MIN_RESPONSES = 50
_TEXTS = dict.fromkeys(("item_id", "question", "scale"), Value("string"))
FEATURES = Features(_TEXTS | {"difficulty": Value("float64")})
_LOG_COLUMNS = ("problem_id", "user_id", "start_time", "correct", "template_id", "problem_type", "original")
_SYSTEM_MESSAGE = re.compile(
    r"^sorry, that is (?:incorrect|not correct)|go to the next (?:question|problem)", re.I
)
_NEEDS_TEXTBOOK = re.compile(
    r"\b(?:from|in|see|open) (?:the|your) (?:text ?book|worksheet)|^(?:page|pg?\.?) ?\d+\W+\d", re.I
)


def _read(config: str, data_dir: DataDir) -> DatasetDict:
    """Calibrate the log, and pair each item that has enough first attempts with its text.

    Original problems that share a template are one item, and each scaffolding step is its own.
    """
    log, texts = _locate("log.csv", data_dir), _locate("texts.csv", data_dir)
    bodies = _read_bodies(texts)
    answers = _read_answers(log)
    items = calibrate(
        answers,
        irt="rasch",
        groups="none",
        partial_credit=False,
        keep_zeros=True,
        min_responses=MIN_RESPONSES,
    ).items
    items = items.assign(question=items["item_id"].map(_questions(answers, bodies)).fillna(""))
    uses = Counter(items["question"])
    reasons = pd.Series([_unsuitable(text, uses[text]) for text in items["question"]], index=items.index)
    for reason, count in Counter(filter(None, reasons)).items():
        logger.warning("Left out %d of %d items: %s", count, len(items), reason)
    rows = items[reasons == ""].to_dict("records")
    if not rows:
        raise InputError(
            f"no item with {MIN_RESPONSES} answers or more in {log} has a usable text in {texts}"
        )
    return to_datasets(split_questions(rows), FEATURES)


def _locate(name: str, data_dir: DataDir) -> Path:
    path = Path(data_dir or "DIR", "assistments", name).expanduser()
    if not path.is_file():
        raise InputError(
            f"{path}: no such file. Get the log from {CORPUS.homepage} and ask ASSISTments "
            "for the problem texts; save them as DIR/assistments/log.csv and texts.csv, "
            "and set QDE_DATA_DIR=DIR"
        )
    return path


def _read_answers(path: Path) -> pd.DataFrame:
    # The published log has many wide columns that are not needed, so it is not read whole.
    try:
        frame = pd.read_csv(
            path, usecols=_LOG_COLUMNS, dtype="str", keep_default_na=False, encoding_errors="replace"
        )
    except ValueError as error:
        raise InputError(
            f"{path} is not a CSV file with the columns {', '.join(_LOG_COLUMNS)}: {error}"
        ) from None
    table = Table(str(path), frame.set_axis(frame.index + 2))
    problem, template = table.texts("problem_id"), table.texts("template_id")
    by_template = (table.flags("original") == 1) & (template != "")
    answers = pd.DataFrame(
        {
            "user_id": table.texts("user_id"),
            "item_id": ("template-" + template).where(by_template, "problem-" + problem),
            "correct": table.flags("correct", allow_blank=True),
            "timestamp": table.times("start_time", allow_blank=True),
            "problem_id": problem,
        }
    )
    essays = table.texts("problem_type") == "open_response"
    if essays.any():
        logger.warning("Left out %d answers to open-response problems, which are not marked", essays.sum())
    return answers[~essays]


def _read_bodies(path: Path) -> dict[str, str]:
    table = read_table(path, known=("problem_id", "assistment_id", "body"))
    table.require("problem_id", "body")
    bodies = {}
    for i, (problem, body) in enumerate(zip(table.texts("problem_id"), table.texts("body"), strict=True)):
        try:
            bodies[problem] = clean(body, "body", markup=True)
        except ItemError as error:
            raise InputError(f"{table.where(i, 'body')}: {error.cause}") from None
    return bodies


def _questions(answers: pd.DataFrame, bodies: dict[str, str]) -> dict[str, str]:
    """Each item's text: that of its most answered problem."""
    counts = answers.groupby(["item_id", "problem_id"]).size().sort_values(kind="stable")
    return {item: bodies[problem] for item, problem in counts.index if bodies.get(problem)}


def _unsuitable(text: str, uses: int) -> str:
    if not text.replace(IMAGE, "").strip():
        return "no text"
    if _SYSTEM_MESSAGE.search(text):
        return "a system message"
    if _NEEDS_TEXTBOOK.search(text):
        return "the question is in a textbook"
    return "several items share the text" if uses > 1 else ""


CORPUS = Corpus(
    _read,
    title="ASSISTments 2012-13",
    description="The label is a Rasch difficulty in logits, calibrated by qde from first attempts. "
    "The splits are qde's.",
    languages=("en",),
    citation="ASSISTments (Feng et al., 2009), prepared after Benedetto et al. (2021).",
    homepage="https://sites.google.com/site/assistmentsdata/home/2012-13-school-data-with-affect",
)
