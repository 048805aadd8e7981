"""`Trainer`, with the fast path as its default."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from accelerate.data_loader import prepare_data_loader
from safetensors.torch import save_file
from transformers import Trainer, TrainerCallback, TrainerControl, TrainerState, TrainingArguments
from transformers.utils import SAFE_WEIGHTS_NAME

from ..model.errors import FailedTraining
from ..processes import is_writer, process_count, process_number
from ..processes.group import wait_for_all
from .recipe import Recipe

SCALARS = ("mix.scores", "mix.gamma", "log_variances")
CHECKPOINT_STEPS = 200
WILD_LOSS = 1e4  # the loss is about 1 when the model predicts the mean
DONE = "complete"  # the last file of a checkpoint, so that one cut short by a kill is passed over


class LikeLengthSampler(torch.utils.data.Sampler[int]):
    """Each epoch, new batches of items of about one length, in a random order fixed by the seed."""

    def __init__(self, lengths: Sequence[int], batch_size: int, seed: int) -> None:
        self.lengths, self.batch_size, self.seed, self.epoch = torch.tensor(lengths), batch_size, seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[int]:
        generator = torch.Generator().manual_seed(self.seed * 1000 + self.epoch)
        order = (self.lengths + 2 * torch.rand(len(self), generator=generator)).argsort()
        *batches, last = order.split(
            self.batch_size
        )  # a short batch stays last, or it would shift the others
        shuffled = [batches[place] for place in torch.randperm(len(batches), generator=generator)]
        return iter(torch.cat([*shuffled, last]).tolist())


class Checkpoints(TrainerCallback):
    """Saves within long epochs too, and marks each checkpoint once it is whole."""

    def on_step_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: object
    ) -> None:
        if state.global_step % CHECKPOINT_STEPS == 0:
            control.should_save = True

    def on_save(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: object
    ) -> None:
        wait_for_all()  # each process saves its own random state
        if is_writer():
            (Path(args.output_dir) / f"checkpoint-{state.global_step}" / DONE).touch()


def last_checkpoint(folder: Path) -> str | None:
    steps = [int(mark.parent.name.rpartition("-")[2]) for mark in folder.glob(f"checkpoint-*/{DONE}")]
    return str(folder / f"checkpoint-{max(steps)}") if steps else None


class DifficultyTrainer(Trainer):
    """Trains on encoded examples. Its checkpoints hold only the weights that change."""

    def __init__(self, recipe: Recipe, **kwargs: object) -> None:
        super().__init__(**kwargs)
        self.recipe = recipe
        self.add_callback(Checkpoints)

    def get_train_dataloader(self) -> Any:
        """The same batches for any number of processes, each of which takes its share of every batch.

        Trainer's own loader multiplies the batch size by that number, and fills the last batch with repeats.
        """
        count, number = process_count(), process_number()

        def take_share(rows: list[Any]) -> dict[str, Any]:
            taken = rows[number::count]  # a process with no row runs another's at no weight, to keep in step
            return {**self.data_collator(taken or rows[:1]), "share": count * len(taken) / len(rows)}

        examples, size = self.train_dataset, self.recipe.batch_size
        sampler = LikeLengthSampler([len(example["input_ids"]) for example in examples], size, self.args.seed)
        loader = torch.utils.data.DataLoader(examples, size, sampler=sampler, collate_fn=take_share)
        return prepare_data_loader(loader, num_processes=1, process_index=0)

    def compute_loss(
        self, model: torch.nn.Module, inputs: dict[str, Any], *args: object, **kwargs: object
    ) -> Any:
        share = inputs.pop("share", None)
        loss = super().compute_loss(model, inputs, *args, **kwargs)
        return loss if share is None else loss * share

    def prediction_step(self, *args: object, ignore_keys: object = None, **kwargs: object) -> Any:
        return super().prediction_step(*args, ignore_keys=[], **kwargs)  # the POS logits are scored too

    def create_optimizer(self, model: torch.nn.Module | None = None) -> torch.optim.Optimizer:
        # Mixing weights and log-variances would barely move at an encoder's rate, and must not decay.
        recipe = self.recipe
        groups: dict[tuple[float, float], list[torch.Tensor]] = {}
        for name, weight in self.model.named_parameters():
            if not weight.requires_grad:
                continue
            rate = recipe.head_learning_rate or recipe.learning_rate
            if name.endswith(SCALARS):
                rate = recipe.scalar_learning_rate
            elif "encoder" in name.split("."):
                rate = recipe.learning_rate
            groups.setdefault((rate, recipe.weight_decay if weight.ndim > 1 else 0.0), []).append(weight)
        settings = [
            {"params": weights, "lr": rate, "weight_decay": decay}
            for (rate, decay), weights in groups.items()
        ]
        self.optimizer = torch.optim.AdamW(settings, fused=True)
        return self.optimizer

    def training_step(self, *args: object, **kwargs: object) -> torch.Tensor:
        loss = super().training_step(*args, **kwargs)
        if not math.isfinite(value := loss.item()) or abs(value) > WILD_LOSS:
            raise FailedTraining(f"the loss was {value:.3g} at step {self.state.global_step + 1}")
        return loss

    def floating_point_ops(self, inputs: object) -> int:
        return 0  # the stock estimate walks all parameters at every step

    def _save(self, output_dir: str, state_dict: object = None) -> None:
        Path(output_dir).mkdir(parents=True, exist_ok=True)
        weights = {name: w.detach().cpu() for name, w in self.model.named_parameters() if w.requires_grad}
        save_file(weights, Path(output_dir) / SAFE_WEIGHTS_NAME)

    def _issue_warnings_after_load(self, load_result: object) -> None:
        """Frozen weights are missing from a checkpoint by design."""
