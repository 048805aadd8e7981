"""The question model."""

from typing import Any

import torch
from torch import Tensor, nn

from .configuration_qde import BertForQDEConfig
from .heads import LinearHead
from .modeling_base import DifficultyModel, DifficultyOutput
from .pooling import masked_mean
from .processing_qde import DISTRACTOR, KEY, QUESTION

LIKENESSES = 9


class BertForQDE(DifficultyModel):
    """Difficulty of a question (Benedetto et al., 2021): a pooled vector, dropout and one linear unit.

    With a kernel head, the question and each choice are also read alone, to see how alike they are.

    >>> model = BertForQDE.from_pretrained("my-model")
    >>> model.predict([{"question": "2 + 2?", "choices": ["3", "4"], "key": "B"}])
    """

    config_class = BertForQDEConfig

    def __init__(self, config: BertForQDEConfig) -> None:
        super().__init__(config)
        self.regressor = LinearHead(self.head_inputs, config.head_dropout)
        self.post_init()

    def kernel_blocks(self) -> list[int]:
        return [1] * (len(self.config.features) + LIKENESSES) + [self.width] * 4

    def kernel_inputs(  # type: ignore[override]
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        part_ids: Tensor,
        part_mask: Tensor,
        part_roles: Tensor,
        features: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        layers: list[Tensor] | None = None,
        **_: Any,
    ) -> Tensor:
        layers = (
            layers or self.read_item(input_ids, attention_mask, features, token_type_ids=token_type_ids)[0]
        )
        vectors = _direction(self.read_tokens(part_ids, part_mask), part_mask)
        with self.full_precision():
            whole = _direction(layers, attention_mask)
            parts = vectors.new_zeros(*part_roles.shape, self.width)
            parts[part_roles > 0] = vectors
            question, key, distractor = (
                masked_mean(parts, part_roles == r) for r in (QUESTION, KEY, DISTRACTOR)
            )
            inputs = [
                _likenesses(parts, part_roles == DISTRACTOR, whole, question, key),
                whole,
                question,
                key,
                distractor,
            ]
            if self.config.features:
                inputs.insert(0, self.feature_encoder.standardise(features).float())
            return torch.cat(inputs, 1)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        features: Tensor | None = None,
        part_ids: Tensor | None = None,
        part_mask: Tensor | None = None,
        part_roles: Tensor | None = None,
        strata: Tensor | None = None,
        offsets: Tensor | None = None,
        labels: Tensor | None = None,
        **kwargs: Any,
    ) -> DifficultyOutput:
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        layers, extras = self.read_item(input_ids, mask, features, token_type_ids=token_type_ids)
        if self.config.kernel_weight:
            inputs = self.kernel_inputs(
                input_ids, mask, part_ids, part_mask, part_roles, features, layers=layers
            )
        with self.full_precision():
            estimate = self.regressor(torch.cat([self.pooler(layers, mask), *extras], 1))
            if self.config.kernel_weight:
                estimate = self.blend(estimate, inputs, strata)
            return self.score(estimate, labels, offsets)


def _direction(layers: list[Tensor], mask: Tensor) -> Tensor:
    return nn.functional.normalize(masked_mean(layers[-1], mask).float(), dim=1)


def _likenesses(parts: Tensor, wrong: Tensor, whole: Tensor, question: Tensor, key: Tensor) -> Tensor:
    """Cosines that say how well the key stands out: among the distractors, and as an answer to the question."""
    count = wrong.sum(1).clamp_min(1)

    def of_distractors(vector: Tensor) -> tuple[Tensor, Tensor]:
        cosines = torch.einsum("bpd,bd->bp", parts, vector) * wrong
        return cosines.sum(1) / count, cosines.amax(1)

    fit = (question * key).sum(1)
    (to_key, nearest), (to_question, rival) = of_distractors(key), of_distractors(question)
    agreement = masked_mean(parts, wrong).square().sum(1)
    lead = (whole * key).sum(1) - of_distractors(whole)[0]
    return torch.stack(
        [
            fit,
            to_key,
            nearest,
            to_question,
            fit - to_question,
            fit - rival,
            agreement,
            to_key - agreement,
            lead,
        ],
        1,
    )
