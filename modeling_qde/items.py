"""The two kinds of item. `from_row` is the one place where an item is checked, wherever it comes from."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from .cells import ItemError, Row
from .choices import CHOICE_COLUMNS, read_choices

__all__ = [
    "ITEM_TYPES",
    "STRATUM_COLUMNS",
    "Item",
    "ItemError",
    "QuestionItem",
    "VocabularyItem",
    "normalise_l1",
]

MAX_WORD_CHARACTERS = 200
STRATUM_COLUMNS = {"vocabulary": "L1", "question": "group"}


def normalise_l1(code: str) -> str:
    """A first language's code in lower case, with Chinese (`zh`, `zh-CN`) under KVL's name for it, `cn`."""
    code = unicodedata.normalize("NFKC", code).strip().lower().replace("_", "-")
    return "cn" if re.fullmatch(r"zh(-hans)?(-cn)?", code) else code


@dataclass(frozen=True)
class VocabularyItem:
    """An English word that a learner must produce from a prompt in their first language.

    >>> row = {"en_target_word": "house", "L1": "ES", "L1_source_word": "casa", "L1_context": "Mi casa."}
    >>> VocabularyItem.from_row(row).en_target_clue
    'h____'
    """

    en_target_word: str
    L1: str
    L1_source_word: str
    L1_context: str
    en_target_clue: str
    en_target_pos: str | None = None
    item_id: str | None = None
    label: float | None = None

    task: ClassVar[str] = "vocabulary"
    required: ClassVar[tuple[str, ...]] = ("en_target_word", "L1", "L1_source_word", "L1_context")
    optional: ClassVar[tuple[str, ...]] = ("en_target_clue", "en_target_pos", "item_id")

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> Self:
        """Check and clean a row, or raise `ItemError`. Labels and unknown columns are ignored."""
        cells = Row(row)
        cells.require(*cls.required)
        word = _filled(cells, "en_target_word")
        if len(word) > MAX_WORD_CHARACTERS:
            raise ItemError(
                "en_target_word", f"{len(word):,} characters are over the limit of {MAX_WORD_CHARACTERS}"
            )
        return cls(
            en_target_word=word,
            L1=normalise_l1(_filled(cells, "L1")),
            L1_source_word=_filled(cells, "L1_source_word"),
            L1_context=cells.text("L1_context"),
            en_target_clue=cells.text("en_target_clue") or word[0].lower() + "_" * (len(word) - 1),
            en_target_pos=cells.text("en_target_pos").lower() or None,
            item_id=cells.text("item_id") or None,
        )

    @property
    def stratum(self) -> str:
        """The part of a bank that results are reported by."""
        return self.L1

    @property
    def text(self) -> str:
        """All of the item's text."""
        return "\n".join((self.L1_source_word, self.L1_context, self.en_target_clue, self.en_target_word))


@dataclass(frozen=True)
class QuestionItem:
    """A question, with its passage and choices where it has them. `correct` holds places in `choices`.

    >>> QuestionItem.from_row({"question": "2 + 2?", "choices": ["3", "4"], "key": "B"}).correct
    (1,)
    """

    question: str
    context: str = ""
    choices: tuple[str, ...] = ()
    correct: tuple[int, ...] = ()
    group: str | None = None
    scale: str | None = None
    item_id: str | None = None
    label: float | None = None

    task: ClassVar[str] = "question"
    required: ClassVar[tuple[str, ...]] = ("question",)
    optional: ClassVar[tuple[str, ...]] = (
        *("context", "choices", "key", "group", "scale", "item_id"),
        *CHOICE_COLUMNS,
    )

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> Self:
        """Check and clean a row, or raise `ItemError`. Labels and unknown columns are ignored."""
        cells = Row(row)
        cells.require(*cls.required)
        question, context = cells.text("question", markup=True), cells.text("context", markup=True)
        choices, correct = read_choices(cells)
        if not question and choices:  # some banks run the question on as the passage's last paragraph
            context, _, question = context.rpartition("\n")
        if not question:
            raise ItemError("question", "it is empty")
        return cls(
            question=question.strip(),
            context=context.strip(),
            choices=choices,
            correct=correct,
            group=cells.text("group") or None,
            scale=cells.text("scale") or None,
            item_id=cells.text("item_id") or None,
        )

    @property
    def stratum(self) -> str:
        """The part of a bank that results are reported by."""
        return self.group or ""

    @property
    def text(self) -> str:
        """All of the item's text."""
        return "\n".join(filter(None, (self.context, self.question, *self.choices)))


Item = VocabularyItem | QuestionItem
ITEM_TYPES: dict[str, type[VocabularyItem] | type[QuestionItem]] = {
    VocabularyItem.task: VocabularyItem,
    QuestionItem.task: QuestionItem,
}


def _filled(cells: Row, column: str) -> str:
    if text := cells.text(column):
        return text
    if isinstance(cells.cell(column), float):
        raise ItemError(column, "it is empty (pandas reads words such as null as NaN: keep_default_na=False)")
    raise ItemError(column, "it is empty")
