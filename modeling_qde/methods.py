"""The methods that a config, a recipe or a flag can name. Imports no torch."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

LayerPooling = Literal["none", "mean", "max", "scalar_mix"]
TokenPooling = Literal["cls", "mean", "attention"]
Encoding = Literal["question", "correct", "all"]
Precision = Literal["auto", "fp32", "bf16"]

LAYER_POOLINGS, TOKEN_POOLINGS = get_args(LayerPooling), get_args(TokenPooling)
ENCODINGS, PRECISIONS = get_args(Encoding), get_args(Precision)


def shown_choices(question: Any, encoding: str) -> Sequence[int]:
    """The places of the choices that an encoding reads."""
    return {"question": (), "correct": question.correct, "all": range(len(question.choices))}[encoding]
