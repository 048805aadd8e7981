"""The runs of a grid. Each is saved under a hash of its items and settings, so none is done twice."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from ..evaluation.folds import Fold, out_of_fold, predict_means, predict_r2de
from ..evaluation.weights import learned_weights
from ..files import atomic_file
from ..metrics.systems import baselines_among, without_intervals
from ..model.inference import run_batches
from ..model.input_sources import Batch
from ..model.intervals import from_logit
from ..model.items import Item
from ..model.modeling_base import DifficultyModel
from ..model.records import ALL, HELD_OUT
from ..training.encoding import Memo, encode
from ..training.fitting import fit
from ..training.metric import pos_hits
from ..training.recipe import Recipe
from ..training.running import checkpoint_folder, fingerprint
from .partition import Partition
from .tables import Outcome

Saved = dict[str, Any]


@dataclass(frozen=True)
class Runner:
    folder: Path
    data: Partition
    seeds: int

    @cached_property
    def _folds(self) -> dict[int, list[Fold]]:
        return {seed: self.data.folds(seed) for seed in range(self.seeds)}

    def outcome(self, recipe: Recipe) -> Outcome:
        """What the recipe predicts for the scored items under each seed."""
        memo: Memo = {}
        runs = []

        def predict(fold: Fold, number: int) -> dict[str, ArrayLike]:
            seeded = replace(recipe, seed=recipe.seed + number)
            runs.append(self._once(fold, seeded, partial(self._train, fold, seeded, memo)))
            return {"runs": without_intervals(runs[-1]["predictions"]), "pos_hits": runs[-1]["pos_hits"]}

        found = out_of_fold(self._folds, predict, "Model")
        held_out = float(np.mean([run["held_out_rmse"] for run in runs]))
        return Outcome(found["runs"], found["pos_hits"], held_out, [run["weights"] for run in runs])

    def baselines(self) -> dict[str, np.ndarray]:
        def r2de(fold: Fold, seed: int) -> Saved:
            return self._once(
                fold, seed, lambda _: {n: r.tolist() for n, r in predict_r2de(fold, seed).items()}
            )

        runs = out_of_fold(self._folds, predict_means) | out_of_fold(self._folds, r2de)
        return {name: runs[name] for name in baselines_among(runs, self.data.scored.items)}

    def _once(self, fold: Fold, settings: Recipe | int, work: Callable[[Path], Saved]) -> Saved:
        validation = fold.validation and fold.validation.items
        path = self.folder / f"{fingerprint(settings, fold.train.items, validation, fold.items)}.json"
        if not path.exists():
            result = work(path)
            with atomic_file(path) as new:
                new.write_text(json.dumps(result))
        return json.loads(path.read_bytes())

    def _train(self, fold: Fold, recipe: Recipe, memo: Memo, path: Path) -> Saved:
        with checkpoint_folder(path) as checkpoints:
            model = fit(fold.train, recipe, checkpoints, fold.validation, memo)
        return {
            "dataset": self.data.name,
            "settings": asdict(recipe),
            "held_out_rmse": model.config.run.results[HELD_OUT][ALL]["rmse"],
            "weights": learned_weights(model),
            **_score(model, fold.items, recipe, memo),
        }


def _score(model: DifficultyModel, items: list[Item], recipe: Recipe, memo: Memo) -> Saved:
    """Each item's estimate, and whether the POS head, if one was trained, is right about it."""

    def outputs(batch: Batch) -> torch.Tensor:
        values, pos_logits = model.estimate(batch, run_network=bool(recipe.epochs))
        return values if pos_logits is None else torch.cat([values, pos_logits], 1)

    found = run_batches(model, encode(model, items, recipe, memo).examples, outputs, recipe.precision)
    tags = found[:, 1:]
    return {
        "predictions": [from_logit(value, model.config.label_limit) for value in found[:, 0].tolist()],
        "pos_hits": pos_hits(items, tags, model.config.pos_labels) if tags.numel() else [None] * len(items),
    }
