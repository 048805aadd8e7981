"""A model folder in the user's cache: built once, and again if it is damaged."""

import json
import logging
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from ...files import atomic_file, atomic_folder
from ...model.errors import InputError
from .bases import digest

logger = logging.getLogger(__name__)

CODE = Path(__file__).parents[2] / "model"
CONTENTS = "contents.json"


def keep_built(folder: Path, build: Callable[[Path], None]) -> None:
    """See that `folder` holds what `build` writes into an empty one, and this release's code."""
    if not _is_whole(folder):
        try:
            with FileLock(f"{folder}.lock"):
                if not _is_whole(folder):
                    _build(folder, build)
        except OSError as error:
            remedy = "set HF_HOME to a folder that you can write to"
            raise InputError(
                f"the packaged model cannot be built in {folder}: {error}", remedy=remedy
            ) from None
    with suppress(InputError, OSError):  # in a cache that cannot be written, the earlier code still works
        _update_code(folder)


def _build(folder: Path, build: Callable[[Path], None]) -> None:
    if folder.exists():
        logger.warning(
            "The cached model in %s is damaged or was never verified, so it is built again.", folder
        )
        shutil.rmtree(folder)
    with atomic_folder(folder) as new:
        build(new)
        data = (path for path in new.rglob("*") if path.is_file() and path.suffix != ".py")
        contents = {path.relative_to(new).as_posix(): [path.stat().st_size, digest(path)] for path in data}
        (new / CONTENTS).write_text(json.dumps(contents, indent=2))


def _is_whole(folder: Path) -> bool:
    """Whether every file is as it was built. Only those written since the last check are read."""
    listing = folder / CONTENTS
    try:
        contents, checked = json.loads(listing.read_bytes()), listing.stat().st_mtime_ns
        found = {name: (folder / name).stat() for name in contents}
        if any(found[name].st_size != size for name, (size, _) in contents.items()):
            return False
        newer = [name for name in contents if found[name].st_mtime_ns > checked]
        if any(digest(folder / name) != contents[name][1] for name in newer):
            return False
    except (OSError, ValueError):
        return False
    if newer:
        with suppress(OSError):
            listing.touch()
    return True


def _update_code(folder: Path) -> None:
    """Give a folder that another release built this release's code, which `AutoModel` and `pipeline` run."""
    for source in CODE.glob("[!_]*.py"):
        copy, code = folder / source.name, source.read_bytes()
        if not copy.exists() or copy.read_bytes() != code:
            with atomic_file(copy) as path:
                path.write_bytes(code)
