"""The answers in a log with a row for each."""

from itertools import combinations

import numpy as np

from ...model.errors import InputError, option
from ..table import mapping
from . import words
from .sheet import Entries, Sheet, Texts

_EXAMPLE = {"user_id": "HEADER", "item_id": "HEADER", "correct": "HEADER"}


def read_long(sheet: Sheet) -> Entries | None:
    """None if the sheet is not a long log."""
    item = sheet.find(words.ITEM, "item_id")
    score, response = sheet.find(words.SCORE, "correct"), sheet.find(words.RESPONSE)
    main = response if score is None else score
    if item is None:
        return None
    ids = sheet.texts(item)
    named = "item_id" in sheet.named or words.squeezed(sheet.headers[item]) == "itemid"
    if main is None and named and len(ids.spellings) < len(sheet):
        raise lacking(sheet, "correct")
    people = sheet.find((*words.PERSON, "email", *words.NAME), "user_id") is not None
    if main is None or not (named or (people and _repeats(ids) and not _is_score(ids))):
        return None  # a vocabulary test may well ask for "question" and "answer"
    sheet.claim(item, score, response)
    if "" in ids.spellings:
        raise sheet.error(ids.each("".__eq__).argmax(), item, "it is empty")
    places = {"score": score, "response": response, "maximum": sheet.find(words.MAXIMUM)}
    if response is not None:
        places["key"] = sheet.find(("key", "correctanswer", "rightanswer", "correctoption"))
    places["question"] = sheet.find(("question", "questiontext"))
    sheet.claim(*places.values())
    sheet.understood.append(f"Items are in {sheet.title(item)}, and answers in {sheet.title(main)}.")
    return Entries(
        np.arange(len(sheet), dtype=np.int32),
        ids.codes,
        ids.spellings,
        np.full(len(ids.spellings), main),
        **{part: sheet.texts(place) for part, place in places.items() if place is not None},
    )


def lacking(sheet: Sheet, name: str) -> InputError:
    remedy = f"if one of {sheet.titles(sheet.free)} is it, give {mapping(name)}" if sheet.free else ""
    return InputError(f"it has a row for each answer, but no column {name}", place=sheet.name, remedy=remedy)


def _is_score(texts: Texts) -> bool:
    return len(texts.spellings) < 4 and all(text in ("", "0", "1") for text in texts.spellings)


def _repeats(texts: Texts) -> bool:
    return 2 * len(texts.spellings) <= len(texts.codes)


def refuse_if_long(sheet: Sheet) -> None:
    """Under unknown headers, a long log has two columns that repeat, but hardly ever together."""
    if len(sheet.headers) > 15:
        return
    person = sheet.find(words.PERSON, "user_id")
    places = {*sheet.free, person} - {None, sheet.find(words.ATTEMPT), sheet.find(words.TIME)}
    repeating = [p for p in range(len(sheet.headers)) if p in places and _repeats(sheet.texts(p))]
    for pair in combinations(repeating, 2):
        first, second = map(sheet.texts, pair)
        if max(len(first.spellings), len(second.spellings)) <= 12 and person not in pair:
            continue
        pairs = len(np.unique(first.codes.astype(np.int64) * len(second.spellings) + second.codes))
        by_chance = len(first.spellings) * len(second.spellings) > 3 * len(sheet)
        if pairs > 0.9 * len(sheet) and (not by_chance or len(sheet) >= 5 * len(first.spellings)):
            raise InputError(
                f"it seems to have a row for each answer, as {sheet.titles(pair)} repeat, but it is not "
                "clear which columns hold the person, the item and the score",
                place=sheet.name,
                remedy=f"name them with {option('columns', _EXAMPLE)}",
            )
