"""What a source of a model's numeric inputs must say. Each source is a file of its own."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import torch
from torch import Tensor
from transformers import PreTrainedModel

from .acceleration import like_length_batches
from .configuration_qde import DifficultyConfig
from .items import Item

if TYPE_CHECKING:
    from .processing_qde import DifficultyProcessor

Example = dict[str, Any]
Batch = dict[str, Any]


def text_key(text: str) -> int:
    """A stable 64-bit hash."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


@dataclass(frozen=True)
class Block:
    """Columns of a source that the kernel head weighs as one."""

    name: str
    width: int = 1
    kind: str = "number"
    needs: tuple[str, ...] = ()  # the item's optional fields that they are worked out from
    for_network: bool = False  # the network reads them too, and both get them standardised


class InputSource:
    """Numbers about an item, beside its tokens. A source with no blocks is not part of the model."""

    name: ClassVar[str]  # the key of its columns in an example or a batch
    input_names: ClassVar[tuple[str, ...]] = ()  # the keys that `compute` reads
    reads_text: ClassVar[bool] = True
    runs_encoder: ClassVar[bool] = False  # so it is worth a pass of its own, and one only for all epochs
    follows_network: ClassVar[bool] = False  # its columns change as the network is trained

    def __init__(self, config: DifficultyConfig) -> None:
        self.config = config

    def blocks(self) -> list[Block]:
        raise NotImplementedError

    def encode(self, items: Sequence[Any], processor: "DifficultyProcessor") -> list[Example]:
        """For each item, its columns under `name`, or else what `compute` needs under `input_names`."""
        raise NotImplementedError

    def compute(self, model: PreTrainedModel, batch: Batch) -> Tensor:
        """The columns, where they depend on the model's weights."""
        raise NotImplementedError

    def condition(self, item: Item) -> str:
        """What the item lacks that changes its error, as in "without rating". Each is measured apart."""
        return ""

    def batches(self, examples: Sequence[Example], device: torch.device) -> list[list[int]]:
        """The places of the examples that `compute` reads fastest together."""
        return list(like_length_batches([len(example["input_ids"]) for example in examples], device))


class NamedFeatures(InputSource):
    """Numbers that follow from an item's text alone, of which `config.features` names those to read."""

    name = "features"

    @staticmethod
    def measure(item: Any) -> dict[str, float]:
        raise NotImplementedError

    def blocks(self) -> list[Block]:
        return [Block(name, for_network=True) for name in self.config.features]

    def encode(self, items: Sequence[Any], processor: "DifficultyProcessor") -> list[Example]:
        names = self.config.features
        return [{self.name: [float(found[name]) for name in names]} for found in map(self.measure, items)]
