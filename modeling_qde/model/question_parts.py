"""What a frozen encoder finds in a question's stem and in each of its choices, read alone.

Only the few numbers of the kind "key" depend on which choice is right. Saved models read these: never change
what they compute.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from .acceleration import full_precision, masked_mean, mean_vectors
from .input_sources import Batch, Block, Example, InputSource
from .items import QuestionItem
from .processing_qde import PART_LENGTH, DifficultyProcessor
from .token_templates import shorten

QUESTION, KEY, DISTRACTOR = 1, 2, 3  # roles of a question's parts; 0 is padding
LIKENESSES = ("mean_fit", "best_fit", "agreement", "nearness")
VECTORS = ("stem_meaning", "stem_form", "choices_meaning", "choices_form")
KEY_LEADS = ("fit_lead", "form_lead", "nearness_lead", "length_lead", "further_keys")
READ_ITEMS = 256  # whose parts are sorted by length together


def roles_of(item: QuestionItem) -> list[int]:
    return [QUESTION, *(KEY if place in item.correct else DISTRACTOR for place in range(len(item.choices)))]


class BlindParts(InputSource):
    """How alike the parts are, their vectors, and how far the key leads the distractors.

    A part's meaning is its mean in the last layer, and its form that two thirds of the way up.
    """

    name, input_names = "parts", ("part_ids", "part_mask", "part_roles")
    runs_encoder = follows_network = True

    def blocks(self) -> list[Block]:
        if not self.config.kernel_points or self.config.trained_in_format == 1:
            return []
        vectors = [Block(name, self.config.encoder_config.hidden_size, "linear") for name in VECTORS]
        return [*map(Block, LIKENESSES), *vectors, *(Block(name, kind="key") for name in KEY_LEADS)]

    def encode(self, items: Sequence[QuestionItem], processor: DifficultyProcessor) -> list[Example]:
        template, examples = processor.template, []
        room = self.config.max_length - len(template.joined([[]]))
        for item in items:
            count = len(item.blind_texts) - 2  # no choice is read where all are right
            context, question, *choices = template.tokenise(
                [item.context, item.question, *item.choices[:count]]
            )
            shorten([[context], [question]], room)
            parts = [context + question, *(choice[: min(room, PART_LENGTH)] for choice in choices)]
            ids = [template.joined([part]) for part in parts]
            examples.append({"part_ids": ids, "part_roles": roles_of(item)[: len(ids)]})
        return examples

    def batches(self, examples: Sequence[Example], device: torch.device) -> list[list[int]]:
        order = torch.tensor([len(example["part_ids"][0]) for example in examples]).argsort(stable=True)
        return [step.tolist() for step in order.split(READ_ITEMS) if len(step)]

    def compute(self, model: PreTrainedModel, batch: Batch) -> Tensor:
        def read(ids: Tensor, mask: Tensor) -> Tensor:
            layers = model.read_tokens(ids, mask, all_layers=True)
            return torch.cat([layers[-1], layers[(len(layers) - 1) * 2 // 3]], -1)

        present = batch["part_roles"] > 0
        found = mean_vectors(read, batch["part_ids"][present], batch["part_mask"][present])
        with full_precision(present):
            parts = found.new_zeros(*present.shape, 2, model.width)
            parts[present] = nn.functional.normalize(found.unflatten(1, (2, -1)), dim=-1)
            return _columns(parts, batch["part_roles"], batch["part_mask"].sum(2))


def _columns(parts: Tensor, roles: Tensor, lengths: Tensor) -> Tensor:
    """`parts` holds each item's unit vectors: by part, then meaning or form."""
    is_choice, is_key, is_wrong = roles > QUESTION, roles == KEY, roles == DISTRACTOR
    fits = torch.einsum("bpvd,bvd->bpv", parts, parts[:, 0])
    others = is_choice[:, None] & ~torch.eye(roles.shape[1], dtype=torch.bool, device=roles.device)
    nearness = (parts[:, :, 0] @ parts[:, :, 0].mT * others).amax(2)  # to the choice that is most like it
    each = torch.cat([fits, nearness[..., None], lengths.clamp_min(1).log()[..., None]], 2)
    choices, usual = masked_mean(parts.flatten(2), is_choice), masked_mean(each, is_choice)
    agreement = choices[:, : parts.shape[3]].square().sum(1)
    likenesses = torch.stack([usual[:, 0], (fits[..., 0] * is_choice).amax(1), agreement, usual[:, 2]], 1)
    leads = (masked_mean(each, is_key) - masked_mean(each, is_wrong)) * is_key.any(1, keepdim=True)
    further_keys = (is_key.sum(1, keepdim=True) > 1).to(parts.dtype)
    return torch.cat([likenesses, parts[:, 0].flatten(1), choices, leads, further_keys], 1)
