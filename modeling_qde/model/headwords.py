"""The English word that a cell of a word list stands for. Imports no torch."""

import re

_MARKER = re.compile(r"^(?:to|an?|the|\((?:to|an?|the)\)) (?=\S+$)")
# These only look like a verb with its `to` or a noun with its article: the pair has a meaning of its own.
_SET_PHRASES = frozenset(("a bit", "a few", "a little", "a lot", "a while", "a priori", "a posteriori"))


def headword(text: str) -> str:
    """`text` in lower case, without the `to` or the article that word lists put before a single word.

    >>> headword("To eat"), headword("a dog"), headword("get up")
    ('eat', 'dog', 'get up')
    """
    plain = " ".join(text.casefold().replace("\u2019", "'").split())
    return plain if plain in _SET_PHRASES else _MARKER.sub("", plain)
