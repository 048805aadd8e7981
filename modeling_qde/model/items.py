"""The two kinds of item. `from_row` is the one place where an item is checked, wherever it comes from."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from .cells import Row
from .choices import CHOICE_COLUMNS, read_choices
from .errors import ItemError, option

MAX_WORD_CHARACTERS = 200
FULL, NO_CONTEXT, WORD_ONLY = "full", "no_context", "word_only"


def normalise_l1(code: str) -> str:
    """A first language's code in lower case, with Chinese (`zh`, `zh-CN`) under KVL's name for it, `cn`."""
    code = unicodedata.normalize("NFKC", code).strip().lower().replace("_", "-")
    return "cn" if re.fullmatch(r"zh(-hans)?(-cn)?", code) else code


@dataclass(frozen=True, kw_only=True)
class Item:
    """What the two kinds share. The label, its standard error and its count of answers come from a bank."""

    item_id: str | None = None
    family: str | None = None
    scale: str | None = None
    covariates: tuple[tuple[str, str], ...] = ()  # names and cells
    label: float | None = None
    label_se: float | None = None
    responses: float | None = None

    task: ClassVar[str]
    required: ClassVar[tuple[str, ...]]
    optional: ClassVar[tuple[str, ...]]
    shown: ClassVar[tuple[str, ...]]  # the fields by which a person knows the item in a table
    stratum_column: ClassVar[str]
    averages_strata: ClassVar[bool] = False  # whether the headline error is the mean of the strata's
    guessable: ClassVar[bool] = False  # whether a dictionary can find an item that has no sentence
    open_strata: ClassVar[bool] = False  # whether a stratum that training never met is ordinary
    # The degrees of completeness, most complete first, each with the fields that it leaves blank.
    forms: ClassVar[Mapping[str, tuple[str, ...]]] = {FULL: ()}

    @classmethod
    def from_row(cls, row: Mapping[str, Any], covariates: Sequence[str] = ()) -> Self:
        """Check and clean a row, or raise `ItemError`. Labels and unknown columns are ignored."""
        cells = Row(row)
        cells.require(*cls.required)
        return cls(
            **cls._read_fields(cells),
            item_id=cells.text("item_id") or None,
            family=cells.text("family") or None,
            covariates=tuple((name, cells.text(name)) for name in covariates),
        )

    @classmethod
    def _read_fields(cls, cells: Row) -> dict[str, Any]:
        raise NotImplementedError

    @property
    def stratum(self) -> str:
        """The item's L1 or group, by which results are reported."""
        return getattr(self, self.stratum_column) or ""

    @property
    def text(self) -> str:
        """All of the item's text."""
        raise NotImplementedError

    @property
    def identity(self) -> str:
        """What two rows share exactly when they are the same item. It says nothing of a question's key."""
        raise NotImplementedError

    @property
    def blind_texts(self) -> tuple[str, ...]:
        """The item's texts, without any that shows its key or target word."""
        raise NotImplementedError

    @property
    def title(self) -> str:
        raise NotImplementedError

    @property
    def prompt_fields(self) -> dict[str, str]:
        """What a decoder's prompt can name. Where room is short, the first is cut first."""
        raise NotImplementedError

    @property
    def family_key(self) -> str:
        """Rows that share this are of one family, whatever else they say."""
        return self.identity

    @property
    def pos(self) -> str | None:
        return None

    @property
    def kinds(self) -> dict[str, str]:
        """What the item is in each breakdown of a report, or "" where that is not known."""
        raise NotImplementedError

    def wording(self, encoding: str = "all") -> str:
        """The running text, in which clones are found and which R2DE reads."""
        return ""

    @property
    def form(self) -> str:
        """How complete the item is: the last of `forms` that leaves out nothing that it has."""
        fitting = (name for name in reversed(list(self.forms)) if not self._has_any(self.forms[name]))
        return next(fitting)

    def has(self, form: str) -> bool:
        """Whether the item is at least as complete as `form`."""
        return set(self.forms[self.form]) <= set(self.forms[form])

    def _has_any(self, names: Iterable[str]) -> bool:
        return any(getattr(self, name) for name in names)

    def reduced(self, form: str) -> Self:
        """The item without the fields that `form` leaves blank."""
        blanks: dict[str, Any] = dict.fromkeys(self.forms[form], "")
        return replace(self, **blanks)

    def check_stratum(self, known: Sequence[str]) -> None:
        """Raise `ItemError` if a model that knows only those strata must not estimate this item."""


@dataclass(frozen=True)
class VocabularyItem(Item):
    """An English word that a learner must produce from a prompt in their first language.

    >>> VocabularyItem.from_row({"en_target_word": "house", "L1": "ES"}).en_target_clue
    'h____'
    """

    en_target_word: str
    L1: str
    L1_source_word: str
    L1_context: str
    en_target_clue: str
    en_target_pos: str | None = None

    task = "vocabulary"
    required = ("en_target_word", "L1")
    optional = ("L1_source_word", "L1_context", "en_target_clue", "en_target_pos", "item_id", "family")
    shown = ("L1", "L1_source_word", "en_target_word")
    stratum_column = "L1"
    averages_strata = guessable = True
    forms: ClassVar = {FULL: (), NO_CONTEXT: ("L1_context",), WORD_ONLY: ("L1_source_word", "L1_context")}

    @classmethod
    def _read_fields(cls, cells: Row) -> dict[str, Any]:
        word = _filled(cells, "en_target_word")
        if len(word) > MAX_WORD_CHARACTERS:
            raise ItemError(
                "en_target_word", f"{len(word):,} characters are over the limit of {MAX_WORD_CHARACTERS}"
            )
        source, context = cells.text("L1_source_word"), cells.text("L1_context")
        if context:  # which is there to show the source word's sense
            source = _filled(cells, "L1_source_word")
        return {
            "en_target_word": word,
            "L1": normalise_l1(_filled(cells, "L1")),
            "L1_source_word": source,
            "L1_context": context,
            "en_target_clue": cells.text("en_target_clue") or word[0].lower() + "_" * (len(word) - 1),
            "en_target_pos": cells.text("en_target_pos").lower() or None,
        }

    @property
    def text(self) -> str:
        return "\n".join((self.L1_source_word, self.L1_context, self.en_target_clue, self.en_target_word))

    @property
    def identity(self) -> str:
        return "\n".join(map(_plain, (self.L1, self.L1_source_word, self.L1_context, self.en_target_word)))

    @property
    def blind_texts(self) -> tuple[str, ...]:
        return self.L1, self.L1_source_word, self.L1_context

    @property
    def title(self) -> str:
        return f"{self.en_target_word} ({self.L1_source_word})".removesuffix(" ()")

    @property
    def prompt_fields(self) -> dict[str, str]:
        names = ("L1_context", "L1_source_word", "en_target_clue", "en_target_word", "L1")
        return {name: getattr(self, name) for name in names}

    @property
    def family_key(self) -> str:
        return self.en_target_word.casefold()

    @property
    def pos(self) -> str | None:
        return self.en_target_pos

    @property
    def kinds(self) -> dict[str, str]:
        return {"part of speech": self.en_target_pos or ""}

    def check_stratum(self, known: Sequence[str]) -> None:
        if known and self.L1 not in known:
            raise ItemError(
                "L1",
                f"the model was trained on {', '.join(known)}, not {self.L1!r}",
                "adapt it to that L1 (qde adapt), or ask for a rough estimate with no interval: "
                + option("allow_unknown_l1", True),
            )


@dataclass(frozen=True)
class QuestionItem(Item):
    """A question, with its passage and choices where it has them. `correct` holds places in `choices`.

    >>> QuestionItem.from_row({"question": "2 + 2?", "choices": ["3", "4"], "key": "B"}).correct
    (1,)
    """

    question: str
    context: str = ""
    choices: tuple[str, ...] = ()
    correct: tuple[int, ...] = ()
    group: str | None = None

    task = "question"
    required = ("question",)
    optional = ("context", "choices", "key", "group", "scale", "item_id", "family", *CHOICE_COLUMNS)
    shown = ("group", "question")
    stratum_column = "group"
    open_strata = True

    @classmethod
    def _read_fields(cls, cells: Row) -> dict[str, Any]:
        question, context = cells.text("question", markup=True), cells.text("context", markup=True)
        choices, correct = read_choices(cells)
        if not question and choices:  # some banks run the question on as the passage's last paragraph
            context, _, question = context.rpartition("\n")
        if not question:
            raise ItemError("question", "it is empty")
        return {
            "question": question.strip(),
            "context": context.strip(),
            "choices": choices,
            "correct": correct,
            "group": cells.text("group") or None,
            "scale": cells.text("scale") or None,
        }

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (self.context, self.question, *self.choices)))

    @property
    def identity(self) -> str:
        # Test forms shuffle the choices of one question.
        return _plain(" ".join((self.context, self.question, *sorted(map(_plain, self.choices)))))

    @property
    def blind_texts(self) -> tuple[str, ...]:
        return (
            self.context,
            self.question,
            *(sorted(self.choices) if len(self.correct) < len(self.choices) else ()),
        )

    @property
    def title(self) -> str:
        return self.question

    @property
    def prompt_fields(self) -> dict[str, str]:
        choices, answer = " | ".join(self.choices), " | ".join(self.choices[place] for place in self.correct)
        return {
            "context": self.context,
            "choices": choices,
            "question": self.question,
            "answer": answer,
            "group": self.stratum,
        }

    @property
    def kinds(self) -> dict[str, str]:
        if re.search(r"__|(?<!\S)_(?!\w)", self.question):
            form = "cloze"
        else:
            form = "question mark" if re.search(r"[?？؟]\W{0,3}$", self.question) else "other"
        return {"form": form, "correct choices": ("", "one", "several")[min(len(self.correct), 2)]}

    def wording(self, encoding: str = "all") -> str:
        return " ".join(
            (self.context, self.question, *(self.choices[i] for i in self.shown_choices(encoding)))
        )

    def shown_choices(self, encoding: str) -> Sequence[int]:
        """The places of the choices that an encoding reads."""
        return {"question": (), "correct": self.correct, "all": range(len(self.choices))}[encoding]


ITEM_TYPES: dict[str, type[Item]] = {kind.task: kind for kind in (VocabularyItem, QuestionItem)}


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _filled(cells: Row, column: str) -> str:
    if text := cells.text(column):
        return text
    if isinstance(cells.cell(column), float):
        raise ItemError(column, "it is empty (pandas reads words such as null as NaN: keep_default_na=False)")
    raise ItemError(column, "it is empty")
