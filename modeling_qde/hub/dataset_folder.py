"""Reading a dataset repository, local or on the Hub: Parquet files, named by the `configs` of its card."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet
from huggingface_hub import metadata_load, snapshot_download
from yaml import YAMLError

from ..model.errors import InputError
from .remote import HUB_ERRORS, is_repo_id

CARD = "README.md"
ORIGIN = "qde"  # the card's key for what `qde dataset` knew: `corpus` and `checksum`
TRAIN_ONLY = "[train]"  # ends the recorded name of a dataset that had no validation split


def read_metadata(card: Path) -> dict[str, Any]:
    try:
        return (metadata_load(card) or {}) if card.is_file() else {}
    except (ValueError, YAMLError) as error:
        raise InputError(f"{card}: its metadata cannot be read: {error}") from None


def data_files(folder: Path, name: str) -> dict[str, dict[str, list[Path]]]:
    """The files of each config's splits. The default config comes first."""
    try:
        configs = sorted(read_metadata(folder / CARD)["configs"], key=lambda own: not own.get("default"))
        return {
            str(own["config_name"]): {
                part["split"]: _matches(folder, part["path"], name) for part in own["data_files"]
            }
            for own in configs
        }
    except (KeyError, TypeError, AttributeError):
        raise InputError(
            f"{name} has no {CARD} whose configs list Parquet files by split; make one with `qde dataset`"
        ) from None


def _matches(folder: Path, pattern: str, name: str) -> list[Path]:
    inside = pattern and not Path(pattern).anchor and ".." not in Path(pattern).parts
    found = sorted(path for path in folder.glob(pattern) if path.suffix == ".parquet") if inside else []
    if not found:
        raise InputError(f"{name} has no Parquet file {pattern}, which its {CARD} names")
    return found


def load_exported(name: str) -> tuple[dict[str, Any], str | None]:
    """The splits of `FOLDER[:CONFIG]` or `OWNER/NAME[:CONFIG]`, and a name for them that holds no path."""
    from datasets import Dataset

    whole = Path(name).expanduser().is_dir() or ":" not in name
    place, _, config = (name, "", "") if whole else name.rpartition(":")
    local = Path(place).expanduser().is_dir()
    folder = Path(place).expanduser() if local else _download(place)
    configs = data_files(folder, place)
    config = config or next(iter(configs), "")
    if config not in configs:
        raise InputError(f"{place} has no part {config!r}; choose from {', '.join(configs)}")
    try:
        splits = {
            split: Dataset(pa.concat_tables(map(pyarrow.parquet.read_table, files)))
            for split, files in configs[config].items()
        }
    except pa.ArrowException as error:
        raise InputError(f"{place} has a Parquet file that cannot be read ({error})") from None
    # A copy of a corpus goes by the corpus's name, so that its terms reach the model's card.
    known = read_metadata(folder / CARD).get(ORIGIN, {}).get("corpus") or (None if local else place)
    return splits, known and f"{known}:{config}"


def _download(repo_id: str) -> Path:
    if not is_repo_id(repo_id):
        raise InputError(f"{repo_id} is not a dataset's folder; for a file of items, use --train")
    try:
        return Path(snapshot_download(repo_id, repo_type="dataset", allow_patterns=[CARD, "*.parquet"]))
    except HUB_ERRORS:
        raise InputError(
            f"{repo_id} is neither a folder nor a Hub dataset that this machine can reach. "
            "A private one needs `hf auth login`"
        ) from None
