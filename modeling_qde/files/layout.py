"""Where a sheet's header is, and what its columns are called."""

from collections import Counter
from collections.abc import Collection, Sequence
from statistics import median_high

from ..model.cells import cell_text
from ..model.headers import header_word

HEADER_SEARCH_ROWS = 100
MAX_COLUMNS, MAX_CELLS = 100_000, 20_000_000


def find_header(rows: Sequence[Sequence[object]], known: Collection[str]) -> tuple[int, tuple[int, int]]:
    """The header's position among a sheet's first rows, and a score by which readings can be compared.

    It is the first row with two or more known names, and over half as many as any row has. Failing that, it
    is the first row that is about as full as those below it, which passes over titles and notes.
    """
    keys = {header_word(name) for name in known}
    cells = [[text for c in row if c != "" and (text := cell_text(c).strip())] for row in rows]
    if not any(cells):
        return 0, (0, 0)
    matches = [len(keys & {header_word(text) for text in set(row) if len(text) < 200}) for row in cells]
    most = max(matches)
    if most >= 2:
        place = next(i for i, count in enumerate(matches) if count > most / 2)
    else:
        usual = median_high(len(row) for row in cells if row)
        enough = min(usual, max(2, 0.6 * usual))
        full = [i for i, row in enumerate(cells) if len(row) >= enough]
        place = matches.index(1) if most and usual == 1 else full[0]
    return place, (matches[place], len(cells[place]))


def name_columns(headers: Sequence[object], width: int) -> list[str]:
    """Headers as typed. One that is blank is named after its position, as `column_3`."""
    texts = [*map(cell_text, headers), *[""] * width][:width]
    return [text if text.strip() else f"column_{place}" for place, text in enumerate(texts, 1)]


def repeated(headers: Sequence[str]) -> list[str]:
    return [header for header, count in Counter(headers).items() if count > 1]
