"""Which files of a saved model, adapter, encoder or dataset are qde's. All others are the user's."""

import re
from pathlib import Path

from ..model.errors import InputError
from .outputs import holds_text

_NETWORK = (
    *("config.json", "generation_config.json", "processor_config.json"),
    *("model.safetensors", "model.safetensors.index.json", "model-?????-of-?????.safetensors"),
    *("tokenizer.json", "tokenizer_config.json", "chat_template.jinja"),
)
_ADAPTER = ("adapter_config.json", "adapter_model.safetensors")
# The file and the text in it by which each kind is known, and the names of its other files.
_KINDS = (
    ("config.json", '"model_type": "qde-', _NETWORK),
    ("pretraining.json", "{", _NETWORK),
    ("qde_adapter.json", "{", _ADAPTER),
)
_MAIN_MODULES = (
    "configuration_qde",
    "processing_qde",
    "pipeline_qde",
    "modeling_vocabulary",
    "modeling_question",
)
# A folder lacks these until it is whole, so that half of one is never opened.
LAST_WRITTEN = ("config.json", "adapter_config.json", "README.md")


def written_files(folder: Path) -> set[Path]:
    """The files in `folder` that qde wrote, in this release or an earlier one."""
    files = set()
    for name, mark, others in _KINDS:
        if holds_text(folder / name, mark):
            files |= {path for pattern in (name, *others) for path in folder.glob(pattern)}
    card = folder / "README.md"
    if files:
        files |= _code(folder) | ({card} if holds_text(card, "- qde") else set())
    elif holds_text(card, "\nqde:"):
        tables = folder.glob("*/*.parquet")
        files = {card} | {
            path for path in tables if holds_text(card, f"path: {path.parent.name}/{path.name}")
        }
    return files


def _code(folder: Path) -> set[Path]:
    """The modules that travel with a model: those that loading names, and all that they import."""
    found: set[Path] = set()
    names = list(_MAIN_MODULES)
    while names:
        module = folder / f"{names.pop()}.py"
        if module not in found and module.is_file():
            found.add(module)
            names += re.findall(r"^\s*from \.(\w+) import", module.read_text("utf-8", "replace"), re.M)
    return found


class _FolderOutput:
    def check(self, path: Path, inputs: list[Path]) -> None:
        if not path.exists():
            return
        if not path.is_dir():
            raise InputError(f"{path} is a file", remedy="name a folder to write")
        files = written_files(path)
        if not files and any(path.iterdir()):
            cause = f"{path} is not empty and holds nothing that qde saved, so it is never replaced"
            raise InputError(cause, remedy="name a new folder")
        for source in inputs:
            if any(map(source.samefile, (path, *files))):
                raise InputError(
                    f"{source} is an input, so it is never replaced", remedy="name another folder"
                )

    def may_replace(self, path: Path) -> bool:
        return False


FOLDER = _FolderOutput()
