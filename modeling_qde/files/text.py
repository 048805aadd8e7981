"""Text files, in the encodings that people save them in."""

import logging
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

import chardet

from ..model.errors import InputError

logger = logging.getLogger(__name__)

AnyPath = Path | zipfile.Path

_BLOCK_BYTES, _SAMPLE_BYTES = 1 << 10, 1 << 20


@contextmanager
def open_text(path: AnyPath, announce: bool = True) -> Iterator[TextIO]:
    """A file in the encoding that chardet finds, with its line ends as they are."""
    with path.open("rb") as raw:
        # ASCII says nothing of the encoding, so the sample starts at the first block that holds more.
        blocks = iter(partial(raw.read, _BLOCK_BYTES), b"")
        if not (sample := next((block for block in blocks if not block.isascii()), b"")):
            raw.seek(0)
        sample += raw.read(_SAMPLE_BYTES) + raw.readline(_SAMPLE_BYTES)
    encoding = chardet.detect(sample, prefer_superset=True, max_bytes=len(sample) + 1)["encoding"]
    unknown = InputError(f"{path} is not text in a known encoding; save it as UTF-8")
    if not encoding:
        raise unknown
    if announce and not encoding.lower().startswith("utf") and not sample.isascii():
        logger.info("Reading %s as %s", path, encoding)
    with path.open("r", encoding=encoding, newline="") as file:
        try:
            yield file
        except UnicodeError:
            raise unknown from None


def read_start(path: Path) -> str:
    """Enough of a text file to tell its format."""
    with open_text(path, announce=False) as file:
        return unix_lines(file.read(1 << 16))


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    """A whole text file, in whatever encoding it has.

    Args:
        path: The file.

    >>> read_text(Path("passage.txt"))
    """
    with open_text(path) as file:
        return file.read()
