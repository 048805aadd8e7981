"""From the cells that a layout found to credit and chosen options."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...model.errors import InputError, option
from ..values import RIGHT, WRONG
from . import words
from .keys import Key, compare, keys_for, spelled
from .layouts import Layout
from .marks import Mark, among, credit_of, if_missing, is_missing_code, read_mark, shown
from .questions import Question, find_questions
from .sheet import NO_ANSWER, Entries, Sheet, Texts

_NO_RESPONSE = ("", "NA", "N/A", "#N/A", ".", "-")


class Scored(NamedTuple):
    entries: Entries
    """Only those with a credit. Their `response` is `spelled`, and blank for a skipped question."""
    credit: np.ndarray
    questions: list[Question]


def score(
    sheet: Sheet, layout: Layout, entries: Entries, key: Key | None, missing: Collection[str]
) -> Scored:
    plain = not layout.columns
    if plain and entries.response is None and (key or entries.key):
        entries = replace(entries, score=None, response=entries.score)
    elif plain and entries.score is None and not (key or entries.key):
        entries = replace(entries, score=entries.response, response=None)
    entries = _answered(sheet, layout, _apply_labels(sheet, entries), missing)
    entries, questions = find_questions(sheet, entries, by_column=not layout.long)
    if entries.response:
        blank = ("", layout.skipped)
        entries = replace(entries, response=entries.response.map(lambda t: "" if t in blank else spelled(t)))
    credit = _marked(sheet, layout, entries, entries.score) if entries.score else None

    keys = keys_for(sheet, entries, key) if key else None if entries.score else entries.key
    if keys and entries.response:
        keys = keys.map(spelled)
        listed_options = np.array([bool(question.choices) for question in questions])
        compared = compare(sheet, entries, entries.response, keys, listed_options)
        credit = compared if credit is None else np.where(np.isnan(compared), credit, compared)
        right = dict(zip(*entries.tally(keys)[:2], strict=True))
        questions = [
            question._replace(key=keys.spellings[right[item]] or question.key) if item in right else question
            for item, question in enumerate(questions)
        ]
        sheet.understood.append("An answer is right when it is the key's, and otherwise wrong.")
    elif key:
        raise InputError("it holds marks, not the options chosen", place=sheet.name, remedy="give no key")
    if credit is None:
        remedy = f"export it with the right answers shown, or give them with {option('key')}"
        raise InputError(
            "it has people's responses, but not which are right", place=sheet.name, remedy=remedy
        )
    marked = ~np.isnan(credit)
    if not marked.all():
        sheet.left_out["not marked"] += (~marked).sum()
        entries, credit = entries.take(marked), credit[marked]
    return Scored(entries, credit, questions)


def _apply_labels(sheet: Sheet, entries: Entries) -> Entries:
    """Follow the value labels of an SPSS file, which may be all that marks a code as missing or right."""
    part = "score" if entries.score else "response"
    if not sheet.table.value_labels:
        return entries
    cells: Texts = getattr(entries, part)
    labels = [sheet.table.value_labels.get(name, {}) for name in sheet.table.frame.columns[entries.columns]]

    def meaning(item: int, code: str) -> str:
        label, value = labels[item].get(code, "").casefold(), read_mark(code).value
        below = read_mark(str(value - 1)).value
        apart = is_missing_code(value) and len(labels[item]) > 1 and f"{below:g}" not in labels[item]
        if label and (words.NO_ANSWER.search(label) or (apart and value > len(labels[item]))):
            return ""
        return label if part == "score" and label in (*RIGHT, *WRONG) and "2" in labels[item] else code

    pairs, codes = np.unique(entries.pairs(cells), return_inverse=True)
    items, spellings = np.divmod(pairs, len(cells.spellings))
    texts = [meaning(item, cells.spellings[code]) for item, code in zip(items, spellings, strict=True)]
    return replace(entries, **{part: Texts(codes, texts).map(str)})  # type: ignore[arg-type]


def _answered(sheet: Sheet, layout: Layout, entries: Entries, missing: Collection[str]) -> Entries:
    is_listed, unanswered = among(missing), ("",) if layout.columns else _NO_RESPONSE

    def is_absent(text: str) -> bool:
        blank = read_mark(text).kind == Mark.BLANK if entries.score else text in unanswered
        return is_listed(text) or (blank and text != layout.skipped)

    cells = entries.score or entries.response
    assert cells is not None
    absent = cells.each(is_absent)
    sheet.left_out[NO_ANSWER] += absent.sum()
    return entries.take(~absent)


def _marked(sheet: Sheet, layout: Layout, entries: Entries, scores: Texts) -> np.ndarray:
    plain = not layout.columns
    if plain and (wordy := scores.each(lambda text: read_mark(text).kind == Mark.WORDS)).any():
        text = scores.at(wordy.argmax())
        cause = f"{shown(text)} is not a mark, such as 1, 0, TRUE or 2.5"
        if wordy.mean() > 0.5:
            remedy = f"if the cells are chosen options, add a row with the id KEY, or give {option('key')}"
        else:
            remedy = if_missing(text) if shown(text) == repr(text) else if_missing()
        raise sheet.error_at(entries, wordy, cause, remedy)
    credit = credit_of(sheet, entries, scores, plain)
    if layout.skipped:  # but an item that nobody has a mark for was not marked at all
        marked = entries.count(~np.isnan(credit)) > 0
        credit[scores.each(layout.skipped.__eq__) & marked[entries.item]] = 0
    return credit
