"""The exports of testing systems, each as the run of headers that it writes for one question.

Systems translate their headers, so the patterns describe shapes rather than words.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple


@dataclass(frozen=True)
class Layout:
    """`columns` has each column's part and the pattern of its header.

    The parts are those of `Entries`; any other column is passed over. A pattern may capture the question's
    `number` in the test, its `id`, its `text` and its `maximum`, and may refer to an earlier capture.
    """

    name: str
    columns: tuple[tuple[str, str], ...] = ()
    before: str = ""
    """The pattern of the headers just before the first question, where its own are not telling enough."""
    skipped: str | None = None
    """What stands for a skipped question in a finished attempt, and for an unfinished one's total."""
    newest_first: bool = False
    numbers_rows: bool = False
    """Whether the first column counts the rows, and so names no person."""
    long: bool = False
    note: str = ""
    """What the export cannot tell."""


POINTS = r"(?P<maximum>\d{1,5}(?:[.,．，]\d{1,10})?(?:[eE][-+]?\d\d?)?)"
TOTAL = rf"[^\d\n]{{1,30}}/ ?{POINTS}"
_NUMBERED = r"(?=.*[^\W\d])[^\d\n]{{0,30}}{}[^\d\n/]{{0,30}}"
_FIRST, _NEXT = _NUMBERED.format(r"(?P<number>\d{1,4})"), _NUMBERED.format("(?P=number)")
_BRACKETED = r"(?P=text) ?\[.{1,30}\]"
_TITLE = r"(?P<text>(?P<start>.{1,100}+).*+)"  # Excel cuts long headers short
_PREFIXED = r".{1,30}?(?: [-–] |: |：)\s*+(?P=start).*+"

LONG = Layout("a long log, with a row for each answer", long=True)
WIDE = Layout("a wide table, with a row for each person")
_moodle_responses = partial(
    Layout,
    "Moodle's Responses report",
    before=rf"{TOTAL}(?:\n.*)?",
    skipped="-",
    note="It shows one right answer a question. For partial credit or several, give the Grades report first.",
)
MICROSOFT_FORMS = Layout(
    "a Microsoft Forms quiz", (("response", _TITLE), ("score", _PREFIXED), ("", _PREFIXED)), numbers_rows=True
)
LAYOUTS = (
    Layout(
        "Moodle's Grades report",
        (("score", rf"{_FIRST} /{POINTS}"),),
        skipped="-",
        note="An item is a place in the quiz; only the Responses report tells random questions apart.",
    ),
    _moodle_responses((("question", _FIRST), ("response", _NEXT), ("key", _NEXT))),
    Layout(
        "Canvas's Student Analysis",
        (("response", r"(?P<id>\d++): ?(?P<text>.*+)"), ("score", rf"{POINTS}(?:\.\d++)?")),
        newest_first=True,
    ),
    Layout("a Google Forms quiz", (("response", r"(?P<text>.++)"), ("score", _BRACKETED), ("", _BRACKETED))),
    MICROSOFT_FORMS,
    Layout(
        "a ZipGrade export",
        (
            ("response", _FIRST),
            ("key", r"(?i:pri ?key ?(?P=number)|#(?P=number) primary.*)"),
            ("score", _NEXT),
            ("", _NEXT),
        ),
    ),
    Layout(
        "a Gradescope export",
        (("score", rf"(?P<number>\d[\w.]{{0,10}}+)(?::.{{0,300}})? \({POINTS} pts?\)"),),
    ),
    Layout(
        "Gradescope's bubble sheets",
        (("score", _FIRST), ("maximum", r".*(?P=number) Weight"), ("response", _NEXT), ("key", _NEXT)),
    ),
    Layout(
        "Canvas's New Quizzes analysis",
        (
            ("", "Item ?ID.*"),
            ("", ".*"),
            ("response", "(?P<text>.++)"),
            ("score", "Earned ?Points.*"),
            ("", ".*"),
        ),
        newest_first=True,
    ),
    Layout(
        "responses beside their marks",
        (
            ("response", r"(?P<id>.{1,40}?)(?i:[ _.-]*+(?:answer|response|choice))?"),
            ("score", r"(?P=id)(?i:[ _.-]++(?:score|points|marks?|correct))"),
        ),
    ),
    _moodle_responses((("response", _FIRST), ("key", _NEXT))),
    _moodle_responses((("response", _FIRST),), before=rf"(?:.*\n){{4}}{TOTAL}(?<=[.,]\d\d)(?:\n.*)?"),
)


class Block(NamedTuple):
    """One question's columns."""

    start: int
    facts: dict[str, str]


def find_layout(headers: Sequence[str]) -> tuple[Layout, list[Block]] | None:
    """The layout that accounts for most of the headers; among equals, the earliest."""
    lines = [header.replace("\n", "\r") for header in headers]  # so that `.` stays within a header
    found = [(layout, _blocks(layout, lines)) for layout in LAYOUTS]
    layout, blocks = max(found, key=lambda pair: len(pair[0].columns) * len(pair[1]))
    return (layout, blocks) if len(blocks) > 1 else None


def _blocks(layout: Layout, lines: list[str]) -> list[Block]:
    pattern, width = re.compile("\n".join(pattern for _, pattern in layout.columns)), len(layout.columns)
    blocks, start = [], 0
    while start + width <= len(lines):
        if match := pattern.fullmatch("\n".join(lines[start : start + width])):
            facts = {name: text.replace("\r", "\n").strip() for name, text in match.groupdict("").items()}
            blocks.append(Block(start, facts))
        start += width if match else 1
    opening = "\n".join(line[:100] for line in lines[: blocks[0].start][-6:]) if blocks else ""
    return blocks if re.search(rf"(?:\A|\n){layout.before}\Z", opening) or not layout.before else []
