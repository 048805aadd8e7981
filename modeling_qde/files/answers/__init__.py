"""People's answers, from whatever wrote them down.

A `Sheet` is read as a long log, as one of the exports in `layouts`, or as a plain wide table. Each gives
`Entries`, which are then scored, tied to people, and joined with those of other files.
"""

from .keys import KeySource
from .matching import AMBIGUOUS, Wording, match_items, match_table
from .reading import AnswerSources, read_answers
from .result import Answers, Options

__all__ = [
    "AMBIGUOUS",
    "AnswerSources",
    "Answers",
    "KeySource",
    "Options",
    "Wording",
    "match_items",
    "match_table",
    "read_answers",
]
