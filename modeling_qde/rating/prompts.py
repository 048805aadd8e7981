"""The wording of every prompt. What differs between the tasks is in a `Paper` for each."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Generic, TypeVar

from ..model.items import Item, QuestionItem, VocabularyItem
from .replies import Prompt, mentions

LEVELS = ("1", "2", "3", "4", "5")
Kind = TypeVar("Kind", bound=Item)


@dataclass(frozen=True)
class Test:
    """An item as a test taker meets it, and how the answer is marked."""

    prompt: Prompt
    is_right: Callable[[str], bool]


@dataclass(frozen=True)
class Paper(Generic[Kind]):
    """How an item is shown to a rater, and how it is set as a test: None if no answer could be marked."""

    show: Callable[[Kind], str]
    test: Callable[[Kind], Test | None]


def _lines(**parts: str | None) -> str:
    return "\n".join(f"{name.replace('_', ' ')}: {text}" for name, text in parts.items() if text)


def _options(item: QuestionItem) -> dict[str, str]:
    """The choices by letter. An open question has none: its `choices` are its accepted answers."""
    is_open = len(item.correct) == len(item.choices) or len(item.choices) > len(ascii_uppercase)
    return {} if is_open else dict(zip(ascii_uppercase, item.choices, strict=False))


def _question(item: QuestionItem) -> str:
    choices = [f"{letter}. {text}" for letter, text in _options(item).items()]
    return "\n".join([_lines(Passage=item.context, Question=item.question), *choices])


def _show_question(item: QuestionItem) -> str:
    key = _lines(Key="; ".join(item.choices[place] for place in item.correct))
    return "\n".join(filter(None, (_lines(Group=item.group), _question(item), key)))


def _test_question(item: QuestionItem) -> Test | None:
    text, options = _question(item), _options(item)
    if not item.correct:
        return None
    if not options:
        accepted = [item.choices[place] for place in item.correct]
        return Test(Prompt(f"{text}\n\nReply with the answer alone."), lambda said: mentions(said, accepted))
    key = {ascii_uppercase[place] for place in item.correct}
    if len(key) == 1:
        return Test(
            Prompt(f"{text}\n\nReply with the letter of the right choice alone.", options), key.__contains__
        )
    return Test(
        Prompt(f"{text}\n\nReply with the letters of all the right choices alone, separated by commas."),
        lambda said: set("".join(re.findall(r"\b[A-Z]+\b", said))) == key,
    )


def _cue(item: VocabularyItem) -> str:
    return _lines(
        First_language="Chinese" if item.L1 == "cn" else item.L1,
        Word_to_translate_into_English=item.L1_source_word,
        Context=item.L1_context,
        Spelling_clue=item.en_target_clue,
    )


def _test_word(item: VocabularyItem) -> Test | None:
    prompt = Prompt(f"{_cue(item)}\n\nReply with the English word alone.")
    return Test(prompt, lambda said: mentions(said, [item.en_target_word])) if item.L1_source_word else None


PAPERS: dict[str, Paper] = {
    QuestionItem.task: Paper(_show_question, _test_question),
    VocabularyItem.task: Paper(lambda item: f"{_cue(item)}\nKey: {item.en_target_word}", _test_word),
}


def comparison(first: Item, second: Item) -> Prompt:
    show = PAPERS[first.task].show
    return Prompt(
        f"Here are two test items.\n\nItem A\n{show(first)}\n\nItem B\n{show(second)}\n\n"
        "Which item will more test takers get wrong? Do not answer the items. Reply with A or B alone.",
        {"A": "Item A", "B": "Item B"},
    )


def rating(item: Item, examples: Sequence[tuple[Item, str]]) -> Prompt:
    """`examples` are items with their measured level."""
    show = PAPERS[item.task].show
    known = "".join(f"{show(example)}\nDifficulty: {level}\n\n" for example, level in examples)
    return Prompt(
        "Test items have a difficulty from 1 (most test takers get it right) to 5 (most get it wrong). "
        f"These were measured:\n\n{known}Rate this one:\n\n{show(item)}\n\nReply with its difficulty alone.",
        dict(zip(LEVELS, LEVELS, strict=True)),
    )
