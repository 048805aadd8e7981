"""The answers in a file that has one of the described layouts."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ...model.markup import plain_text
from .cells import Entries, Texts
from .layouts import MICROSOFT_FORMS, TOTAL, Block, Layout
from .marks import Mark, read_mark
from .rows import leave_out_summaries
from .sheet import NO_ANSWER, Sheet


def read_export(sheet: Sheet, layout: Layout, blocks: list[Block]) -> Entries:
    width = len(layout.columns)
    blocks = [block for block in blocks if all(block.start + step in sheet.free for step in range(width))]
    sheet.understood += filter(None, [layout.note])
    sheet.claim(*(block.start + step for block in blocks for step in range(width)))
    places = {part: [block.start + step for block in blocks] for step, (part, _) in enumerate(layout.columns)}
    if layout is MICROSOFT_FORMS and _marks(sheet, places[""]) > _marks(sheet, places["score"]):
        places["score"] = places[""]  # points and feedback come in either order
    places.pop("", None)
    main = "score" if "score" in places else "response"
    row, item, cells = sheet.filled(places[main])
    parts = {part: sheet.cells(places[part], row, item) for part in places if part != main} | {main: cells}
    for part, fact in (("maximum", "maximum"), ("question", "text")):
        if blocks and fact in blocks[0].facts:
            parts[part] = Texts(item, [plain_text(block.facts[fact]) for block in blocks])
    entries = Entries(row, item, distinct(map(_item_id, blocks)), np.array(places[main], int), **parts)
    if width == 2 and entries.response and entries.key:
        entries = _tell_apart(entries, entries.response, entries.key)
    leave_out_summaries(sheet, entries)
    entries = entries.take(sheet.is_person[row])
    sheet.left_out[NO_ANSWER] += sheet.is_person.sum() * len(blocks) - len(entries.row)
    return _finished(sheet, entries, layout.skipped) if layout.skipped else entries


def _marks(sheet: Sheet, places: list[int]) -> int:
    return sheet.filled(places)[2].each(lambda text: read_mark(text).kind == Mark.NUMBER).sum()


def _tell_apart(entries: Entries, first: Texts, second: Texts) -> Entries:
    """Of two columns, responses follow their question but come before their right answer, and vary more."""

    def variety(texts: Texts) -> int:
        words = texts.map(lambda text: " ".join(sorted(re.findall(r"\w+", text))))  # choices get shuffled
        return len(entries.cases(words)[1])

    def length(texts: Texts) -> int:
        return texts.each(len, int).sum()

    if variety(first) < variety(second) or length(first) > 3 * length(second):
        return replace(entries, question=first, response=second, key=None)
    return entries


def _item_id(block: Block) -> str:
    facts = block.facts
    return f"Q{facts['number']}" if "number" in facts else facts.get("id") or " ".join(facts["text"].split())


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number after each that came before."""
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        while seen[name]:
            seen[name] += 1
            name = f"{name} ({seen[name]})"
        seen[name] = 1
        result.append(name)
    return result


def _finished(sheet: Sheet, entries: Entries, skipped: str) -> Entries:
    """Leave out the attempts with no total or no answer. In the others, a skipped question is wrong."""
    finished = np.bincount(entries.row[entries.given.each(skipped.__ne__)], minlength=len(sheet)) > 0
    for place in sheet.free:
        if re.fullmatch(TOTAL, sheet.headers[place]):
            finished &= sheet.texts(place).each(skipped.__ne__)
    if (unfinished := ~finished[entries.row]).any():
        sheet.left_out["unfinished attempt"] += unfinished.sum()
    sheet.leave_out_rows(np.flatnonzero(~finished & sheet.is_person), "Left out as unfinished attempts:")
    entries = entries.take(~unfinished)
    if entries.key:
        entries = replace(entries, key=entries.key.map(lambda text: "" if text == skipped else text))
    return entries
