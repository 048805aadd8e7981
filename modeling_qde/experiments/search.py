"""A hyper-parameter search through `Trainer.hyperparameter_search`, with Optuna."""

import math
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import optuna
from optuna.storages.journal import JournalFileBackend
from optuna.trial import TrialState
from transformers import set_seed
from transformers.trainer_utils import SaveStrategy

from ..model.errors import FailedTraining
from ..training.encoding import Memo
from ..training.fast_path import fast_training
from ..training.finetune import choose_trainable, make_trainer, regression_options
from ..training.fitting import prepare
from ..training.recipe import Recipe
from ..training.running import fingerprint
from ..training.trainer import Checkpoints
from .partition import Partition

FINISHED = TrialState.COMPLETE, TrialState.PRUNED  # a trial is pruned only when it diverges


def search(
    folder: Path, data: Partition, recipe: Recipe, space: Mapping[str, list[Any]], trials: int
) -> list[dict[str, Any]]:
    """Up to `trials` different points of `space`, best first by the network's lowest held-out RMSE."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    name = fingerprint(recipe, dict(space), data.train.items, data.validation and data.validation.items)
    options: dict[str, Any] = {
        "storage": optuna.storages.JournalStorage(JournalFileBackend(str(folder / f"{name}.log"))),
        "study_name": name,
        "load_if_exists": True,
        "direction": "minimize",
    }
    study = optuna.create_study(**options)
    # The sampler would pass over a point whose trial was cut short.
    settled = [
        trial.system_attrs.get("fixed_params", trial.params)
        for trial in study.get_trials(states=[*FINISHED, TrialState.WAITING])
    ]
    for trial in study.get_trials(states=[TrialState.RUNNING, TrialState.FAIL]):
        study.tell(trial.number, state=TrialState.FAIL, skip_if_finished=True)
        if trial.params not in settled:
            study.enqueue_trial(trial.params)
            settled.append(trial.params)
    points = min(trials, math.prod(map(len, space.values())))
    if (left := points - len(study.get_trials(states=FINISHED))) > 0:
        sampler = optuna.samplers.BruteForceSampler(recipe.seed)
        _run_trials(data, recipe, space, n_trials=left, sampler=sampler, **options)
    scores = [
        trial.params | {"held_out_rmse": trial.value if trial.state == TrialState.COMPLETE else math.inf}
        for trial in study.get_trials(states=FINISHED)
    ]
    return sorted(scores, key=lambda score: score["held_out_rmse"])


def _pruned_if_diverging(train: Callable[..., object], **options: object) -> object:
    try:
        return train(**options)
    except FailedTraining:
        raise optuna.TrialPruned from None


def _run_trials(data: Partition, recipe: Recipe, space: Mapping[str, list[Any]], **options: object) -> None:
    memo: Memo = {}

    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        chosen = {name: trial.suggest_categorical(name, values) for name, values in space.items()}
        trainer.recipe = replace(recipe, **chosen)  # which the model, optimiser and batches follow
        return {"warmup_steps": trainer.recipe.warmup_steps}

    def new_model(trial: optuna.Trial | None) -> Any:
        if trial is None:
            return first
        running.close()  # the last trial's
        model = prepare(data.train, trainer.recipe, data.validation, memo)[0]
        choose_trainable(model, trainer.recipe)
        running.enter_context(fast_training(model.encoder, trainer.recipe, trainer.args.bf16))
        set_seed(recipe.seed)  # as a new Trainer does, so that a trial draws what `qde train` would
        return model

    first, train, held = prepare(data.train, recipe, data.validation, memo)
    with tempfile.TemporaryDirectory(prefix="qde-search-") as scratch, ExitStack() as running:
        settings = regression_options(first, recipe, train, held)
        trainer: Any = make_trainer(None, recipe, Path(scratch), model_init=new_model, **settings)
        # A trial is only measured, so it saves nothing.
        trainer.args.save_strategy, trainer.args.load_best_model_at_end = SaveStrategy.NO, False
        trainer.remove_callback(Checkpoints)
        trainer.train = partial(_pruned_if_diverging, trainer.train)
        trainer.hyperparameter_search(
            suggest,
            lambda scores: min(scores["eval_rmse"], trainer.state.best_metric or math.inf),
            backend="optuna",
            pruner=optuna.pruners.NopPruner(),
            **options,
        )
