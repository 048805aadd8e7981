"""What a language model is asked, and how its reply is read."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

SHORT_REPLY, LONG_REPLY = 16, 1024  # tokens
_THOUGHTS = re.compile(r"<think>.*?(?:</think>|\Z)", re.DOTALL)
_ANNOUNCEMENT = re.compile(r"\b(?:answer|rating|difficulty)\b[\s*]*(?::|is\b:?)", re.IGNORECASE)
# An option that opens a reply: not the article in "A good guess", nor the digit in "3.5" or "1 to 5".
_OPTION = re.compile(
    r"(?:(?:option|choice|item|level) \W*(\w)\b|(\w)(?:$|[.,:](?!\d)|[)\]*\"'/]| [-(]))", re.I
)
_HEDGE = re.compile(r"\W*\w(?:,| or| and| ?-|/(?!5)) ?[A-Z\d]\b")
_WORD = re.compile(r"-?\d+(?:[.,/]\d+)*|\w+")


@dataclass(frozen=True)
class Prompt:
    """`options` maps each one-character reply that is allowed to its text. With none, the reply is free."""

    text: str
    options: Mapping[str, str] = field(default_factory=dict)
    max_tokens: int = SHORT_REPLY

    def again(self) -> "Prompt":
        """For a model that rambled, or that needs room to reason."""
        form = f"one of {', '.join(self.options)}" if self.options else "your answer alone"
        return Prompt(
            f'{self.text}\nEnd with a line that has "Answer:" and {form}.', self.options, LONG_REPLY
        )


@dataclass(frozen=True)
class Reply:
    """`cut` says that the model had more to say. `chances` are its probabilities of the options, if known."""

    text: str
    cut: bool = False
    chances: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Answer:
    """A reply as it was understood or, with no text, the reason why there is none."""

    text: str = ""
    chances: Mapping[str, float] = field(default_factory=dict)
    problem: str = ""

    def mean(self, values: Mapping[str, float]) -> float:
        """The value of the chosen option, or its expectation where the probabilities are known."""
        if not self.text:
            return float("nan")
        return sum(chance * values[name] for name, chance in (self.chances or {self.text: 1.0}).items())


class NoReply(Exception):
    """A prompt that the model refused or, if `for_now`, that it could not be brought to answer."""

    def __init__(self, reason: str, *, for_now: bool = False) -> None:
        super().__init__(reason)
        self.for_now = for_now


def understand(prompt: Prompt, reply: Reply) -> str:
    """The option or free answer in a reply, or "" where there is none that can be told for sure."""
    *before, last = _ANNOUNCEMENT.split(_THOUGHTS.sub("", reply.text))
    lines = [line for line in (line.strip(" \t*#`") for line in last.splitlines()) if line] or [""]
    first = lines[0]
    if not prompt.options:
        whole = len(lines) == 1 and not reply.cut
        return first if whole or (before and (len(lines) > 1 or not reply.cut)) else ""
    if match := _OPTION.match(first.lstrip("([\"'")):
        name = (match[1] or match[2]).upper()
        others = set(re.findall(r"^\W*(\w)[.)]", "\n".join(lines[1:]), re.MULTILINE)) & set(prompt.options)
        if (
            name in prompt.options and not _HEDGE.match(first) and not others - {name}
        ):  # else it hedges, or recites them
            return name
    named = [name for name, text in prompt.options.items() if words(first) and words(text) == words(first)]
    return named[0] if len(named) == 1 else ""


def words(text: str) -> list[str]:
    """The words and numbers of a text, without case or punctuation."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold().replace("−", "-"))


def mentions(reply: str, accepted: Sequence[str]) -> bool:
    """Whether a short reply holds one of the accepted answers, less any unit in brackets."""
    said = f" {' '.join(words(reply))} "
    wanted = (" ".join(words(re.sub(r"(?<=\S) +\([^()]*\)$", "", answer))) for answer in accepted)
    return reply.strip() in accepted or any(answer and f" {answer} " in said for answer in wanted)
