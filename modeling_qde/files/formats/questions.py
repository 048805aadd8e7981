"""What the formats of question banks share: each gives `Question`s, which become a table's rows."""

import html
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ...model.errors import InputError
from ...model.headers import USUAL_NAMES, header_word
from ...model.keys import letter
from ...model.markup import html_text, plain_text
from ..records import from_rows
from .format import Request

logger = logging.getLogger(__name__)

GAP = "_____"
MAX_CHARACTERS = 500_000_000  # with a shared passage counted for each of its questions
_NAMES_SHOWN = 100


@dataclass
class Question:
    """A question in plain text. An open one has its accepted answers as its choices, all correct.

    `unread` names its kind if qde cannot represent it. `place` is its line, in a format that has lines.
    """

    text: str = ""
    choices: Sequence[str] = ()
    correct: Sequence[int] = ()
    item_id: str = ""
    title: str = ""
    group: str = ""
    context: str = ""
    unread: str = ""
    place: int = 0

    def mark(self, choices: Sequence[str], percents: Sequence[float]) -> None:
        """The choices with full marks are correct; where none has, those that earn a share are."""
        least = 99.9 if max(percents, default=0) >= 99.9 else 1e-9
        self.choices, self.correct = choices, [place for place, mark in enumerate(percents) if mark >= least]

    def accept(self, answers: Sequence[str], percents: Sequence[float]) -> None:
        self.mark(answers, percents)
        self.choices = list(dict.fromkeys(filter(None, (answers[place] for place in self.correct))))
        self.correct = range(len(self.choices))


def as_table(
    read: Callable[[Path], Iterable[Question]],
) -> Callable[[Path, Request], Iterator[pd.DataFrame]]:
    """A format's `read`, from a function that gives a file's questions."""
    return lambda path, request: iter([_frame(path, list(read(path)), request.extras.left_out)])


def _frame(path: Path, questions: list[Question], left_out: list[tuple[str, str]]) -> pd.DataFrame:
    if sum(len(question.context) + len(question.group) for question in questions) > MAX_CHARACTERS:
        raise InputError(f"{path}: its questions are over the limit of {MAX_CHARACTERS:,} characters")
    # Rows that share an id are one item, but many banks give each question the same name.
    uses = Counter(question.item_id for question in questions)
    rows = {}
    for number, question in enumerate(questions, 1):
        item_id = question.item_id if uses[question.item_id] == 1 else ""
        if question.unread or not question.text.strip():
            name = question.title or item_id or " ".join(question.text.split())[:40] or f"number {number}"
            left_out.append((name, question.unread or "no text"))
        else:
            rows[question.place or number] = {"item_id": item_id, **_cells(question)}
    if left_out and not rows:
        raise InputError(f"{path} has no question that qde can represent, only {_listing(left_out)}")
    if left_out:
        logger.warning("Left out of %s, as qde cannot represent them: %s.", path, _listing(left_out))
    frame = from_rows(rows)
    return frame.drop(columns=[name for name in frame if not frame[name].map(bool).any()])


def _cells(question: Question) -> dict[str, object]:
    choices = list(map(_as_cell, question.choices))
    keys = [letter(place) if place < 26 else choices[place] for place in question.correct]
    key = ",".join(keys) if max(question.correct, default=0) < 26 else keys
    if isinstance(key, str) and key and key.casefold() in map(str.casefold, choices):
        key = ",".join(f"({name})" for name in keys)
    return {
        "title": question.title,
        "group": question.group,
        "context": _as_cell(question.context),
        "question": _as_cell(question.text),
        "choices": choices,
        "key": key,
    }


def _as_cell(text: str) -> str:
    """Plain text that looks like HTML is escaped, as the cell will be read for markup."""
    text = text.strip()
    return text if plain_text(text) == text else html.escape(text, quote=False)


def _listing(left_out: Iterable[tuple[str, str]]) -> str:
    kinds: dict[str, list[str]] = {}
    for name, kind in left_out:
        kinds.setdefault(kind, []).append(repr(name))
    return "; ".join(
        f"{len(names):,} {kind} ({', '.join(names[:_NAMES_SHOWN])}{', ...' * (len(names) > _NAMES_SHOWN)})"
        for kind, names in kinds.items()
    )


def shown_text(text: str, markup: str | None) -> str:
    """Text in the markup that a bank names for it. Where it names none, the text may or may not be HTML."""
    markup = (markup or "").lower()
    return (
        html_text(text)
        if "html" in markup
        else text.strip()
        if "plain" in markup
        else plain_text(text.strip())
    )


def category_name(path: str) -> str:
    """Moodle's category without the levels that every category has."""
    return re.sub(r"\A(\$\w+\$(/|\Z))?(top(/|\Z))?", "", path.strip())


def starts_as_table(text: str) -> bool:
    """Whether the first line is a header, so that braces or lettered lines below it are in cells."""
    cells = re.split(r"[,;\t|]", text.lstrip().partition("\n")[0])
    words = {re.sub(r"[\W_]", "", cell.casefold()) for cell in cells if len(cell) < 30}
    return not words.isdisjoint((*USUAL_NAMES["question"], header_word("en_target_word"))) and len(cells) > 1
