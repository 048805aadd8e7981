"""What every kind of training run does around its work: checks and checkpoints."""

import contextlib
import hashlib
import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from ..files import Bank, explain_full_disk, item_groups
from ..model.errors import FailedTraining, InputError
from ..processes import is_writer
from .recipe import Recipe


def check_enough(bank: Bank, fewest: int, work: str) -> None:
    if (count := len(set(item_groups(bank.items, clones=False)))) < fewest:
        raise InputError(f"{bank.table.name} has {count} different items; {work} needs {fewest} or more")


def check_settings(given: Collection[str], allowed: Collection[str], work: str) -> None:
    if unknown := sorted(set(map(str, given)) - set(allowed)):
        raise InputError(f"{work} has no setting {unknown[0]}; it has {', '.join(allowed)}")


def fingerprint(*run: object) -> str:
    """A name for a run. An encoder in a folder counts as another once its weights are replaced."""
    folders = [Path(part.encoder) for part in run if isinstance(part, Recipe)]
    stamps = [file.stat().st_mtime_ns for folder in folders for file in sorted(folder.glob("*.safetensors"))]
    return hashlib.sha256(repr((*run, *stamps)).encode()).hexdigest()[:16]


@contextlib.contextmanager
def checkpoint_folder(output: str | os.PathLike[str], *run: object) -> Iterator[Path]:
    """A folder beside `output` that only this very run will resume from. It goes when the run ends."""
    from ..processes.group import join_processes, wait_for_all

    join_processes()
    target = Path(output).expanduser().resolve()
    folder = target.with_name(f"{target.name}.checkpoints") / fingerprint(*run)

    def remove() -> None:
        shutil.rmtree(folder, ignore_errors=True)
        with contextlib.suppress(OSError):
            folder.parent.rmdir()

    try:
        with explain_full_disk(folder):
            yield folder
    except FailedTraining:
        remove()
        raise
    wait_for_all()
    if is_writer():
        remove()
