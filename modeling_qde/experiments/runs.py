"""The runs of a grid. Each is saved under a hash of its items and settings, so none is done twice."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..evaluation.weights import learned_weights
from ..evaluation.workflow import fit_baselines
from ..files import atomic_file
from ..metrics.errors import ALL
from ..model.inference import after_readers, run_batches
from ..training.fitting import fit
from ..training.metric import pos_hits
from ..training.readers import Memo
from ..training.recipe import Recipe
from ..training.results import HELD_OUT
from ..training.running import checkpoint_folder, fingerprint
from .data import Data, Split
from .outcome import Outcome


@dataclass(frozen=True)
class Runner:
    folder: Path
    data: Data
    memo: Memo = field(default_factory=dict)  # for the runs of one recipe

    def outcome(self, recipe: Recipe, seeds: int) -> Outcome:
        """What the recipe predicts for the scored items under each seed."""
        predictions, hits = np.full((2, seeds, len(self.data.scored)), np.nan)
        runs = []
        for number in range(seeds):
            seeded = replace(recipe, seed=recipe.seed + number)
            for split in self.data.splits(number):
                runs.append(self._once(self._train, split, seeded))
                predictions[number, split.rows] = runs[-1]["predictions"]
                hits[number, split.rows] = np.array(runs[-1]["pos_hits"], dtype=float)
        held_out = float(np.mean([run["held_out_rmse"] for run in runs]))
        return Outcome(predictions, hits, held_out, [run["weights"] for run in runs])

    def baselines(self, seeds: int) -> dict[str, Outcome]:
        found: dict[str, Outcome] = {}
        for seed in range(seeds):
            for split in self.data.splits(seed):
                for name, values in self._once(self._baselines, split, seed).items():
                    blank = Outcome(*np.full((2, seeds, len(self.data.scored)), np.nan))
                    found.setdefault(name, blank).predictions[seed, split.rows] = values
        return found

    def _once(self, work: Callable[..., dict[str, Any]], split: Split, settings: Any) -> dict[str, Any]:
        validation = split.validation and split.validation.items
        path = self.folder / f"{fingerprint(settings, split.train.items, validation, split.items)}.json"
        if not path.exists():
            result = work(split, settings, path)
            with atomic_file(path) as new:
                new.write_text(json.dumps(result))
        return json.loads(path.read_bytes())

    def _baselines(self, split: Split, seed: int, path: Path) -> dict[str, Any]:
        return {
            name: run[:, 0].tolist()
            for name, run in fit_baselines(split.train.items, split.items, seed).items()
        }

    def _train(self, split: Split, recipe: Recipe, path: Path) -> dict[str, Any]:
        with checkpoint_folder(path) as checkpoints:
            model = fit(split.train, recipe, checkpoints, split.validation, self.memo)
        return {
            "dataset": self.data.name,
            "settings": asdict(recipe),
            "held_out_rmse": model.config.record["results"][HELD_OUT][ALL]["rmse"],
            "weights": learned_weights(model),
            **_score(model, split.items, recipe.precision),
        }


def _score(model: Any, items: list[Any], precision: str) -> dict[str, list[Any]]:
    """Each item's estimate, and whether the POS head is right about it."""

    def outputs(**batch: Any) -> torch.Tensor:
        output = model(**batch)
        return (
            output.logits if output.pos_logits is None else torch.cat([output.logits, output.pos_logits], 1)
        )

    examples = after_readers(model, model.processor.encode(items), precision)
    found = run_batches(model, examples, outputs, precision)
    tags = found[:, 1:]
    return {
        "predictions": found[:, 0].tolist(),
        "pos_hits": pos_hits(items, tags, model.config.pos_labels) if tags.numel() else [None] * len(items),
    }
