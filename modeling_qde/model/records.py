"""The plain values in a config: the methods that it can name, and its record of a run. Imports no torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self, get_args

LayerPooling = Literal["none", "mean", "max", "scalar_mix"]
TokenPooling = Literal["cls", "mean", "attention", "last"]
Encoding = Literal["question", "correct", "all"]
Precision = Literal["auto", "fp32", "bf16"]

LAYER_POOLINGS, TOKEN_POOLINGS = get_args(LayerPooling), get_args(TokenPooling)
ENCODINGS, PRECISIONS = get_args(Encoding), get_args(Precision)

ALL, HELD_OUT = "all", "held_out"
Scores = dict[str, dict[str, Any]]  # each metric, for each stratum and for `ALL`
_TRAIN_ONLY = "[train]"


@dataclass(frozen=True)
class Origin:
    """The items of a run: a corpus or Hub dataset and its config or, with no name, the author's own files."""

    name: str = ""
    config: str = ""
    has_validation: bool = False

    @classmethod
    def parse(cls, text: str | None) -> Self:
        name, _, config = (text or "").removesuffix(_TRAIN_ONLY).partition(":")
        return cls(name, config, bool(text and not text.endswith(_TRAIN_ONLY)))

    def __str__(self) -> str:
        whole = ":".join(filter(None, (self.name, self.config)))
        return whole + _TRAIN_ONLY if whole and not self.has_validation else whole


@dataclass(frozen=True)
class Run:
    """What a training run recorded: `config.run`, which is kept as JSON in `config.record`."""

    settings: dict[str, Any] = field(default_factory=dict)
    recipe: str = ""
    dataset: Origin = Origin()
    train_rows: int = 0
    seconds: int = 0
    means: dict[str, Any] = field(default_factory=dict)  # of the labels, as baselines
    history: list[dict[str, float]] = field(default_factory=list)  # held-out metrics, by epoch
    # What the weights earned, which goes when they change.
    results: dict[str, Scores] = field(default_factory=dict)  # by split
    rmse_alone: dict[str, float] = field(default_factory=dict)  # held out, of each head or kind of input
    # Only an adaptation has these: its base's run, held-out errors, and "adapted" or "rescaled".
    base: "Run | None" = None
    rmse_before: float | None = None
    rmse_after: float | None = None
    kept: str = ""

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> Self:
        known = {part.name: record[part.name] for part in fields(cls) if record.get(part.name) is not None}
        known["dataset"] = Origin.parse(record.get("dataset"))
        known["base"] = record.get("base") and cls.from_json(record["base"])
        return cls(**known)

    def to_json(self) -> dict[str, Any]:
        record = vars(self) | {"dataset": str(self.dataset), "base": self.base and self.base.to_json()}
        return {name: value for name, value in record.items() if value not in (None, "", [], {})}

    @property
    def lineage(self) -> list["Run"]:
        """This run, then those that it was adapted from. The last trained on the pretrained encoder."""
        return [self, *(self.base.lineage if self.base else ())]

    @property
    def beats_mean(self) -> bool | None:
        """Whether held-out items showed a gain over the mean beyond chance; None where none were scored."""
        return self.results.get(HELD_OUT, {}).get(ALL, {}).get("beats_baseline")
