"""The packaged vocabulary model: small weights on top of Hub encoders. Importing this imports no torch.

Each set of weights that was ever released has a folder here, which never changes, since adapters need it.
"""

from pathlib import Path

NEWEST = Path(__file__).parent / "v2"  # where the table and the weights are built; count up after a release
TABLE, WORDS = NEWEST / "word_vectors.safetensors", NEWEST / "words.txt"
RELEASED = sorted(config.parent for config in NEWEST.parent.glob("v*/config.json"))
PACKED = RELEASED[-1]


def table_words() -> list[str]:
    """The English words of the packaged table, commonest first.

    >>> table_words()[:2]
    ['the', 'to']
    """
    return WORDS.read_text("utf-8").split()
