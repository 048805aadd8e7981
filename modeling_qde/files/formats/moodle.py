"""Moodle XML."""

import re
from collections.abc import Iterator
from pathlib import Path

from .format import Format
from .questions import Question, as_table, category_name, shown_text
from .trees import Element, held_text, read_xml, to_number

_WITH_CHOICES = ("multichoice", "multichoiceset", "oumultiresponse", "truefalse")
_OPEN = ("shortanswer", "numerical")


def recognises(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(re.search(rb"<quiz[\s>/]", file.read(1 << 16).replace(b"\0", b"")))  # in UTF-16 too


def read(path: Path) -> Iterator[Question]:
    group = ""
    for element in read_xml(path).iterfind("question"):
        if element.get("type") == "category":
            group = category_name(element.findtext("category/text") or "")
        else:
            yield _question(element, group)


def _question(element: Element, group: str) -> Question:
    kind, name = element.get("type") or "untyped", (element.findtext("name/text") or "").strip()
    item_id = (element.findtext("idnumber") or "").strip() or name
    question = Question(_text(element.find("questiontext")), item_id=item_id, title=name, group=group)
    answers = element.findall("answer")
    percents = [to_number(answer.get("fraction") or answer.findtext("fraction")) for answer in answers]
    if kind in _OPEN:
        typed = [held_text(answer.find("text")).strip() for answer in answers]
        question.accept([text if text != "*" else "" for text in typed], percents)
    elif kind in _WITH_CHOICES:
        texts = list(map(_text, answers))
        question.mark([text.capitalize() for text in texts] if kind == "truefalse" else texts, percents)
    else:
        question.unread = kind
    return question


def _text(element: "Element | None") -> str:
    return "" if element is None else shown_text(held_text(element.find("text")), element.get("format"))


FORMAT = Format((".xml",), as_table(read), recognises, unit="question")
