"""The answers in a log with a row for each."""

import numpy as np

from ...model.errors import InputError
from ..table import mapping
from . import words
from .cells import Entries, Texts
from .sheet import Sheet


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
    if main is None or not (named or (people and ids.repeat() and not _is_score(ids))):
        return None  # a vocabulary test may well ask for "question" and "answer"
    sheet.claim(item, score, response)
    if "" in ids.spellings:
        raise sheet.error(ids.each("".__eq__).argmax(), item, "it is empty")
    places = {"score": score, "response": response, "maximum": sheet.find(words.MAXIMUM)}
    if response is not None:
        places["key"] = sheet.find(("key", "correctanswer", "rightanswer", "correctoption"))
        if score is not None and _is_constant(ids, sheet.texts(score)):  # "correct" names the right option
            places["key"], places["score"], main = score, None, response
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


def _is_constant(ids: Texts, cells: Texts) -> bool:
    return (
        len(cells.spellings) > 1
        and len(cells.paired(ids.codes)[1]) == len(ids.spellings) < len(ids.codes) / 5
    )
