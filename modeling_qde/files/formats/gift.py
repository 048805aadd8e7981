"""GIFT, Moodle's text format, in which a question's answers stand in braces."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from ...model.errors import InputError
from ..text import read_start, read_text, unix_lines
from .format import Format
from .questions import GAP, Question, as_table, category_name, shown_text, starts_as_table
from .trees import to_number

# Escaped characters wait as lone surrogates, which no decoded text holds.
_HIDDEN = {mark: chr(0xD800 + place) for place, mark in enumerate("~=#{}:\\n")}
_RESTORED = str.maketrans({hidden: "\n" if mark == "n" else mark for mark, hidden in _HIDDEN.items()})
_SIGN = re.compile(r"^\$CATEGORY:|^::[^\n:]*+::|\{\s*+(?:[~=#]|(?:T|F|TRUE|FALSE)\s*+[#}])", re.M)
_MARKUP = re.compile(r"\s*+\[(html|moodle|plain|markdown)\]")
_WEIGHT = re.compile(r"\s*+%(-?[\d.,]++)%")
_TRUTH = re.compile(r"(?:(T)(?:RUE)?|F(?:ALSE)?)\s*+(?:#|\Z)", re.I)


def recognises(path: Path) -> bool:
    start = read_start(path)
    return bool(_SIGN.search(start)) and not starts_as_table(start)


def read(path: Path) -> Iterator[Question]:
    group = ""
    lines = enumerate(unix_lines(read_text(path)).split("\n"), 1)
    for _, block in groupby(lines, key=lambda entry: bool(entry[1].strip())):
        item_id, kept = "", {}
        for number, line in block:
            if line.lstrip().startswith("//"):
                item_id = match[1].strip() if (match := re.search(r"\[id:([^\[\]]++)\]", line)) else item_id
            elif line.lstrip().startswith("$CATEGORY:"):
                group = category_name(line.partition(":")[2])
            elif line.strip():
                kept[number] = line
        if kept:
            question = _question("\n".join(kept.values()), f"{path}, line {min(kept)}")
            yield replace(question, item_id=item_id or question.title, group=group, place=min(kept))


def _question(source: str, place: str) -> Question:
    source = re.sub(r"\\([~=#{}:\\n])", lambda escape: _HIDDEN[escape[1]], source).strip()
    title = ""
    if source.startswith("::") and "::" in source[2:]:
        title, _, source = source[2:].partition("::")
    markup = match[1] if (match := _MARKUP.match(source)) else ""
    before, opened, rest = source.partition("{")
    answers, closed, after = rest.partition("}")
    if opened != "{" * len(closed) or "}" in before:
        remedy = r"close it before the next blank line, or write a brace in the text as \{ or \}"
        raise InputError("a brace has no partner", place=place, remedy=remedy)
    text = _text(f"{before}{GAP}{after}" if _text(after, markup) else before, markup)
    question = Question(text, title=title.translate(_RESTORED).strip())
    if not opened or "{" in after + answers:
        question.unread = "with several gaps" if opened else "description"
    else:
        _add_answers(question, answers.partition("####")[0].strip(), markup)
    return question


def _add_answers(question: Question, source: str, markup: str) -> None:
    if not source:
        question.unread = "essay"
    elif truth := _TRUTH.match(source):
        question.mark(["True", "False"], [100, 0] if truth[1] else [0, 100])
    elif source.startswith("#"):
        texts, percents = _answers(source[1:].partition("~")[0], "plain")
        question.accept([text.partition(":")[0].strip().replace("..", " to ") for text in texts], percents)
    elif "~" in source:
        question.mark(*_answers(source, markup))
    elif "->" in source and source.count("=") > 1:
        question.unread = "matching"
    else:
        question.accept(*_answers(source, "plain"))


def _answers(source: str, markup: str) -> tuple[list[str], list[float]]:
    """Each answer's text, without its feedback, and its marks in per cent."""
    texts, percents, is_open = [], [], "~" not in source
    for sign, entry in re.findall(r"(~=?|=|\A)([^~=]*+)", source.strip()):
        weight = _WEIGHT.match(entry)
        if sign or entry:
            texts.append(_text(entry[weight.end() if weight else 0 :].partition("#")[0], markup))
            percents.append(to_number(weight[1]) if weight else 100 * ("=" in sign or is_open))
    return texts, percents


def _text(source: str, markup: str) -> str:
    if match := _MARKUP.match(source):
        markup, source = match[1], source[match.end() :]
    return shown_text(source.translate(_RESTORED), markup)


FORMAT = Format((".gift",), as_table(read), unit="line")
TEXT_FORMAT = replace(FORMAT, suffixes=(".txt",), recognises=recognises)
