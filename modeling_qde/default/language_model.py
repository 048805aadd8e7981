"""A language model's hidden states as it is about to give an English word's CEFR level."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import AutoModel, AutoTokenizer, PreTrainedModel

from ..files import atomic_file
from ..model.acceleration import fast_inference
from ..pretrained.models import quiet
from ..pretrained.packaged.word_table import LANGUAGE_MODEL

REVISION = "31b70e2e869a7173562077fd711b654946d38674"
PROMPT = (
    "English words and their CEFR level for learners of English:\n"
    "- table: A1\n- reluctant: C1\n- journey: A2\n- ubiquitous: C2\n- improve: B1\n-"
)
LAYERS = (3, 6, 9, 12, 17)
WORDS_IN_PASS, WORDS_IN_FILE = 250, 1000


def _states(model: PreTrainedModel, prompt: list[int], endings: Sequence[list[int]]) -> Tensor:
    """One pass for many words: they follow one copy of the prompt, and none attends to another."""
    ids = torch.tensor([token for text in (prompt, *endings) for token in text])
    lengths = torch.tensor([len(prompt), *map(len, endings)])
    text = torch.arange(len(lengths)).repeat_interleave(lengths)
    visible = ((text[:, None] == text) | (text == 0)).tril()
    states = model(
        input_ids=ids[None],
        position_ids=visible.sum(1)[None] - 1,
        attention_mask=torch.where(visible, 0.0, -torch.inf)[None, None].to(model.dtype),
        output_hidden_states=True,
        use_cache=False,
    ).hidden_states
    colons = lengths.cumsum(0)[1:] - 1
    return torch.stack([states[layer][0, place] for layer in LAYERS for place in (colons - 1, colons)], 1)


def word_states(words: Sequence[str], cache: Path) -> list[Tensor]:
    """The states at each word's end and at the colon after it, in each of `LAYERS`, in parts.

    Parts are kept in `cache`, so that a run that was stopped goes on where it was.
    """
    tokenizer = AutoTokenizer.from_pretrained(LANGUAGE_MODEL, revision=REVISION)
    parts = [words[start : start + WORDS_IN_FILE] for start in range(0, len(words), WORDS_IN_FILE)]
    names = (hashlib.sha256(repr((REVISION, PROMPT, LAYERS, part)).encode()).hexdigest() for part in parts)
    paths = [cache / f"{name[:16]}.safetensors" for name in names]
    if missing := [(part, path) for part, path in zip(parts, paths, strict=True) if not path.exists()]:
        with quiet():
            model = AutoModel.from_pretrained(
                LANGUAGE_MODEL, revision=REVISION, num_hidden_layers=max(LAYERS), dtype=torch.bfloat16
            )
        prompt, colon = tokenizer([PROMPT, ":"])["input_ids"]
        with fast_inference([model], "bf16", 3 * WORDS_IN_PASS):
            for part, path in missing:
                endings = [ids + colon for ids in tokenizer([f" {word}" for word in part])["input_ids"]]
                passes = (endings[n : n + WORDS_IN_PASS] for n in range(0, len(part), WORDS_IN_PASS))
                with atomic_file(path) as new:
                    save_file({"states": torch.cat([_states(model, prompt, each) for each in passes])}, new)
    return [load_file(path)["states"] for path in paths]
