"""How well a prompt points to its English word, as a frozen multilingual sentence encoder sees it.

A word is easy to produce when it is the obvious translation of its source word, and hard when other words
come to mind first. Every measure here is continuous, so rounding cannot make a prediction jump.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import PreTrainedConfig, PreTrainedModel

from .acceleration import derived, full_precision, mean_vectors
from .items import VocabularyItem
from .lexical_features import clue_of, without_asides
from .processing_qde import PART_LENGTH, Batch, Block, DifficultyProcessor, Example, InputSource, text_key

PARTS = ("L1_source_word", "L1_context", "en_target_word")
MEANING_SIZE = 256
SHARPNESS = 15.0  # logits per unit of cosine, when words compete as the answer
FAMILIARITY = 1.5  # logits per unit of Zipf frequency
RANK_BLUR = 0.02
READER_ITEMS = 512  # whose parts are sorted by length together
RIVALRY_ITEMS = 32  # whose scores against all rivals fit in a processor's cache

MEASURES = ("source_fit", "context_fit", "source_in_context", "word_norm")
_OF_RIVALS = ("rank", "gap", "odds", "clue_gap", "clue_odds")
RIVAL_MEASURES = (
    *(f"{prompt}_{name}" for prompt in ("source", "context") for name in _OF_RIVALS),
    *("synonyms", "synonym", "synonym_lead", "clue_synonym", "clue_synonym_lead"),
)


def meaning_size(encoder_config: PreTrainedConfig) -> int:
    return min(MEANING_SIZE, encoder_config.hidden_size)


class MeaningReader(nn.Module):
    """A frozen encoder, and its vectors of `words` common English words: the target word's rivals."""

    center: Tensor
    projection: Tensor
    vectors: Tensor
    keys: Tensor
    clues: Tensor

    def __init__(self, encoder: PreTrainedModel, words: int) -> None:
        super().__init__()
        self.encoder = encoder
        width, size = encoder.config.hidden_size, meaning_size(encoder.config)
        self.register_buffer("center", torch.zeros(2, width))
        self.register_buffer("projection", torch.zeros(2, width, size))
        self.register_buffer("vectors", torch.zeros(words, size, dtype=torch.int8))
        self.register_buffer("keys", torch.zeros(words, dtype=torch.int64))
        self.register_buffer("clues", torch.zeros(words, 3, dtype=torch.int32))

    def read(self, ids: Tensor, mask: Tensor, embeddings: nn.Module | None = None) -> Tensor:
        """Two vectors for each text: its meaning, from the last layer, and its form, from three quarters up.

        `embeddings` stand in for the encoder's own, when it shares another's.
        """
        embed = embeddings or self.encoder.get_input_embeddings()

        def states(ids: Tensor, mask: Tensor) -> Tensor:
            output = self.encoder(inputs_embeds=embed(ids), attention_mask=mask, output_hidden_states=True)
            form = output.hidden_states[self.encoder.config.num_hidden_layers * 3 // 4]
            return torch.cat([output.last_hidden_state, form], -1)

        return mean_vectors(states, ids, mask).unflatten(1, (2, -1))

    def place(self, vectors: Tensor) -> Tensor:
        """Unit vectors along the directions in which English words differ most."""
        placed = torch.einsum("...vd,vds->...vs", vectors - self.center.float(), self.projection.float())
        return nn.functional.normalize(placed, dim=-1)

    def forward(self, parts: Tensor, word_keys: Tensor, clues: Tensor) -> tuple[Tensor, Tensor]:
        """Measures and vectors, from the vectors of each item's `PARTS`.

        A row of `clues` holds the target word's initial, its length and 100 times its Zipf frequency.
        """
        meanings, forms = self.place(parts).unbind(2)
        source, context, target = meanings.unbind(1)
        measures = [(a * b).sum(1) for a, b in ((source, target), (context, target), (source, context))]
        measures.append(parts[:, 2, 0].norm(dim=1))
        if len(self.keys):
            steps = (rows.split(RIVALRY_ITEMS) for rows in (meanings, word_keys, clues))
            measures += torch.cat(list(map(self._rivalry, *steps))).unbind(1)
        return torch.stack(measures, 1), torch.cat([source - target, forms[:, 2]], 1)

    def _rivalry(self, meanings: Tensor, word_keys: Tensor, clues: Tensor) -> Tensor:
        words = derived(self, "words", [self.vectors], lambda: nn.functional.normalize(self.vectors.float()))
        itself = self.keys == word_keys[:, None]
        fits_clue = (self.clues[:, 0] == clues[:, :1]) & (self.clues[:, 1] == clues[:, 1:2])
        lead = (self.clues[:, 2] - clues[:, 2:]) / 100  # how much commoner each rival is than the target
        measures = []
        *prompts, synonyms = (meanings @ words.T).masked_fill_(itself[:, None], -1).unbind(1)
        for place, cosines in enumerate(prompts):
            gaps = cosines - (meanings[:, place] * meanings[:, 2]).sum(1, keepdim=True)
            measures.append(torch.sigmoid(gaps / RANK_BLUR).sum(1).log1p())
            for rivals in (gaps, gaps.masked_fill(~fits_clue, -1)):
                odds = (SHARPNESS * rivals + FAMILIARITY * lead).logsumexp(1)
                measures += [rivals.amax(1), nn.functional.logsigmoid(-odds)]
        measures.append(synonyms.topk(min(16, len(words))).values.mean(1))
        for rivals in (synonyms, synonyms.masked_fill(~fits_clue, -1)):
            measures += [rivals.amax(1), ((SHARPNESS * rivals).softmax(1) * lead).sum(1)]
        return torch.stack(measures, 1)


class Meanings(InputSource):
    """All readers' measures, then all their vectors."""

    name, input_names, runs_encoder = "meanings", ("word_keys", "clues", "part_ids", "part_mask"), True

    def blocks(self) -> list[Block]:
        readers = list(enumerate(self.config.reader_configs()))
        names = MEASURES + RIVAL_MEASURES * bool(self.config.rival_words)
        return [Block(f"reader_{n}_{name}", for_network=True) for n, _ in readers for name in names] + [
            Block(f"reader_{n}_{name}", meaning_size(config), "vector")
            for n, (config, _) in readers
            for name in ("source_less_word", "word_form")
        ]

    def encode(self, items: Sequence[VocabularyItem], processor: DifficultyProcessor) -> list[Example]:
        words = [item.en_target_word for item in items]
        examples: list[Example] = [
            {
                "word_keys": text_key(word.casefold()),
                "clues": clue_of(word),
                "part_ids": [],
                "truncated": False,
            }
            for word in words
        ]
        texts = [
            text
            for item in items
            for text in (without_asides(item.L1_source_word), item.L1_context, item.en_target_word.casefold())
        ]
        for template in processor.reader_templates:
            room = PART_LENGTH - len(template.joined([[]]))
            for number, tokens in enumerate(template.tokenise(texts)):
                example = examples[number // len(PARTS)]
                example["truncated"] |= len(tokens) > room
                example["part_ids"].append(template.joined([tokens[:room]]))
        return examples

    def batches(self, examples: Sequence[Example], device: torch.device) -> list[list[int]]:
        # Readers batch the parts themselves, and read a word once for all the L1s in a step.
        by_word = torch.tensor([example["word_keys"] for example in examples]).argsort()
        return [step.tolist() for step in by_word.split(READER_ITEMS)]

    def compute(self, model: PreTrainedModel, batch: Batch) -> Tensor:
        ids, mask = (batch[name].unflatten(1, (-1, len(PARTS))) for name in ("part_ids", "part_mask"))
        found = []
        for number, reader in enumerate(model.readers):
            parts = model.read_texts(number, ids[:, number].flatten(0, 1), mask[:, number].flatten(0, 1))
            with full_precision(parts):
                found.append(reader(parts.unflatten(0, (-1, len(PARTS))), batch["word_keys"], batch["clues"]))
        measures, vectors = zip(*found, strict=True)
        return torch.cat([*measures, *vectors], 1)
