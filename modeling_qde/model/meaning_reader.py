"""How well a prompt points to its English word, as a frozen multilingual sentence encoder sees it.

A word is easy to produce when it is the obvious translation of its source word, and hard when other words
come to mind first. Every measure here is continuous, so rounding cannot make a prediction jump.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from transformers import PreTrainedConfig, PreTrainedModel

from .acceleration import derived, full_precision, in_order, like_length_batches, masked_mean, mean_vectors

MEANING_SIZE = 256
SHARPNESS = 15.0  # logits per unit of cosine, when words compete as the answer
TOKEN_SHARPNESS = 30.0  # the same, when a context's tokens compete to be the source word
FAMILIARITY = 1.5  # logits per unit of Zipf frequency
RANK_BLUR = 0.02
RIVALRY_ITEMS = 32  # whose scores against all rivals fit in a processor's cache

# The names of those that need the context hold the word "context".
MEASURES = ("source_fit", "context_fit", "source_in_context", "word_norm")
_OF_RIVALS = ("rank", "gap", "odds", "clue_gap", "clue_odds")
RIVAL_MEASURES = (
    *(f"{prompt}_{name}" for prompt in ("source", "context") for name in _OF_RIVALS),
    *("synonyms", "synonym", "synonym_lead", "clue_synonym", "clue_synonym_lead"),
)
FINE_MEASURES = (
    *("context_token_source", "context_token_fit", "context_sense_fit"),
    *("source_form_fit", "context_form_fit", "source_norm"),
)

States = Callable[[Tensor, Tensor], Tensor]  # from ids and a mask, each token's meaning and then its form


def meaning_size(encoder_config: PreTrainedConfig) -> int:
    return min(MEANING_SIZE, encoder_config.hidden_size)


def token_states(encoder: PreTrainedModel, embeddings: nn.Module, ids: Tensor, mask: Tensor) -> Tensor:
    """Each token's meaning, from the last layer, and its form, from three quarters up."""
    output = encoder(inputs_embeds=embeddings(ids), attention_mask=mask, output_hidden_states=True)
    form = output.hidden_states[encoder.config.num_hidden_layers * 3 // 4]
    return torch.cat([output.last_hidden_state, form], -1)


def text_vectors(states: States, ids: Tensor, mask: Tensor) -> Tensor:
    """Two vectors for each text: its meaning and its form."""
    return mean_vectors(states, ids, mask).unflatten(1, (2, -1))


def _cosine(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(-1)


class MeaningReader(nn.Module):
    """An encoder's vectors of `words` common English words, the target word's rivals, and their main axes.

    `encoder` is None for the reader that reads with the model's main encoder.
    """

    center: Tensor
    projection: Tensor
    vectors: Tensor
    keys: Tensor
    clues: Tensor

    def __init__(self, config: PreTrainedConfig, encoder: PreTrainedModel | None, words: int) -> None:
        super().__init__()
        self.encoder = encoder
        width, size = config.hidden_size, meaning_size(config)
        self.register_buffer("center", torch.zeros(2, width))
        self.register_buffer("projection", torch.zeros(2, width, size))
        self.register_buffer("vectors", torch.zeros(words, size, dtype=torch.int8))
        self.register_buffer("keys", torch.zeros(words, dtype=torch.int64))
        self.register_buffer("clues", torch.zeros(words, 3, dtype=torch.int32))

    def place(self, vectors: Tensor) -> Tensor:
        """Unit vectors along the directions in which English words differ most."""
        kinds = vectors.shape[-2]  # meaning and form, or the meaning alone
        center, projection = self.center[:kinds].float(), self.projection[:kinds].float()
        with full_precision(vectors):
            placed = torch.einsum("...vd,vds->...vs", vectors - center, projection)
        return nn.functional.normalize(placed, dim=-1)

    def forward(
        self, states: States, ids: Tensor, mask: Tensor, word_keys: Tensor, clues: Tensor
    ) -> dict[str, Tensor]:
        """Measures and vectors by name, from the tokens of each item's source word, context and English word.

        A row of `clues` holds the target word's initial, its length and 100 times its Zipf frequency.
        """
        words = text_vectors(states, ids[:, ::2].flatten(0, 1), mask[:, ::2].flatten(0, 1)).unflatten(
            0, (-1, 2)
        )
        placed = self.place(words)
        contexts, in_context = self._read_contexts(states, ids[:, 1], mask[:, 1], placed[:, :, 0])
        meanings, forms = torch.stack([placed[:, 0], self.place(contexts), placed[:, 1]], 1).unbind(2)
        source, context, target = meanings.unbind(1)
        source_norm, word_norm = words[:, :, 0].norm(dim=2).unbind(1)
        plain = _cosine(source, target), _cosine(context, target), _cosine(source, context), word_norm
        fine = *in_context.unbind(1), *_cosine(forms[:, :2], forms[:, 2:]).unbind(1), source_norm
        found = dict(zip(MEASURES + FINE_MEASURES, plain + fine, strict=True))
        if len(self.keys):
            steps = (rows.split(RIVALRY_ITEMS) for rows in (meanings, word_keys, clues))
            with full_precision(meanings):
                found |= zip(
                    RIVAL_MEASURES, torch.cat(list(map(self._rivalry, *steps))).unbind(1), strict=True
                )
        return found | {"source_less_word": source - target, "word_form": forms[:, 2]}

    def _read_contexts(
        self, states: States, ids: Tensor, mask: Tensor, words: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each context's two vectors, and three cosines: of its nearest token to each of `words` (the source
        word and the English one), and of the source word, as the context uses it, to the English word.
        """
        lengths = mask.sum(1).tolist()
        batches, vectors, measures = list(like_length_batches(lengths, ids.device)), [], []
        for rows in batches:
            kept = mask[rows, : lengths[rows[-1]]]
            found = states(ids[rows, : kept.shape[1]], kept).float()
            vectors.append(masked_mean(found, kept).unflatten(1, (2, -1)))
            tokens = self.place(found.unflatten(2, (2, -1))[:, :, :1])
            cosines = _cosine(tokens, words[rows, None]).masked_fill(kept[..., None] == 0, -1)
            shares = (TOKEN_SHARPNESS * cosines[..., :1]).softmax(1)
            sense = nn.functional.normalize((shares * tokens[:, :, 0]).sum(1))
            measures.append(torch.cat([cosines.amax(1), _cosine(sense, words[rows, 1])[:, None]], 1))
        return in_order(vectors, batches), in_order(measures, batches)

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
