"""The page for ranked words: the text with its words shaded, above the ranked table."""

from bisect import bisect_right

import pandas as pd

from ..words import RankedWords
from ..words.reading import WORD
from ..words.result import FIGURES
from .page import UNRATED, Page, Span

TITLE = "Word difficulty"
# The percentiles at which each shade starts. Most of any text lies below the first, and stays plain.
_SHADES = (30, 50, 65, 80)
_ROWS, _NAMES = 20_000, 100
_PIECES = 400_000  # about 200,000 words


def words_report(result: RankedWords) -> Page:
    """The page for a result of `rank_words`; save it with `.write(path)`."""
    page = Page(TITLE, result.summary())
    if result.pieces:
        _passage(page, result)
        page.heading("Its words, hardest first")
    shown = result.shown().loc[result.ranking()]
    page.table(shown, " ".join(result.explanation()), limit=_ROWS, digits=1, figures=FIGURES)
    return page


def _passage(page: Page, result: RankedWords) -> None:
    among = "" if result.has_percentiles else " among this text's words"
    marks = {"": (0, "")}
    for word, hardness, note in zip(result.table[WORD], result.hardness, result.table["note"], strict=True):
        if pd.isna(hardness):
            marks[word] = UNRATED, f"{word}: {note}"
        else:
            shade = bisect_right(_SHADES, hardness)
            marks[word] = shade, f"{word}: percentile {hardness:.0f}" * bool(shade)
    bands = zip((0, *_SHADES), (*_SHADES, 100), strict=True)
    legend = [Span(f"From easy to hard, by percentile{among}:")]
    legend += [Span(f"{low} to {high}", shade) for shade, (low, high) in enumerate(bands)]
    legend += [Span("no estimate", UNRATED)] * int(result.hardness.isna().any())
    page.passage((Span(piece.text, *marks[piece.word]) for piece in result.pieces[:_PIECES]), legend)
    if len(result.pieces) > _PIECES:
        page.text("The text goes on; the table counts all of it.")
    if names := result.names:
        more = f" and {len(names) - _NAMES:,} more" * (len(names) > _NAMES)
        page.text(f"Left out as names: {', '.join(names[:_NAMES])}{more}.")
