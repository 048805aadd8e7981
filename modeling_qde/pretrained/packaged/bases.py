"""The Hub encoders that packaged weights are added to: each at one commit, and each file with its SHA-256."""

import hashlib
from pathlib import Path
from typing import TypedDict

from transformers.utils import cached_file

from ...model.errors import InputError

WEIGHTS = "model.safetensors"
FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", WEIGHTS)


class Pin(TypedDict):
    revision: str | None  # None for a folder
    files: dict[str, str]


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def pin(name: str) -> Pin:
    """An encoder as it is now."""
    found = (cached_file(name, file, _raise_exceptions_for_missing_entries=False) for file in FILES)
    paths = [Path(path) for path in found if path]
    revision = None if Path(name).is_dir() else paths[0].parent.name
    return {"revision": revision, "files": {path.name: digest(path) for path in paths}}


def fetch(name: str, pinned: Pin) -> Path:
    """The folder of an encoder's files, exactly as they were pinned. A damaged download is made again."""
    (folder,) = {_verified(name, file, pinned).parent for file in pinned["files"]}
    return folder


def _verified(name: str, file: str, pinned: Pin) -> Path:
    for again in (False, True):
        path = _download(name, file, pinned["revision"], again)
        if digest(path) == pinned["files"][file]:
            return path
    raise InputError(
        f"{file} of {name} is not the file that the packaged model was trained on",
        remedy="if HF_ENDPOINT names a mirror, download it from huggingface.co instead",
    )


def _download(name: str, file: str, revision: str | None, again: bool) -> Path:
    try:
        return Path(cached_file(name, file, revision=revision, force_download=again))
    except (OSError, ValueError) as error:
        fault = "is damaged in the cache, and " * again
        raise InputError(
            f"the packaged model needs {file} of {name}, which {fault}cannot be downloaded: "
            + str(error).splitlines()[0],
            remedy="connect to the Hugging Face Hub once, with 3 GB of free space",
        ) from None
