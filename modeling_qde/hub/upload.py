"""One export into one repository, in one commit."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import (
    CommitOperationAdd,
    CommitOperationDelete,
    DatasetInfo,
    HfApi,
    ModelInfo,
    constants,
    get_token,
)
from huggingface_hub.errors import RepositoryNotFoundError
from huggingface_hub.utils import build_hf_headers, get_session, hf_raise_for_status

from ..model.errors import InputError, option
from ..pretrained.models import ADAPTER_FILE
from ..training.sources import CARD, ORIGIN, read_metadata
from .remote import explained

RepoInfo = ModelInfo | DatasetInfo
HUB_FILES = {".gitattributes"}  # what a new repository starts with
# For each kind of export, the small file that tells one from another.
MARKERS = {"model": "config.json", "adapter": ADAPTER_FILE, "dataset": CARD}


def identity(marker: Path) -> object:
    """What only the same run or the same data share. None for weights that no record vouches for."""
    try:
        if marker.name == CARD:
            return read_metadata(marker)[ORIGIN]["checksum"]
        facts = json.loads(marker.read_bytes())
        return facts["record"]["results"] and (facts.get("seen_salt"), facts["record"])
    except (KeyError, TypeError, ValueError):
        return None


@dataclass(frozen=True)
class Destination:
    repo_id: str
    kind: str
    public: bool
    replace: bool

    @property
    def repo_type(self) -> str:
        return "dataset" if self.kind == "dataset" else "model"

    def check(self) -> None:
        """Raise now, before the long work, what is sure to stop the upload."""
        if not get_token():
            raise InputError("there is no Hub token", remedy="run `hf auth login`, or set HF_TOKEN")
        with explained(self.repo_id), suppress(RepositoryNotFoundError):
            self._inspect(HfApi())

    def upload(self, folder: Path, ours: list[str]) -> str:
        """Commit those of the folder's files, and return the repository's address."""
        api = HfApi()
        with explained(self.repo_id):
            self._validate((folder / CARD).read_text(encoding="utf-8"))
            url = api.create_repo(
                self.repo_id, repo_type=self.repo_type, private=not self.public, exist_ok=True
            )
            info = self._inspect(api)
            theirs = {file.rfilename for file in info.siblings or ()} - HUB_FILES
            if theirs and not self.replace and not self._holds_the_same(api, info.sha, theirs, folder):
                raise InputError(
                    f"{self.repo_id} already holds something other than this {self.kind}",
                    remedy=f"name a new repository, or add {option('replace', True)} to replace its files",
                )
            stale = sorted(theirs - set(ours)) if self.replace else []
            api.create_commit(
                self.repo_id,
                [*map(CommitOperationDelete, stale), *(CommitOperationAdd(n, folder / n) for n in ours)],
                commit_message=f"Upload the {self.kind} with qde",
                repo_type=self.repo_type,
                parent_commit=info.sha,
            )
        return str(url)

    def _validate(self, card: str) -> None:
        """Ask about the card first, so that a refusal leaves no empty repository.

        `RepoCard.validate` would write the metadata anew, without the quotes that keep 08 a text.
        """
        asked = {"content": card, "repoType": self.repo_type}
        answer = get_session().post(
            f"{constants.ENDPOINT}/api/validate-yaml", json=asked, headers=build_hf_headers()
        )
        if answer.status_code == 400:
            reasons = "; ".join(str(error.get("message")) for error in answer.json().get("errors", ()))
            raise InputError(f"the Hub refuses the card's metadata, so nothing was uploaded: {reasons}")
        hf_raise_for_status(answer)

    def _inspect(self, api: HfApi) -> RepoInfo:
        info = api.dataset_info(self.repo_id) if self.kind == "dataset" else api.model_info(self.repo_id)
        if not info.private and not self.public:
            raise InputError(
                f"{self.repo_id} exists and is public",
                remedy=f"name a new repository, or add {option('public', True)}",
            )
        if info.private and self.public:
            raise InputError(
                f"{self.repo_id} exists and is private, and making it public would show its whole history. "
                "Name a new repository, or change its visibility in its settings on the Hub"
            )
        return info

    def _holds_the_same(self, api: HfApi, revision: str | None, theirs: set[str], folder: Path) -> bool:
        marker = MARKERS[self.kind]
        if marker not in theirs or not (ours := identity(folder / marker)):
            return False
        path = api.hf_hub_download(self.repo_id, marker, repo_type=self.repo_type, revision=revision)
        return ours == identity(Path(str(path)))
