"""Aiken: a question, its lettered choices on a line each, and a line `ANSWER: B`."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...model.errors import InputError
from ...model.headers import USUAL_NAMES, header_word
from ...model.keys import letter
from ...model.markup import plain_text
from ..text import read_start, read_text, unix_lines
from .format import Format
from .questions import Question, as_table, starts_as_table

_CHOICE = re.compile(r"\(?([A-Za-z])(?:[)）]|[.．](?!\w\.))\s*+(.*)")
_ANSWER = re.compile(r"([^:：]{1,30})[:：]\s*+([A-Za-z](?:[\s,;]++[A-Za-z])*+|[A-Z]++)[.)]?")


def recognises(path: Path) -> bool:
    start = read_start(path)
    lines = [line.strip() for line in start.split("\n")]
    return any(map(_key, lines)) and any(map(_CHOICE.match, lines)) and not starts_as_table(start)


def read(path: Path) -> Iterator[Question]:
    block: dict[int, str] = {}
    for number, line in enumerate(map(str.strip, unix_lines(read_text(path)).split("\n")), 1):
        if key := _key(line):
            yield _question(block, key, path, number)
            block = {}
        elif line:
            block[number] = line
    if block:
        raise _no_answer(path, min(block))


def _key(line: str) -> list[str]:
    match = _ANSWER.fullmatch(line)
    return (
        re.findall("[A-Z]", match[2].upper()) if match and header_word(match[1]) in USUAL_NAMES["key"] else []
    )


def _question(block: dict[int, str], key: list[str], path: Path, last: int) -> Question:
    stem: list[str] = []
    choices: list[list[str]] = []
    for number, line in block.items():
        match = _CHOICE.match(line) if stem else None
        if match and match[1].upper() == letter(len(choices)):
            choices.append([match[2]])
        elif match and choices and match[1].upper() == "A":
            raise _no_answer(path, min(block))
        elif match and choices:
            raise InputError(f"expected choice {letter(len(choices))}", place=f"{path}, line {number}")
        else:
            (choices[-1] if choices else stem).append(line)
    letters = list(map(letter, range(len(choices))))
    if len(choices) < 2 or not set(key) <= set(letters):
        cause = f"the answer {', '.join(key)} follows {len(choices)} choices"
        remedy = (
            "write a question, then lines such as `A) text` and `B) text`, then the letter of one of them"
        )
        raise InputError(cause, place=f"{path}, line {last}", remedy=remedy)
    texts = [plain_text("\n".join(lines)) for lines in (stem, *choices)]
    return Question(texts[0], texts[1:], sorted(set(map(letters.index, key))), place=min(block))


def _no_answer(path: Path, line: int) -> InputError:
    return InputError(
        "this question does not end in a line such as `ANSWER: B`", place=f"{path}, line {line}"
    )


FORMAT = Format((".txt",), as_table(read), recognises, unit="line")
