"""Running text, cut into its words: each under its lemma, with names and numbers set aside."""

import re
import unicodedata
from functools import cache, partial
from typing import NamedTuple

from .lexicon import CAPITALISED, NAME, Lexicon

_TOKEN = re.compile(
    # Addresses, whatever holds a digit, and abbreviations with stops are no vocabulary.
    r"(?:https?://|www\.)\S+|(?<![\w.+-])[\w.+-]++@\S+|\b(?=[^\W\d]*+\d)\w+(?:['’]s\b)?|\b(?:[^\W\d]\.){2,}"
    r"|(?P<word>[^\W\d_]+(?:(?:['’´]|-\r?\n)[^\W\d_]+)*)"
)
_LINE = re.compile(r"(?:-\r?\n|[^\r\n])++")
_CONTRACTION = re.compile(r"(?:n't|'(?:s|d|m|ll|re|ve)){1,3}$")
_CONTRACTED = {"can't": "can", "won't": "will", "shan't": "shall", "ain't": "be", "cannot": "can"}
_TITLES = frozenset(("Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Mt", "Jr"))
_SENTENCE_END = re.compile(r"[.!?…:\"“‘«•]|(?<!\w)'$|\n\s*\n")
# After these, `building` or `left` is the noun or adjective, and no form of a verb.
_DETERMINERS = frozenset(("a", "an", "the", "my", "your", "his", "its", "our", "their", "every", "very"))
_INVISIBLE = dict.fromkeys(map(ord, "\xad\u200b\u2060\ufeff"))


class Piece(NamedTuple):
    """A stretch of the text as it was typed. `word` is what it counts as, or "" if it is left out."""

    text: str
    word: str = ""
    is_name: bool = False


class _Token(NamedTuple):
    start: int
    end: int
    base: str  # in its own letter case, without 's or n't
    before: str  # the word before it in its sentence, in lower case
    capital_tells: bool  # whether a capital letter would mark a name here


def read_passage(text: str, lexicon: Lexicon) -> list[Piece]:
    """All of `text`, in order."""
    text = unicodedata.normalize("NFC", text).translate(_INVISIBLE)
    find = cache(partial(lexicon.find, as_lemma=True))
    tokens = _tokens(text, lexicon)
    in_lower_case = {token.base for token in tokens if token.base.islower()}
    named = {token.base.lower() for token in tokens if token.capital_tells and token.base[0].isupper()}
    pieces, done = [], 0
    for start, end, base, before, capital_tells in tokens:
        word, capital = base.lower(), lexicon.capitals.get(base.lower())
        if base[0].islower() or word == "i" or capital == CAPITALISED:
            is_name = False
        elif capital_tells or base in _TITLES:
            is_name = True
        else:  # where any word would have a capital, the rest of the text and the table decide
            like_a_name = word in named or capital == NAME or not find(word)
            is_name = like_a_name and word not in in_lower_case and word not in _DETERMINERS
        if is_name or (len(word) == 1 and word not in "ai"):
            word = ""
        elif not (before in _DETERMINERS and word in lexicon.headwords):
            word = find(word) or word
        pieces += [Piece(text[done:start]), Piece(text[start:end], word, is_name)]
        done = end
    return [piece for piece in (*pieces, Piece(text[done:])) if piece.text]


def _tokens(text: str, lexicon: Lexicon) -> list[_Token]:
    base_of = cache(partial(_bases, lexicon=lexicon))
    tokens: list[_Token] = []
    lines = list(_LINE.finditer(text))
    # Prose that is broken into lines runs on, where each line of a poem or a list starts afresh.
    is_wrapped, runs_on = 5 * sum(line[0].lstrip()[:1].islower() for line in lines) > len(lines), False
    for line in lines:
        found = [
            (match.start() + start, match.start() + end, base)
            for match in _TOKEN.finditer(text, *line.span())
            if match["word"]
            for start, end, base in base_of(match["word"])
        ]
        # In a heading or a line of capitals, every long word has one.
        is_heading = not any(len(base) > 4 and base.islower() for *_, base in found) and (
            2 * sum(base[0].isupper() for *_, base in found) > len(found)
            and text[line.end() - 1] not in ".,!?"
        )
        for place, (start, end, base) in enumerate(found):
            last = tokens[-1] if tokens else _Token(0, 0, "", "", False)
            gap = text[last.end : start]
            after_title = last.base in _TITLES and gap.strip() in ("", ".")
            opens = not after_title and (not (place or runs_on) or bool(_SENTENCE_END.search(gap)))
            tells = after_title or not (opens or is_heading or base.isupper())
            tokens.append(_Token(start, end, base, "" if opens else last.base.lower(), tells))
        runs_on = is_wrapped and not is_heading
    return tokens


def _bases(typed: str, lexicon: Lexicon) -> list[tuple[int, int, str]]:
    """The word in `typed` with its span, or the words, where a hyphen at a line's end joins two."""
    plain = unicodedata.normalize("NFKC", re.sub("[’´]", "'", re.sub(r"-\r?\n", "", typed)))
    if "\n" in typed and not lexicon.find(plain.lower()):
        parts = re.finditer(r"[^-\r\n]+", typed)
        return [(*part.span(), _bases(part[0], lexicon)[0][2]) for part in parts]
    base = _CONTRACTED.get(plain.lower()) or plain[: len(_CONTRACTION.sub("", plain.lower()))] or plain
    return [(0, len(typed), base)]
