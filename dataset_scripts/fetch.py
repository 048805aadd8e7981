"""A corpus's raw files: from a folder that the user names, or downloaded, checksummed and cached."""

import hashlib
import logging
import urllib.request
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

from huggingface_hub import constants, is_offline_mode

from modeling_qde.files import atomic_file
from modeling_qde.files.corpora import DataDir
from modeling_qde.model.errors import InputError

logger = logging.getLogger(f"modeling_qde.{__name__}")  # which the front ends show

TIMEOUT_SECONDS = 10
MAX_DOWNLOAD_BYTES = 100_000_000


@dataclass(frozen=True)
class Upstream:
    """Files pinned by their SHA-256. Each has the same path under `url` and under `<data>/<name>`."""

    name: str
    url: str
    checksums: Mapping[str, str]

    def locate(self, files: Sequence[str], data_dir: DataDir, *, partial: bool = False) -> dict[str, Path]:
        """Where each file is. With `partial`, a local folder need only have some of them.

        A local folder is the user's own copy: it is read as it is, and nothing is downloaded.
        """
        if not data_dir:
            return {file: self._cached(file, files) for file in files}
        folder = Path(data_dir).expanduser()
        if not any((folder / file).is_file() for file in files):  # else it is the corpus's own folder
            folder /= self.name
        found = {file: folder / file for file in files if (folder / file).is_file()}
        if not found or (len(found) < len(files) and not partial):
            missing = [file for file in files if file not in found]
            raise InputError(f"{self.name} files are missing. {self._instructions(missing, folder)}")
        return found

    def _cached(self, file: str, files: Sequence[str]) -> Path:
        path = Path(constants.HF_ASSETS_CACHE) / "qde" / self.name / file
        if path.is_file() and self._is_intact(file, path.read_bytes()):
            return path
        logger.info("Downloading %s", file)
        try:
            if is_offline_mode():
                raise OSError("HF_HUB_OFFLINE is set")
            with urllib.request.urlopen(f"{self.url}/{file}", timeout=TIMEOUT_SECONDS) as response:
                data = response.read(MAX_DOWNLOAD_BYTES)
        except (OSError, HTTPException) as error:
            raise InputError(
                f"{self.name} could not be downloaded ({error}). "
                f"{self._instructions(files, Path('DIR', self.name))}\nThen set QDE_DATA_DIR=DIR."
            ) from None
        if not self._is_intact(file, data):
            raise InputError(f"{self.url}/{file} arrived with the wrong checksum and was not kept; try again")
        with atomic_file(path) as temporary:
            temporary.write_bytes(data)
        return path

    def _is_intact(self, file: str, data: bytes) -> bool:
        return hashlib.sha256(data).hexdigest() == self.checksums[file]

    def _instructions(self, files: Sequence[str], folder: Path) -> str:
        return "Download" + "".join(f"\n  {self.url}/{file}\n    to {folder / file}" for file in files)
