"""Outputs that appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..model.errors import InputError, option
from .reading import FilePath


@contextmanager
def atomic_file(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path with the same name, which takes the place of `path` if the block succeeds."""
    target = Path(path).expanduser().resolve()
    check_file(path)
    with _scratch(target) as scratch:
        yield scratch / target.name
        try:
            if target.exists():
                shutil.copymode(target, scratch / target.name)
            (scratch / target.name).replace(target)
        except OSError as error:
            raise InputError(f"{path} cannot be replaced ({error.strerror}); is it open?") from None


@contextmanager
def atomic_folder(path: FilePath, overwrite: bool = False) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `path` if the block succeeds."""
    check_folder(path, overwrite)
    target = Path(path).expanduser().resolve()
    with _scratch(target) as scratch:
        new, old = scratch / "new", scratch / "old"
        new.mkdir()
        yield new
        check_folder(path, overwrite)  # the block may have taken hours
        try:
            if target.exists():
                target.rename(old)
            new.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)


def check_folder(path: FilePath, overwrite: bool = False) -> None:
    """Raise now what `atomic_folder` would raise, before any long work."""
    folder = Path(path).expanduser().resolve()
    check_writable(folder)
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{path} is a file; name a folder to write")
    if Path.cwd().is_relative_to(folder):
        raise InputError(f"{path} holds the working directory; name a new folder inside it")
    if not any(folder.iterdir()):
        return
    if not _is_ours(folder):
        cause = f"{path} is not empty and is no saved model, adapter or dataset, so it is never replaced"
        raise InputError(cause, remedy="name a new folder")
    if not overwrite:
        raise InputError(f"{path} already exists", remedy=f"name a new folder, {or_overwrite()}")


def or_overwrite() -> str:
    return f"or add {option('overwrite', True)} to replace it"


def check_file(path: FilePath) -> None:
    if (target := Path(path).expanduser().resolve()).is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    check_writable(target)


def check_writable(target: Path) -> None:
    parent = next((folder for folder in target.parents if folder.exists()), target)
    if not parent.is_dir() or not os.access(parent, os.W_OK | os.X_OK):
        raise InputError(f"{target} cannot be written: {parent} is not a folder that you may write to")


def _is_ours(folder: Path) -> bool:
    # Many programs have a config.json or a README.md, so the name alone is not enough.
    marks = {"config.json": b'"model_type"', "adapter_config.json": b"peft_type", "README.md": b"\nconfigs:"}
    return not (folder / ".git").exists() and any(
        (folder / name).is_file() and mark in (folder / name).read_bytes() for name, mark in marks.items()
    )


@contextmanager
def _scratch(target: Path) -> Iterator[Path]:
    """A temporary folder beside `target`, since a rename is atomic only within one file system."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".qde-", dir=target.parent) as scratch:
        yield Path(scratch)
