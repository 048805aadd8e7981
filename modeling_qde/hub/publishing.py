"""`push`: a model, an adapter or a dataset, exported, checked and uploaded."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ..files import FOLDER, atomic_folder, check_output
from ..model.errors import InputError, option
from .export import check_terms, export_adapter, export_data, export_model, kind_of
from .metadata import check_licence
from .remote import check_repo_id
from .upload import Destination


@dataclass(frozen=True)
class Published:
    """`files` gives each file's size in bytes. `url` is None after a dry run."""

    kind: str
    files: dict[str, int]
    url: str | None


def push(
    path: str | os.PathLike[str] | None,
    repo_id: str,
    *,
    public: bool = False,
    dry_run: bool = False,
    replace: bool = False,
    licence: str | None = None,
    base: str | None = None,
    merge: bool = False,
    output: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
) -> Published:
    """Export, check and upload in one commit.

    Args:
        path: The folder of a model, an adapter or a dataset. None is the packaged model.
        repo_id: OWNER/NAME on the Hub.
        public: Let anyone see the repository.
        dry_run: Export and check, but upload nothing.
        replace: Take the place of whatever else the repository holds.
        licence: The Hub licence id that a model's card states.
        base: The Hub id of an adapter's base.
        merge: Publish an adapter as a stand-alone model, which needs no base.
        output: A folder in which to keep the export.
        overwrite: Replace an earlier export there.

    >>> push("my-model", "me/my-model", dry_run=True).files
    """
    check_repo_id(repo_id)
    check_licence(licence)
    source = None if path is None else Path(path).expanduser()
    kind = kind_of(source)
    if (base or merge) and (kind != "adapter" or (base and merge)):
        raise InputError(f"{option('base')} and {option('merge', True)} are for an adapter, which takes one")
    if source and kind == "dataset":
        if licence:
            raise InputError(
                "a dataset's licence is in its card", remedy="state it when you export the dataset"
            )
        check_terms(source, public)
    if output is not None:
        check_output(output, FOLDER, inputs=[source, base], overwrite=overwrite)
    destination = Destination(repo_id, "model" if merge else kind, public, replace)
    if not dry_run:
        destination.check()
    with tempfile.TemporaryDirectory() as scratch:
        kept = Path(output or Path(scratch, "export")).expanduser()
        with atomic_folder(kept, overwrite) as folder:
            if source is None or destination.kind == "model":
                export_model(source, folder, repo_id, licence, public)
            elif kind == "adapter":
                export_adapter(source, folder, repo_id, licence, base, public)
            else:
                export_data(source, folder, repo_id)
            # The kept folder may also hold the user's files, which must not go along.
            written = sorted(path for path in folder.rglob("*") if path.is_file())
            files = {path.relative_to(folder).as_posix(): path.stat().st_size for path in written}
        return Published(destination.kind, files, None if dry_run else destination.upload(kept, list(files)))
