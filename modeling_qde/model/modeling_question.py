"""The question model."""

from typing import Any

import torch
from torch import Tensor, nn

from .acceleration import mean_vectors
from .configuration_qde import BertForQDEConfig
from .heads import LinearHead, masked_mean
from .modeling_base import DifficultyModel, DifficultyOutput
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

    def meanings(self, **batch: Any) -> Tensor:
        """Likenesses, then the vectors of the whole input, the question, the key and the distractors."""
        if batch.get("meanings") is not None:
            return batch["meanings"]
        mask, roles, layers = batch["attention_mask"], batch["part_roles"], batch.get("layers")
        if layers is None:
            types = batch.get("token_type_ids")
            layers, _ = self.read_item(batch["input_ids"], mask, batch.get("features"), token_type_ids=types)
        vectors = mean_vectors(
            lambda *part: self.read_tokens(*part)[-1], batch["part_ids"], batch["part_mask"]
        )
        with self.full_precision():
            whole = nn.functional.normalize(self.pooler(layers, mask).float())
            parts = vectors.new_zeros(*roles.shape, self.width)
            parts[roles > 0] = nn.functional.normalize(vectors)
            question, key, distractor = (masked_mean(parts, roles == r) for r in (QUESTION, KEY, DISTRACTOR))
            likenesses = _likenesses(parts, roles == DISTRACTOR, whole, question, key)
            return torch.cat([likenesses, whole, question, key, distractor], 1)

    def kernel_inputs(self, **batch: Any) -> Tensor:
        features = (
            [self.feature_encoder.standardise(batch["features"]).float()] if self.config.features else []
        )
        return torch.cat([*features, self.meanings(**batch)], 1)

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
        with self.full_precision():
            estimate = self.regressor(torch.cat([self.pooler(layers, mask), *extras], 1))
        if self.config.kernel_weight:
            parts = {"part_ids": part_ids, "part_mask": part_mask, "part_roles": part_roles}
            inputs = self.kernel_inputs(layers=layers, attention_mask=mask, features=features, **parts)
            estimate = self.blend(estimate, inputs, strata)
        return self.score(estimate, labels, offsets)


def _likenesses(parts: Tensor, wrong: Tensor, whole: Tensor, question: Tensor, key: Tensor) -> Tensor:
    """How well the key stands out: among the distractors, and as an answer to the question."""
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
