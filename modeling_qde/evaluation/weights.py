"""The few learned numbers in a model that a person can read."""

from typing import Any

LAYERS, POS_LAYERS, OTHER = "difficulty_layers", "pos_layers", "other"


def learned_weights(model: Any) -> dict[str, dict[str, float]]:
    """Each scalar mix's share for each layer, then the gammas, task weights and kernel head's share."""
    found, other = {}, {}
    last = model.config.encoder_config.num_hidden_layers
    for name, task, pooler in (
        (LAYERS, "difficulty", "pooler"),
        (POS_LAYERS, "part of speech", "pos_pooler"),
    ):
        if (mix := getattr(getattr(model, pooler, None), "mix", None)) is not None:
            shares = mix.scores.softmax(0).tolist()
            found[name] = {str(layer): share for layer, share in enumerate(shares, last - len(shares) + 1)}
            other[f"scale of the layer mix (gamma), {task}"] = mix.gamma.item()
    if hasattr(model, "task_loss"):
        difficulty, pos = (-model.task_loss.log_variances).exp().tolist()
        other["task weight, difficulty (starts at 0.5)"] = difficulty / 2
        other["task weight, part of speech (starts at 1)"] = pos
    if 0 < model.config.kernel_weight < 1:
        other["kernel head's share of a prediction"] = model.config.kernel_weight
    return found | ({OTHER: other} if other else {})
