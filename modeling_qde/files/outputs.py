"""The one guard that every command's outputs pass before the work starts."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ..model.errors import InputError, option
from .reading import FilePath


class Output(Protocol):
    """A kind of result."""

    def check(self, path: Path, inputs: list[Path]) -> None:
        """Raise `InputError` if this kind can never be written there."""

    def may_replace(self, path: Path) -> bool:
        """Whether what is there can go unasked, as an earlier result of this kind can."""


def check_output(
    path: FilePath, kind: Output, *, inputs: Iterable[object] = (), overwrite: bool = False
) -> None:
    """Refuse an output that could not be written, or that would take the place of something of the user's.

    Args:
        path: Where the result is to go.
        kind: A `TableOutput`, a `TextOutput` or `FOLDER`.
        inputs: All that the command reads. Only the paths among them count.
        overwrite: Whether the user asked to replace what is there.

    >>> check_output("estimates.csv", TableOutput(("prediction", "lower", "upper")), inputs=["items.csv"])
    """
    target = Path(path).expanduser()
    sources = [Path(source).expanduser() for source in inputs if isinstance(source, str | os.PathLike)]
    sources = list(filter(os.path.exists, sources))
    check_writable(target.resolve())
    kind.check(target, sources)
    if overwrite or not target.exists():
        return
    if any(map(target.samefile, sources)):
        raise InputError(f"{path} is also an input", remedy=f"name another output, {or_overwrite()}")
    if not _is_empty(target) and not kind.may_replace(target):
        raise InputError(f"{path} already exists", remedy=f"name another output, {or_overwrite()}")


def check_distinct(*paths: FilePath | None) -> None:
    """Refuse outputs of one command that would replace each other.

    Args:
        paths: The outputs, with None for one that was not asked for.

    >>> check_distinct("items.csv", None, "people.csv")
    """
    targets = [Path(path).expanduser().resolve() for path in paths if path]
    for place, target in enumerate(targets):
        if target in targets[:place]:
            raise InputError(f"two outputs name the same file, {target}", remedy="give each its own")


def check_writable(target: Path) -> None:
    parent = next((folder for folder in target.parents if folder.exists()), target)
    if not parent.is_dir() or not os.access(parent, os.W_OK | os.X_OK):
        raise InputError(f"{target} cannot be written: {parent} is not a folder that you may write to")


def check_file_name(path: Path, suffixes: Iterable[str] = ()) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder", remedy="name a file to write")
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"the name must end in {' or '.join(suffixes)}", place=str(path))


def or_overwrite() -> str:
    return f"or add {option('overwrite', True)} to replace it"


def holds_text(path: Path, mark: str) -> bool:
    return path.is_file() and mark.encode() in path.read_bytes()


def _is_empty(path: Path) -> bool:
    return not any(path.iterdir()) if path.is_dir() else not path.stat().st_size


@dataclass(frozen=True)
class TextOutput:
    """A page or a card.

    Args:
        suffixes: How its name may end.
        mark: Text that only this kind of result holds. Without one, no file is replaced unasked.

    >>> check_output("report.html", TextOutput((".html", ".htm"), mark="<title>Calibration"))
    """

    suffixes: tuple[str, ...]
    mark: str = ""

    def check(self, path: Path, inputs: list[Path]) -> None:
        check_file_name(path, self.suffixes)

    def may_replace(self, path: Path) -> bool:
        return bool(self.mark) and holds_text(path, self.mark)
