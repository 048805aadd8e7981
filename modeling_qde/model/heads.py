"""The network around the encoder: pooling across layers and tokens, heads, features and the loss."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .acceleration import masked_mean
from .configuration_qde import DifficultyConfig

FEATURE_SIZE = 256
FEATURE_LIMIT = 5.0  # standard deviations, so that one odd item cannot get a wild estimate


class MlpHead(nn.Module):
    def __init__(self, inputs: int, hidden: int, outputs: int, dropout: float) -> None:
        super().__init__()
        self.dense = nn.Linear(inputs, hidden)
        self.norm = nn.LayerNorm(hidden)
        self.dropout = nn.Dropout(dropout)
        self.out = nn.Linear(hidden, outputs)

    def forward(self, vectors: Tensor) -> Tensor:
        return self.out(self.dropout(self.norm(nn.functional.gelu(self.dense(vectors)))))


class LinearHead(nn.Module):
    def __init__(self, inputs: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.out = nn.Linear(inputs, 1)

    def forward(self, vectors: Tensor) -> Tensor:
        return self.out(self.dropout(vectors))


def coarse(sizes: Tensor) -> Tensor:
    """Each size as the nearest power of the root of 2."""
    return (2 * sizes.log2()).round().div(2).exp2()


def coarse_moments(values: Tensor) -> tuple[Tensor, Tensor]:
    """Each column's rough centre and spread. A small bank's exact ones would hint at which items it has."""
    mean, spread = values.mean(0), values.std(0, correction=0)
    spread = coarse(spread) * (spread > 1e-4)
    return torch.where(spread > 0, (mean / spread).round() * spread, mean), spread


class Standardiser(nn.Module):
    """Centres and scales each column roughly as in the training data, and ignores those that never varied."""

    center: Tensor
    gain: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("center", torch.zeros(size))
        self.register_buffer("gain", torch.ones(size))

    def fit(self, values: Tensor) -> None:
        center, spread = coarse_moments(values)
        self.center.copy_(center)
        self.gain.copy_(torch.where(spread > 0, 1 / spread, 0))

    def forward(self, values: Tensor) -> Tensor:
        return ((values.to(self.center.dtype) - self.center) * self.gain).clamp(-FEATURE_LIMIT, FEATURE_LIMIT)


class FeatureEncoder(nn.Module):
    """Turns named features into a vector for the head, and another to add to the first token's embedding."""

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.standardise = Standardiser(features)
        self.dense = nn.Linear(features, FEATURE_SIZE)
        self.to_token = nn.Linear(FEATURE_SIZE, width)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        vector = nn.functional.gelu(self.dense(self.standardise(features)))
        return vector, self.to_token(vector)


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
        if self.token_pooling == "last":
            return states[torch.arange(len(states), device=mask.device), mask.sum(1) - 1]
        return masked_mean(states, mask) if self.token_pooling == "mean" else states[:, 0]

    def _across_layers(self, layers: Sequence[Tensor]) -> Tensor:
        if self.layer_pooling == "none":
            return layers[-1]
        stacked = torch.stack(list(layers))
        if self.layer_pooling == "scalar_mix":
            return self.mix(stacked)
        return stacked.mean(0) if self.layer_pooling == "mean" else stacked.amax(0)


NO_LABEL = -100


class UncertaintyLoss(nn.Module):
    """Kendall et al.'s task weighting, with `s = log(sigma ** 2)` learned for each task:

    `exp(-s0) / 2 * squared_error + s0 / 2 + exp(-s1) * cross_entropy + s1 / 2`

    Both terms are summed item by item and divided by the batch size. An item without a POS label then adds
    nothing to the second, and accumulated batches equal one large batch wherever the labels are missing.
    """

    def __init__(self) -> None:
        super().__init__()
        self.log_variances = nn.Parameter(torch.zeros(2))

    def forward(self, mean_squared_error: Tensor, pos_logits: Tensor, pos_labels: Tensor | None) -> Tensor:
        regression, pos = self.log_variances
        loss = (torch.exp(-regression) * mean_squared_error + regression) / 2
        if pos_labels is None:
            return loss
        entropy = nn.functional.cross_entropy(pos_logits, pos_labels, ignore_index=NO_LABEL, reduction="none")
        return loss + (torch.exp(-pos) * entropy + (pos_labels != NO_LABEL) * pos / 2).mean()
