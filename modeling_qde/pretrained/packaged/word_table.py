"""The packaged table of English words, and what it was made from."""

from pathlib import Path

from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor

from . import TABLE

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
# The models behind a table's vectors, by the format that a model with that table was trained in.
SOURCES = {
    1: ("google/flan-t5-base", "sentence-transformers/all-mpnet-base-v2", "google-bert/bert-base-uncased"),
    2: (LANGUAGE_MODEL,),
}


def read_word_table(path: Path = TABLE) -> tuple[dict[str, Tensor], list[str]]:
    """The state of a `WordTable`, and the names of the facts at the end of its rows."""
    with safe_open(path, "pt") as file:
        facts = (file.metadata() or {}).get("facts", "").split()
    return load_file(path), facts
