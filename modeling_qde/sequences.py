"""Token sequences from several texts, shortened in a chosen order."""

from collections.abc import Sequence
from typing import Any

from .errors import InputError

Tokens = list[int]


def shorten(tiers: Sequence[Sequence[Tokens]], room: int) -> bool:
    """Cut token lists in place until together they fit in `room`, and say whether any was cut.

    A tier is emptied before the next loses anything. Within a tier, the longest lists are cut first.
    """
    excess = sum(len(tokens) for tier in tiers for tokens in tier) - room
    cut = excess > 0
    for tier in tiers:
        if excess <= 0:
            break
        held = sum(map(len, tier))
        left, excess = max(0, held - excess), excess - held
        for done, tokens in enumerate(sorted(tier, key=len)):
            del tokens[left // (len(tier) - done) :]
            left -= len(tokens)
    return cut


class Template:
    """Where a tokenizer puts its special tokens, so that texts can be tokenised and cut one by one."""

    def __init__(self, tokenizer: Any) -> None:
        if tokenizer.sep_token_id is None or tokenizer.pad_token_id is None:
            raise InputError(
                "the encoder must be BERT-like: its tokenizer lacks a separator or a padding token"
            )
        self.tokenizer = tokenizer
        probe = tokenizer("a", "a", return_token_type_ids=True)
        ids, owners = probe["input_ids"], probe.sequence_ids()
        first, second = owners.index(0), owners.index(1)
        self.start: Tokens = ids[:first]
        self.between: Tokens = ids[first + owners.count(0) : second]
        self.end: Tokens = ids[second + owners.count(1) :]
        self.second_type: int = probe["token_type_ids"][second]

    def tokenise(self, texts: Sequence[str]) -> list[Tokens]:
        """Tokens of each text alone. A `[SEP]` that someone typed stays text."""
        if not texts:
            return []
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return self.tokenizer(list(texts), return_attention_mask=False, **options)["input_ids"]

    def joined(self, parts: Sequence[Tokens]) -> Tokens:
        """One sequence, with the separator token between its parts."""
        body = [token for part in parts for token in (self.tokenizer.sep_token_id, *part)][1:]
        return self.start + body + self.end

    def pair(self, first: Tokens, second: Tokens) -> tuple[Tokens, Tokens]:
        """A sentence pair and its token types; a single sentence when `second` is empty."""
        head = self.start + first + (self.between if second else self.end)
        tail = second + self.end if second else []
        return head + tail, [0] * len(head) + [self.second_type] * len(tail)
