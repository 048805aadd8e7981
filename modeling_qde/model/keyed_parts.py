"""What the kernel head of a question model in format 1 reads. Its vectors show which choice is the key."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from .acceleration import full_precision, masked_mean, mean_vectors
from .input_sources import Batch, Block, Example, InputSource
from .items import QuestionItem
from .processing_qde import PART_LENGTH, DifficultyProcessor
from .question_parts import DISTRACTOR, KEY, QUESTION, roles_of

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


class KeyedParts(InputSource):
    """How alike the question and its choices are when each is read alone, and then their vectors."""

    name, input_names = "meanings", ("part_ids", "part_mask", "part_roles")
    runs_encoder = follows_network = True

    def blocks(self) -> list[Block]:
        width = self.config.encoder_config.hidden_size
        vectors = [Block(name, width, "vector") for name in ("whole", "question", "key", "distractors")]
        wanted = self.config.kernel_points and self.config.trained_in_format == 1
        return [*map(Block, LIKENESSES), *vectors] if wanted else []

    def encode(self, items: Sequence[QuestionItem], processor: DifficultyProcessor) -> list[Example]:
        template = processor.template
        return [
            {
                "part_ids": [
                    template.joined([part[:PART_LENGTH]])
                    for part in template.tokenise([item.question, *item.choices])
                ],
                "part_roles": roles_of(item),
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
