"""Errors that users can act on, in the words of the front end that they use."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Wording = Callable[[str, object], str]


def _as_keyword(name: str, value: object) -> str:
    return f"{name}={'...' if value is None else repr(value)}"


_wording: ContextVar[Wording] = ContextVar("wording", default=_as_keyword)


def option(name: str, value: object = None) -> str:
    """A Python parameter as the present user would give it: a keyword, a flag, or a field of a page.

    >>> option("overwrite", True)
    'overwrite=True'
    """
    return _wording.get()(name, value)


@contextmanager
def worded_by(wording: Wording) -> Iterator[None]:
    """Meanwhile, a front end's own `wording` names each `option` in errors and notes."""
    token = _wording.set(wording)
    try:
        yield
    finally:
        _wording.reset(token)


class InputError(ValueError):
    """A file, item or option that cannot be used.

    Args:
        cause: What is wrong.
        place: Where: the file, row and column, as far as they are known.
        remedy: How to mend it.

    >>> str(InputError("it is empty", place="bank.csv, row 3", remedy="fill it in"))
    'bank.csv, row 3: it is empty; fill it in'
    """

    def __init__(self, cause: str, *, place: str = "", remedy: str = "") -> None:
        super().__init__(cause)
        self.cause, self.place, self.remedy = cause, place, remedy

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.place, "; ".join(filter(None, (self.cause, self.remedy))))))


class ItemError(InputError):
    """A fault in one column of an item, whose row only the caller knows."""

    def __init__(self, column: str, cause: str, remedy: str = "") -> None:
        super().__init__(cause, place=f"column {column}", remedy=remedy)
        self.args, self.column = (column, cause), column

    def at(self, place: str) -> InputError:
        return InputError(self.cause, place=place, remedy=self.remedy)


class FailedTraining(InputError):
    """A run that diverged or collapsed, and so saves nothing."""

    def __init__(self, sign: str) -> None:
        remedy = "try a lower learning_rate or more warmup_steps"
        super().__init__(f"training failed ({sign}), so no model was saved", remedy=remedy)
        self.args = (sign,)
