"""The question model."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from .acceleration import full_precision, masked_mean, mean_vectors
from .configuration_qde import BertForQDEConfig
from .heads import LinearHead
from .items import QuestionItem
from .modeling_base import DifficultyModel
from .processing_qde import PART_LENGTH, Batch, Block, DifficultyProcessor, Example, InputSource, shorten
from .surface_features import SurfaceFeatures

QUESTION, KEY, DISTRACTOR = 1, 2, 3  # roles of a question's parts; 0 is padding
LIKENESSES = (
    "fit",
    "to_key",
    "nearest",
    "to_question",
    "fit_lead",
    "fit_gap",
    "agreement",
    "oddness",
    "lead",
)


class PartMeanings(InputSource):
    """How alike the question and its choices are when each is read alone, and then their vectors."""

    name, input_names = "meanings", ("part_ids", "part_mask", "part_roles")
    runs_encoder = follows_network = True

    def blocks(self) -> list[Block]:
        width = self.config.encoder_config.hidden_size
        vectors = [Block(name, width, "vector") for name in ("whole", "question", "key", "distractors")]
        return [*map(Block, LIKENESSES), *vectors] if self.config.kernel_points else []

    def encode(self, items: Sequence[QuestionItem], processor: DifficultyProcessor) -> list[Example]:
        template = processor.template
        return [
            {
                "part_ids": [
                    template.joined([part[:PART_LENGTH]])
                    for part in template.tokenise([item.question, *item.choices])
                ],
                "part_roles": [
                    QUESTION,
                    *(KEY if i in item.correct else DISTRACTOR for i in range(len(item.choices))),
                ],
            }
            for item in items
        ]

    def compute(self, model: PreTrainedModel, batch: Batch) -> Tensor:
        roles, (layers, _) = batch["part_roles"], model.read_item(batch)
        ids, mask = batch["part_ids"][roles > 0], batch["part_mask"][roles > 0]
        vectors = mean_vectors(lambda *part: model.read_tokens(*part)[-1], ids, mask)
        with full_precision(roles):
            whole = nn.functional.normalize(model.pooler(layers, batch["attention_mask"]).float())
            parts = vectors.new_zeros(*roles.shape, model.width)
            parts[roles > 0] = nn.functional.normalize(vectors)
            question, key, distractor = (masked_mean(parts, roles == r) for r in (QUESTION, KEY, DISTRACTOR))
            likenesses = _likenesses(parts, roles == DISTRACTOR, whole, question, key)
            return torch.cat([likenesses, whole, question, key, distractor], 1)


class QuestionProcessor(DifficultyProcessor):
    config_class = BertForQDEConfig
    source_types = (SurfaceFeatures, PartMeanings)

    @classmethod
    def settings_for(cls, items: Sequence[QuestionItem], features: bool) -> dict[str, Any]:
        return {"features": list(SurfaceFeatures.measure(items[0])) if features else []}

    def tokens(self, items: Sequence[QuestionItem]) -> list[Example]:
        return list(map(self._pair, items))

    def _pair(self, item: QuestionItem) -> Example:
        config, template = self.config, self.template
        choices = [item.choices[place] for place in item.shown_choices(config.encoding)]
        context, question, *shown = template.tokenise([item.context, item.question, *choices])
        room = config.max_length - len(template.start + template.end + (template.between if shown else []))
        example: Example = {"truncated": shorten([[context], [question, *shown]], room)}
        example["input_ids"], types = template.pair(
            context + question, [t for choice in shown for t in choice]
        )
        if getattr(config.encoder_config, "type_vocab_size", 1) > 1:
            example["token_type_ids"] = types
        return example


class BertForQDE(DifficultyModel):
    """Difficulty of a question (Benedetto et al., 2021): a pooled vector, dropout and one linear unit.

    >>> model = BertForQDE.from_pretrained("my-model")
    >>> model.predict([{"question": "2 + 2?", "choices": ["3", "4"], "key": "B"}])
    """

    processor_class = QuestionProcessor
    config_class = BertForQDEConfig

    def __init__(self, config: BertForQDEConfig) -> None:
        super().__init__(config)
        self.regressor = LinearHead(self.head_inputs, config.head_dropout)
        self.post_init()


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
