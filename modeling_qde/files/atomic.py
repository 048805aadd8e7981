"""Outputs that appear whole or not at all."""

import errno
import filecmp
import logging
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from ..model.errors import InputError
from .folders import FOLDER, LAST_WRITTEN, written_files
from .outputs import check_file_name, check_output, check_writable
from .reading import FilePath

logger = logging.getLogger(__name__)

# safetensors, tokenizers, torch and lxml each raise a type of their own, with the cause only in its text.
_FULL = re.compile(
    r"no space left|quota exceeded|not enough space|ENOSPC|EFBIG|write failed|file too large", re.I
)
_DAY = 86_400


@contextmanager
def atomic_file(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path with the same name, which takes the place of `path` if the block succeeds.

    Args:
        path: The file to write.

    >>> with atomic_file("notes.txt") as temporary:
    ...     temporary.write_text("whole")
    """
    target = Path(path).expanduser().resolve()
    check_file_name(target)
    with _scratch(target) as scratch:
        new = scratch / target.name
        yield new
        try:
            if target.exists():
                shutil.copymode(target, new)
            new.replace(target)
        except OSError as error:
            raise InputError(f"{path} cannot be replaced ({error.strerror}); is it open?") from None


@contextmanager
def atomic_folder(path: FilePath, overwrite: bool = False) -> Iterator[Path]:
    """Yield an empty folder, whose files appear at `path` if the block succeeds.

    Args:
        path: The folder to write.
        overwrite: Whether to replace what qde saved there before. The user's files in it stay.

    >>> with atomic_folder("my-model", overwrite=True) as folder:
    ...     model.save_pretrained(folder)
    """
    check_output(path, FOLDER, overwrite=overwrite)
    target = Path(path).expanduser().resolve()
    with _scratch(target) as scratch:
        new = scratch / "new"
        new.mkdir()
        yield new
        check_output(path, FOLDER, overwrite=overwrite)  # the block may have taken hours
        if target.exists():
            _exchange(target, new, scratch / "old")
        else:
            new.rename(target)


def _exchange(target: Path, new: Path, old: Path) -> None:
    """Move qde's files out of `target` and the new ones in, or on any failure move them all back."""
    earlier = sorted(written_files(target), key=lambda path: path.name not in LAST_WRITTEN)
    arriving = sorted(filter(Path.is_file, new.rglob("*")), key=lambda path: path.name in LAST_WRITTEN)
    with ExitStack() as undo:

        def move(source: Path, destination: Path) -> None:
            destination.parent.mkdir(parents=True, exist_ok=True)
            source.replace(destination)
            undo.callback(destination.replace, source)

        for path in earlier:
            move(path, old / path.relative_to(target))
        for path in arriving:
            place = target / path.relative_to(new)
            if place.exists() and not filecmp.cmp(place, path, shallow=False):
                names = (place.with_stem(f"{place.stem}-{number}") for number in count(1))
                kept = next(name for name in names if not name.exists())
                move(place, kept)
                logger.warning("The name %s is needed, so your file is now %s.", place.name, kept)
            move(path, place)
        undo.pop_all()
    for folder in {path.parent for path in earlier} - {target}:
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def explain_full_disk(path: FilePath) -> Iterator[None]:
    """Turn any library's complaint of a full disk into an `InputError`.

    Args:
        path: What the block writes.

    >>> with explain_full_disk("checkpoints"):
    ...     trainer.train()
    """
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or _FULL.search(str(error)):
            cause = f"{path} cannot be written, as the disk is full or allows no file so large"
            raise InputError(cause, remedy="free some space, or write to another disk") from None
        raise


@contextmanager
def _scratch(target: Path) -> Iterator[Path]:
    """A temporary folder beside `target`, since a rename is atomic only within one file system.

    It is not from `tempfile`, whose owner-only permissions would stay with its files on Windows.
    """
    check_writable(target)
    scratch = target.with_name(f".qde-{secrets.token_hex(8)}")
    with explain_full_disk(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        _sweep(target.parent)
        with _owning(scratch):
            scratch.mkdir()
            yield scratch


@contextmanager
def _owning(scratch: Path) -> Iterator[None]:
    """Hold a scratch folder's lock, which the system frees if the process is killed, and then remove both."""
    from filelock import FileLock

    lock = scratch.with_suffix(".lock")
    with FileLock(lock, timeout=0):
        try:
            yield
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            with suppress(OSError):
                lock.unlink()


def _sweep(folder: Path) -> None:
    """Remove the scratch folders of runs that were killed."""
    for scratch in folder.glob(".qde-*"):
        with suppress(OSError):  # which includes the lock's being held
            if not re.fullmatch(r"\.qde-(\w{8}){1,2}", scratch.name) or (scratch / "old").exists():
                continue  # `old` may be the only copy of an earlier result
            # 0.3.0 took no lock, so only its age tells that such a folder is abandoned.
            if scratch.with_suffix(".lock").exists() or time.time() - scratch.stat().st_mtime > _DAY:
                with _owning(scratch):
                    logger.debug("Removing %s", scratch)
