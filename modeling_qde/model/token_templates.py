"""Token sequences from several texts: between an encoder's special tokens, or in a decoder's prompt."""

from collections.abc import Mapping, Sequence
from string import Formatter

from transformers import PreTrainedTokenizerBase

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

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self.tokenizer = tokenizer
        self.pad: int = tokenizer.pad_token_id or 0  # padding is masked, so any token will do
        probe = tokenizer("a", "a", return_token_type_ids=True)
        ids, owners = probe["input_ids"], probe.sequence_ids()
        first, second = owners.index(0), owners.index(1)
        self.start: Tokens = ids[:first]
        # A decoder has no separator, so a new line parts its texts.
        self.separator: Tokens = (
            self.tokenise(["\n"])[0] if tokenizer.sep_token_id is None else [tokenizer.sep_token_id]
        )
        self.between: Tokens = ids[first + owners.count(0) : second] or self.separator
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
        body = [token for part in parts for token in (*self.separator, *part)][len(self.separator) :]
        return self.start + body + self.end

    def pair(self, first: Tokens, second: Tokens) -> tuple[Tokens, Tokens]:
        """A sentence pair and its token types; a single sentence when `second` is empty."""
        head = self.start + first + (self.between if second else self.end)
        tail = second + self.end if second else []
        return head + tail, [0] * len(head) + [self.second_type] * len(tail)

    def fill(self, prompt: str, fields: Mapping[str, str], room: int) -> tuple[Tokens, bool]:
        """`prompt` with `fields` in its braces, and whether any was cut to fit. The first is cut first."""
        pieces = [(text, name) for text, name, _, _ in Formatter().parse(prompt)]
        if unknown := [name for _, name in pieces if name is not None and name not in fields]:
            raise InputError(f"the prompt names {{{unknown[0]}}}", remedy=f"it may name {', '.join(fields)}")
        # A space belongs to the token after it.
        fixed = self.tokenise([text.removesuffix(" ") if name else text for text, name in pieces])
        filled = self.tokenise(
            [" " * text.endswith(" ") + fields[name] if name else "" for text, name in pieces]
        )
        tiers = [
            [tokens for tokens, (_, name) in zip(filled, pieces, strict=True) if name == field]
            for field in fields
        ]
        cut = shorten(tiers, room - len(self.start) - sum(map(len, fixed)))
        return self.start + [
            token for pair in zip(fixed, filled, strict=True) for part in pair for token in part
        ], cut
