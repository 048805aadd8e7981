"""Finding the words of a first language's text in wordfreq's list for that language."""

import gzip
import re
from functools import cache
from typing import ClassVar

from .word_lists import library, zipf

UNSPACED = ("zh", "ja", "ko")  # Korean has spaces, but its list holds stems and endings apart
LONGEST_WORD = 8  # characters, in those languages
LETTERS = re.compile(r"[^\W\d_]+")


class PlainLanguage:
    """An L1's word list, and its text as runs of letters. Features without a dot in their name read this."""

    list_codes: ClassVar[dict[str, str]] = {"cn": "zh"}

    def __init__(self, l1: str) -> None:
        language = l1.replace("_", "-").split("-")[0]
        code = self.list_codes.get(language, language)
        self.code = code if code in library("wordfreq").available_languages() else None
        self.frequencies = zipf(self.code)

    @classmethod
    @cache
    def of(cls, l1: str) -> "PlainLanguage":
        return cls(l1)

    def spell(self, text: str) -> str:
        return text.casefold()

    def words(self, text: str) -> list[str]:
        return LETTERS.findall(self.spell(text))


class FirstLanguage(PlainLanguage):
    """An L1's word list, and its text spelt and cut as that list has it.

    >>> FirstLanguage.of("zh-tw").words("我喜歡學習")
    ['我', '喜欢', '学习']
    """

    list_codes: ClassVar[dict[str, str]] = {
        **{"cn": "zh", "yue": "zh", "no": "nb", "nn": "nb", "tl": "fil"},
        **dict.fromkeys(("bs", "hr", "sr"), "sh"),
    }

    def spell(self, text: str) -> str:
        # Only under its own code is Serbian's Cyrillic turned into the Latin letters of the list.
        rules = {"sh": "sr", None: "und"}.get(self.code, self.code)
        text = library("wordfreq.preprocess").preprocess_text(text, rules).replace("\u2019", "'")
        return text.translate(_simplified()) if self.code == "zh" else text

    def words(self, text: str) -> list[str]:
        runs = filter(LETTERS.search, library("wordfreq").simple_tokenize(self.spell(text)))
        cut = self.code in UNSPACED
        return [word for run in runs for word in (self._cut(run) if cut and not run.isascii() else [run])]

    def _cut(self, run: str) -> list[str]:
        """The likeliest row of listed words that spells `run`. wordfreq's cutters need large dictionaries."""
        best = [
            (0.0, 0)
        ]  # for each beginning of the run: its log probability, and where its last word starts
        for end in range(1, len(run) + 1):
            starts = range(max(0, end - LONGEST_WORD), end)
            listed = [n for n in starts if run[n:end] in self.frequencies] or [end - 1]
            best.append(max((best[n][0] + self.frequencies.get(run[n:end], 0.0) - 9, n) for n in listed))
        words, end = [], len(run)
        while end:
            words.append(run[best[end][1] : end])
            end = best[end][1]
        return words[::-1]


@cache
def _simplified() -> dict[int, str]:
    """Traditional characters' simplified forms. `wordfreq.chinese` cannot be imported without jieba."""
    path = library("wordfreq.util").data_path("_chinese_mapping.msgpack.gz")
    return library("msgpack").loads(gzip.decompress(path.read_bytes()), strict_map_key=False)
