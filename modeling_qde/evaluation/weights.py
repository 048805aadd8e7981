"""The few learned numbers in a model that a person can read."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..model.modeling_base import DifficultyModel

LAYERS, POS_LAYERS, OTHER = "difficulty_layers", "pos_layers", "other"
MIXES = {LAYERS: ("difficulty", "pooler.mix"), POS_LAYERS: ("part of speech", "pos_pooler.mix")}
Weights = dict[str, dict[str, float]]


def learned_weights(model: "DifficultyModel") -> Weights:
    """Each scalar mix's share for each layer, then the gammas, task weights and kernel head's share."""
    found, other, learned = {}, {}, dict(model.named_parameters())
    last = model.config.encoder_config.num_hidden_layers
    for name, (task, mix) in MIXES.items():
        if f"{mix}.scores" in learned:
            shares = learned[f"{mix}.scores"].softmax(0).tolist()
            found[name] = {str(layer): share for layer, share in enumerate(shares, last - len(shares) + 1)}
            other[f"scale of the layer mix (gamma), {task}"] = learned[f"{mix}.gamma"].item()
    if "task_loss.log_variances" in learned:
        difficulty, pos = (-learned["task_loss.log_variances"]).exp().tolist()
        other["task weight, difficulty (starts at 0.5)"] = difficulty / 2
        other["task weight, part of speech (starts at 1)"] = pos
    if 0 < model.config.kernel_weight < 1:
        other["kernel head's share of a prediction"] = model.config.kernel_weight
    return found | ({OTHER: other} if other else {})
