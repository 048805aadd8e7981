"""Zip files, read in memory and within limits. Workbooks and QTI packages are both of this kind."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from ..model.errors import InputError

MAX_UNPACKED_BYTES = 500_000_000
MAX_MEMBERS = 100_000


@contextmanager
def open_archive(path: Path, kind: str = "zip file") -> Iterator[ZipFile]:
    """The archive, if its stated sizes are within the limits. `zipfile` reads no more than is stated."""
    try:
        with ZipFile(path) as archive:
            members = archive.infolist()
            for found, limit, unit in (
                (len(members), MAX_MEMBERS, "files"),
                (sum(member.file_size for member in members), MAX_UNPACKED_BYTES, "bytes"),
            ):
                if found > limit:
                    cause = f"{path} unpacks to {found:,} {unit}, over the limit of {limit:,}"
                    raise InputError(cause, remedy="split it, or save a sheet as CSV")
            yield archive
    except InputError:
        raise
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise unreadable(path, kind, error) from None


def member_names(archive: ZipFile, *suffixes: str) -> list[str]:
    """The members with such a suffix, without the shadow files that macOS adds."""
    names = (name for name in archive.namelist() if name.lower().endswith(suffixes))
    return [name for name in names if not name.rpartition("/")[2].startswith("._")]


def unreadable(path: Path, kind: str, error: BaseException) -> InputError:
    return InputError(
        f"{path} is not a readable {kind} ({error})", remedy="save it again, without a password"
    )
