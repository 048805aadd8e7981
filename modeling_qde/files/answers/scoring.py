"""From the cells that a layout found to credit and chosen options."""

from collections.abc import Collection
from dataclasses import replace
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np

from ...model.errors import InputError, option
from ..values import RIGHT, WRONG
from . import words
from .cells import Entries, Texts
from .keys import Key, as_letters, compare, keys_for, spelled
from .layouts import WIDE, Layout
from .marks import Mark, among, if_missing, is_missing_code, read_mark, shown
from .points import credit_of
from .questions import Question, find_questions
from .sheet import NO_ANSWER, Sheet

_NO_RESPONSE = ("", "NA", "N/A", "#N/A", ".", "-")


class Scored(NamedTuple):
    entries: Entries
    """Only those with a credit. Their `response` is blank for a skipped question."""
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
    spell = spelled if entries.question or layout.skipped else as_letters  # "B, A" may be a choice's text
    if entries.response:
        blank = ("", layout.skipped)
        entries = replace(entries, response=entries.response.map(lambda t: "" if t in blank else spell(t)))
    credit = _marked(sheet, layout, entries, entries.score) if entries.score else None

    keys = keys_for(sheet, entries, key) if key else None if entries.score else entries.key
    if keys and entries.response:
        keys = keys.map(spell)
        listed_options = np.array([bool(question.choices) for question in questions])
        compared = compare(sheet, entries, entries.response, keys, listed_options)
        credit = compared if credit is None else np.where(np.isnan(compared), credit, compared)
        _, items, texts = entries.cases(keys)
        for case, item in enumerate(items):
            questions[item] = questions[item]._replace(key=texts.at(case) or questions[item].key)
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
    if not sheet.table.value_labels:
        return entries
    labels = [sheet.table.value_labels.get(name, {}) for name in sheet.table.frame.columns[entries.columns]]
    case, items, codes = entries.cases(entries.given)
    texts = [_meaning(codes.at(i), labels[item], bool(entries.score)) for i, item in enumerate(items)]
    cells = Texts(case, texts).map(str)
    return replace(entries, score=cells) if entries.score else replace(entries, response=cells)


def _meaning(code: str, labels: dict[str, str], is_score: bool) -> str:
    label, value = labels.get(code, "").casefold(), read_mark(code).value
    scale = [*takewhile(labels.__contains__, map(str, count(0 if "0" in labels else 1)))]  # 0, 1 or 1, 2, 3
    off_the_scale = is_missing_code(value) and len(scale) > 1 and code not in scale
    if label and (words.NO_ANSWER.search(label) or off_the_scale):
        return ""
    verdicts = len(scale) >= 2 and all(labels[text].casefold() in (*RIGHT, *WRONG) for text in scale[:2])
    return label if is_score and verdicts and code in scale[:2] else code


def _answered(sheet: Sheet, layout: Layout, entries: Entries, missing: Collection[str]) -> Entries:
    is_listed, unanswered = among(missing), ("",) if layout.columns else _NO_RESPONSE

    def is_absent(text: str) -> bool:
        blank = read_mark(text).kind == Mark.BLANK if entries.score else text in unanswered
        return is_listed(text) or (blank and text != layout.skipped)

    absent = entries.given.each(is_absent)
    sheet.left_out[NO_ANSWER] += absent.sum()
    return entries.take(~absent)


def _marked(sheet: Sheet, layout: Layout, entries: Entries, scores: Texts) -> np.ndarray:
    plain = not layout.columns
    if plain and (wordy := scores.each(lambda text: read_mark(text).kind == Mark.WORDS)).any():
        text = scores.at(wordy.argmax())
        cause = f"{shown(text)} is not a mark, such as 1, 0, TRUE or 2.5"
        item = entries.item[wordy.argmax()]
        if wordy[entries.item == item].mean() > 0.5:
            key_row = "" if layout.long else ", or in a row with the id KEY"
            remedy = f"if the cells are chosen options, give the right ones with {option('key')}{key_row}"
        else:
            remedy = if_missing(text) if shown(text) == repr(text) else if_missing()
        raise sheet.error_at(entries, wordy, cause, remedy)
    if plain and {"false", "f", "no", "n"} & {*map(str.lower, scores.spellings)}:
        sheet.understood.append(
            f"True and yes count as right. If they are what people chose, give {option('key')}."
        )
    credit = credit_of(sheet, entries, scores, plain)
    if layout is WIDE and len(credit) > 20 and credit.min() == 1 and sheet.left_out[NO_ANSWER]:
        raise InputError(
            "every mark is full, and a blank is no answer", place=sheet.name, remedy="write 0 for wrong"
        )
    if layout.skipped:  # but an item that nobody has a mark for was not marked at all
        marked = entries.count(~np.isnan(credit)) > 0
        credit[scores.each(layout.skipped.__eq__) & marked[entries.item]] = 0
    return credit
