"""A question's choices and key, in the layouts that banks have."""

from collections.abc import Mapping, Sequence
from string import ascii_lowercase

from .cells import Row, as_list, as_value, cell_text, clean, quoted
from .errors import ItemError
from .headers import STYLED_KEYS, Layout, find_layout, header_key, header_word
from .keys import MAX_CHOICES, Keyed, correct_places, is_lettered, letter, settle_style

CHOICE_COLUMNS = tuple(f"choice_{name}" for name in ascii_lowercase)
# The fields of a choice that is an object.
_TEXTS, _MARKS = ("text", "content", "choice", "option", "answer", "value"), ("correct", "iscorrect")


def read_choices(row: Row) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The choices and the sorted positions of the correct ones.

    A blank choice (a picture, say) keeps its place, so that the letters after it stay true.
    """
    layout = find_layout(row.headers)
    column = layout.key or "key"
    if layout.distractors:
        return _around_the_answer(row, layout)
    keyed = read_keyed(row, layout)
    stated = header_key(column) in STYLED_KEYS
    style = header_key(column).removeprefix("key_") if stated else settle_style([keyed], column)
    if keyed.keys and not keyed.choices:
        if style == "text" or not is_lettered(keyed.keys):  # an open question and its accepted answers
            return tuple(keyed.keys), tuple(range(len(keyed.keys)))
        if not layout.series:
            cause = f"{quoted(keyed.keys[0])} names a choice, but there are none"
            raise ItemError(column, cause, "give them in choices, or in choice_a, choice_b, ...")
        keyed = keyed._replace(choices=[""] * len(layout.series))
    return tuple(keyed.choices), correct_places(keyed, style, column)


def read_keyed(row: Row, layout: Layout) -> Keyed:
    """A row's choices and keys, before the keys are matched."""
    listed = _from_list(row.cell(layout.listed), layout.listed) if layout.listed else Keyed([], [])
    spread = [row.text(header, markup=True) for header in layout.series]
    while spread and not spread[-1]:
        spread.pop()
    if listed.choices and spread and listed.choices != spread:
        cause = f"it disagrees with {layout.series[0]} to {layout.series[-1]}"
        raise ItemError("choices", cause, "keep one of the two")
    found = listed if listed.choices else Keyed(spread, [], layout.labels, layout.series)
    if not layout.key:
        return found
    keys = _entries(row.cell(layout.key), layout.key, found.choices)
    likely = "from_0" if is_mmlu(row.headers) else "text" if header_key(layout.key) == "key" else ""
    return found._replace(keys=keys or found.keys, likely=likely)


def is_mmlu(headers: Sequence[str]) -> bool:
    """Whether the columns are those of MMLU and the sets that copy it, whose answers count from 0."""
    return {"question", "subject", "choices", "answer"} <= set(headers)


def _around_the_answer(row: Row, layout: Layout) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The answer and its distractors in alphabetical order, so that a choice's place tells nothing."""
    wrong = [text for header in layout.distractors for text in _entries(row.cell(header), header)]
    right = _entries(row.cell(layout.key), layout.key) if layout.key else []
    if wrong and not right:
        raise ItemError(layout.key or "key", "there are distractors, but the right answer is missing")
    choices = sorted(dict.fromkeys(right + wrong), key=lambda text: (text.casefold(), text))
    return tuple(choices), tuple(place for place, choice in enumerate(choices) if choice in right)


def _from_list(cell: object, column: str) -> Keyed:
    """Choices from a list of texts or objects, a mapping of labels to texts, or a text joined by bars."""
    cell = as_value(cell)
    labels: Sequence[object] = ()
    if isinstance(cell, Mapping):
        texts = as_list(cell.get("text"))
        filled = {label: text for label, text in cell.items() if text is not None}
        cell, labels = (texts, as_list(cell.get("label")) or ()) if texts else ([*filled.values()], [*filled])
    entries = as_list(cell)
    if entries is None:
        entries = _joined(clean(cell, column), column)
    _check_count(entries, column)
    objects = [{header_word(str(k)): v for k, v in e.items()} for e in entries if isinstance(e, Mapping)]
    marked = []
    if objects and len(objects) == len(entries):
        entries = [next((entry[name] for name in _TEXTS if name in entry), entry) for entry in objects]
        labels = [entry.get("label", entry.get("id")) for entry in objects]
        marks = (entry.get(_MARKS[0], entry.get(_MARKS[1])) for entry in objects)
        marked = [
            f"({letter(i)})" for i, mark in enumerate(marks) if cell_text(mark).upper() in ("TRUE", "1")
        ]
    choices = [clean(entry, column, markup=True) for entry in entries]
    return Keyed(choices, marked, [cell_text(label).casefold() for label in labels])


def _joined(text: str, column: str) -> list[object]:
    for mark in "\n|":
        if mark in text and all(parts := [part.strip() for part in text.split(mark)]):
            return list(parts)
    if text:
        remedy = 'write ["one", "two"] or one|two, or use choice_a, choice_b, ...'
        raise ItemError(column, f"{quoted(text)} is not a list", remedy)
    return []


def _entries(cell: object, column: str, choices: Sequence[str] = ()) -> list[str]:
    entries = as_list(cell)
    if entries is None or (isinstance(cell, str) and cell.strip() in choices):  # "[0, 1]" may be a choice
        entries = [cell]
    _check_count(entries, column)
    return [text for entry in entries if (text := clean(entry, column, markup=True))]


def _check_count(entries: Sequence[object], column: str) -> None:
    if len(entries) > MAX_CHOICES:
        raise ItemError(column, f"{len(entries):,} entries are over the limit of {MAX_CHOICES}")
