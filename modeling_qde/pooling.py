"""From an encoder's hidden states to one vector per item: first across layers, then across tokens."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .configuration_qde import DifficultyConfig


class ScalarMix(nn.Module):
    """`gamma` times a softmax-weighted sum of layers, each normalised first."""

    def __init__(self, layers: int) -> None:
        super().__init__()
        self.scores = nn.Parameter(torch.zeros(layers))
        self.gamma = nn.Parameter(torch.ones(1))

    def forward(self, layers: Tensor) -> Tensor:
        normalised = nn.functional.layer_norm(layers, layers.shape[-1:])
        return self.gamma * torch.einsum("k,kbtd->btd", self.scores.softmax(0), normalised)


class FirstTokenAttention(nn.Module):
    """One attention head whose only query is the first token."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.query = nn.Linear(size, size, bias=False)
        self.key = nn.Linear(size, size, bias=False)
        self.value = nn.Linear(size, size, bias=False)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        scores = torch.einsum("bd,btd->bt", self.query(states[:, 0]), self.key(states))
        weights = (scores / states.shape[-1] ** 0.5).masked_fill(mask == 0, -torch.inf).softmax(-1)
        return self.value(torch.einsum("bt,btd->bd", weights, states))


def masked_mean(states: Tensor, mask: Tensor) -> Tensor:
    """The mean over the second axis of the entries that `mask` keeps, and zero where it keeps none."""
    kept = mask.bool().unsqueeze(-1)
    return states.masked_fill(~kept, 0).sum(1) / kept.sum(1).clamp_min(1)


def layers_read(config: DifficultyConfig) -> int:
    """How many of the encoder's last layers are pooled."""
    if config.layer_pooling == "none":
        return 1
    return min(config.pooled_layers, config.encoder_config.num_hidden_layers)


class Pooler(nn.Module):
    def __init__(self, config: DifficultyConfig) -> None:
        super().__init__()
        self.layer_pooling, self.token_pooling = config.layer_pooling, config.token_pooling
        if self.layer_pooling == "scalar_mix":
            self.mix = ScalarMix(layers_read(config))
        if self.token_pooling == "attention":
            self.attention = FirstTokenAttention(config.encoder_config.hidden_size)

    def forward(self, layers: Sequence[Tensor], mask: Tensor) -> Tensor:
        """Pool `layers`, each of shape (batch, tokens, width), into (batch, width)."""
        states = self._across_layers(layers)
        if self.token_pooling == "attention":
            return self.attention(states, mask)
        return masked_mean(states, mask) if self.token_pooling == "mean" else states[:, 0]

    def _across_layers(self, layers: Sequence[Tensor]) -> Tensor:
        if self.layer_pooling == "none":
            return layers[-1]
        stacked = torch.stack(list(layers))
        if self.layer_pooling == "scalar_mix":
            return self.mix(stacked)
        return stacked.mean(0) if self.layer_pooling == "mean" else stacked.amax(0)
