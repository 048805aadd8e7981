"""The items of QTI 1.2, as Canvas, Blackboard and Brightspace write them."""

import re
from collections.abc import Iterator

from ...model.markup import IMAGE
from .questions import GAP, Question, shown_text
from .trees import Element, held_text, replace_with, to_number

_RESPONSES = ("response_lid", "response_str", "response_num", "response_xy", "response_grp")
_MATERIALS = ("mattext", "matemtext", "mat_formattedtext", "matimage", "render_fib")
_KIND_FIELDS = ("question_type", "bbmd_questiontype", "qmd_questiontype", "qmd_itemtype", "cc_profile")
# Kinds that can look like a plain choice or answer.
_UNREAD_KINDS = re.compile(r"match|order|calculated|multiple_blanks|essay|upload", re.I)


def questions(root: Element) -> Iterator[Question]:
    items = [(item, _fields(item)) for item in root.iter("item")]
    shared = {fields.get("parent_stimulus_item_ident") for _, fields in items} - {None}
    passages = {
        item.get("ident"): _text(item.find("presentation"))
        for item, _ in items
        if item.get("ident") in shared
    }
    settings: dict[Element, tuple[str, str]] = {}
    for holder in root.iter("section", "objectbank"):
        group, context = settings.get(holder.getparent(), ("", ""))
        title = _fields(holder).get("bank_title") or holder.get("title")
        settings[holder] = (title or group, _text(holder.find("presentation_material")) or context)
    for item, fields in items:
        if item.get("ident") not in passages:
            question = _question(item, next((fields[name] for name in _KIND_FIELDS if fields.get(name)), ""))
            question.group, context = settings.get(item.getparent(), ("", ""))
            question.context = passages.get(fields.get("parent_stimulus_item_ident")) or context
            yield question


def _fields(element: Element) -> dict[str, str]:
    """An item's or a bank's metadata, whether in labelled fields or in elements of their own."""
    fields = {field.tag: (field.text or "").strip() for field in element.iterfind("itemmetadata/*")}
    for path in ("itemmetadata/qtimetadata/*", "qtimetadata/*"):
        for field in element.iterfind(path):
            fields[(field.findtext("fieldlabel") or "").strip()] = (
                field.findtext("fieldentry") or ""
            ).strip()
    return fields


def _question(item: Element, kind: str) -> Question:
    question = Question(item_id=item.get("ident", ""), title=item.get("title", ""))
    responses = list(item.iter(*_RESPONSES))
    labels = item.findall(".//render_choice//response_label")
    texts, names = list(map(_text, labels)), [label.get("ident") for label in labels]
    for label in labels:
        replace_with(label)
    question.text = _text(item.find("presentation")).removesuffix(GAP).strip()
    marks = _marks(item)
    best = max(marks.values(), default=0)
    cardinality = responses[0].get("rcardinality", "").lower() if responses else ""
    if len(responses) != 1 or cardinality == "ordered" or _UNREAD_KINDS.search(kind):
        question.unread = kind or {0: "description", 1: "ordering"}.get(len(responses), "with several parts")
    elif labels:
        least = 0 if cardinality == "multiple" else best
        question.mark(texts, [100 * (name in marks and marks[name] >= least) for name in names])
    elif marks and item.find(".//render_fib") is not None:
        question.accept(list(marks), [100 * mark / best for mark in marks.values()])
    else:
        question.unread = kind or ("essay" if responses[0].tag == "response_str" else "graphic or slider")
    return question


def _marks(item: Element) -> dict[str, float]:
    """What each response earns, if it earns anything. Other conditions only choose feedback."""
    marks: dict[str, float] = {}
    for condition in item.iter("respcondition"):
        for negated in list(condition.iter("not")):
            replace_with(negated)
        values = [(test.text or "").strip() for test in condition.iter("varequal", "varsubset")]
        bounds = [(test.text or "").strip() for test in condition.iter("vargte", "vargt", "varlte", "varlt")]
        if (earned := _earned(condition)) > 0:
            for value in filter(None, values or [" to ".join(bounds)]):
                marks[value] = max(earned, marks.get(value, 0))
    return marks


def _earned(condition: Element) -> float:
    scores = [
        to_number(score.text, default=100 * ("max" in (score.text or "").lower()))  # Blackboard's SCORE.max
        for score in condition.iterfind("setvar")
        if score.get("action") != "Subtract" and "incorrect" not in score.get("varname", "").lower()
    ]
    return max(scores, default=100 * (condition.get("title", "").lower() == "correct"))


def _text(element: "Element | None") -> str:
    """All the material in an element, with a gap where an answer is typed."""
    pieces = []
    for part in () if element is None else element.iter(*_MATERIALS):
        if part.tag in ("matimage", "render_fib"):
            pieces.append(IMAGE if part.tag == "matimage" else GAP)
        else:
            pieces.append(shown_text(held_text(part), part.get("texttype") or part.get("type")))
    return " ".join(filter(None, pieces))
