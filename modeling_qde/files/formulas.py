"""Text that a spreadsheet would run as a formula if it found it in a CSV file.

It is written after an apostrophe and read without it. A cell whose apostrophes pair up, such as '+', is a
quotation and is never changed, so an escaped cell is given an odd number of them.
"""

import re

_FORMULA = re.compile(r"'*+(?![-+][\d.,]*+(?:[eE][-+]?\d++)?%?\Z)[-+=@\t\r]")


def escape_formula(text: str) -> str:
    if not _FORMULA.match(text):
        return text
    if text.count("'") % 2:
        return "''" + text
    return text if text.startswith("'") else "'" + text


def unescape_formula(text: str) -> str:
    if text.startswith("'") and text.count("'") % 2 and _FORMULA.match(text):
        return text[1:].removeprefix("'")
    return text
