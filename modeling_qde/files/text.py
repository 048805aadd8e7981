"""Text files, in the encodings that people save them in."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

import chardet

from ..model.errors import InputError

logger = logging.getLogger(__name__)

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030"]
_SAMPLE_BYTES = 1 << 20


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """A file in UTF-8, UTF-16, or Excel's Western or Chinese encoding, with its line ends as they are."""
    with path.open("rb") as raw:
        # ASCII says nothing of the encoding, so the sample starts at the first block that holds more.
        blocks = iter(partial(raw.read, _SAMPLE_BYTES), b"")
        if not (sample := next((block for block in blocks if not block.isascii()), b"")):
            raw.seek(0)
        sample += raw.read(_SAMPLE_BYTES) + raw.readline(_SAMPLE_BYTES)
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=len(sample) + 1)["encoding"]
    unknown = InputError(f"{path} is not text in a known encoding; save it as UTF-8")
    if not encoding:
        raise unknown
    if not encoding.lower().startswith("utf") and not sample.isascii():
        logger.info("Reading %s as %s", path, encoding)
    with path.open(encoding=encoding, newline="") as file:
        try:
            yield file
        except UnicodeError:
            raise unknown from None


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return file.read()
