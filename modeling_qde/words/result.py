"""Ranked words, and how they are put to a teacher."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from .languages import NAMES
from .passage import Piece
from .reading import WORD

PERCENTILE, LEVEL, FREQUENCY, LOOKALIKE = "difficulty_percentile", "cefr_level", "per_million", "lookalike"
ALWAYS = (WORD, LEVEL, FREQUENCY, "higher_is")  # the columns that every result has
SECOND_NOTE = "prediction_note"  # where a list has its own `note`
FIGURES = ("per million",)  # shown as text, since they run from 0.063 to 54,000
_HEADINGS = {
    WORD: "word",
    PERCENTILE: "percentile",
    LEVEL: "CEFR",
    FREQUENCY: "per million",
    LOOKALIKE: "look-alike",
}


def column(name: str, l1: str, l1s: Sequence[str]) -> str:
    """What a column that differs by L1 is called: `prediction` for one L1, `prediction_es` among several."""
    return name if len(l1s) == 1 else f"{name}_{l1}"


@dataclass(frozen=True)
class RankedWords:
    """The result of `rank_words`.

    Attributes:
        table: A list's own rows and columns, or a text's words from the hardest, with estimates and facts.
        l1s: The first languages' codes.
        higher_is: "easier" or "harder".
        remarks: What holds for every estimate, such as that an L1 was not measured.
        pieces: A text, cut into its words and what lies between them. A list has none.
    """

    table: pd.DataFrame
    l1s: list[str]
    higher_is: str
    remarks: list[str]
    pieces: list[Piece]

    @property
    def has_percentiles(self) -> bool:
        return all(column(PERCENTILE, l1, self.l1s) in self.table for l1 in self.l1s)

    @property
    def hardness(self) -> pd.Series:
        """From 0 to 100: a row's mean percentile or, off KVL's scale, its rank among these words."""
        if self.has_percentiles:
            return self._mean(PERCENTILE)
        mean = self._mean("prediction")
        return 100 * (mean.rank(ascending=self.higher_is == "harder") - 0.5) / mean.count()

    def _mean(self, name: str) -> pd.Series:
        return self.table[[column(name, l1, self.l1s) for l1 in self.l1s]].astype(float).mean(axis=1)

    @property
    def learners(self) -> str:
        """Such as "Spanish and German speakers"."""
        *others, last = (NAMES.get(l1, l1) for l1 in self.l1s)
        return f"{', '.join(others)}{' and ' * bool(others)}{last} speakers"

    @property
    def names(self) -> list[str]:
        """The names that were left out of a text."""
        return list(dict.fromkeys(re.sub("['’]s$", "", piece.text) for piece in self.pieces if piece.is_name))

    def summary(self) -> str:
        """How many words there were, and which are hardest."""
        count = f"{len(self.table):,} {'different ' * bool(self.pieces)}word{'s' * (len(self.table) != 1)}"
        blank = f", {missing:,} with no estimate" if (missing := self.hardness.isna().sum()) else ""
        hardest = self.shown().loc[self.ranking()[: min(3, len(self.table) - missing)], "word"]
        named = f" Hardest for {self.learners}: {', '.join(map(str, hardest))}." if len(hardest) > 1 else ""
        return f"{count}{blank}.{named}"

    def explanation(self) -> list[str]:
        """What the numbers mean, in sentences."""
        sentences = [
            "The scale is about producing a word from its meaning, not about recognising it.",
            f"A higher prediction is {self.higher_is}.",
        ]
        if self._mean("lower").notna().any():
            sentences.append("Lower and upper form a 90% interval.")
        if self.has_percentiles:
            sentences.append(
                "Percentile 80 is harder than 80% of the words in the Knowledge-based Vocabulary Lists."
            )
        if any(heading.startswith(_HEADINGS[LOOKALIKE]) for heading in self.shown()):
            sentences.append("A look-alike may mean something else.")
        return sentences + [f"The L1 {remark}." for remark in self.remarks]

    def ranking(self) -> pd.Index:
        """The rows from the hardest, and last those with no estimate."""
        return self._mean("prediction").sort_values(ascending=self.higher_is == "easier", kind="stable").index

    def shown(self) -> pd.DataFrame:
        """The columns that a person reads, under short headings. Several L1s show no intervals."""
        by_l1 = ["prediction", *["lower", "upper"] * (len(self.l1s) == 1), PERCENTILE]
        pairs = [(WORD, ""), *[("count", "")] * bool(self.pieces)]
        pairs += [(name, l1) for name in by_l1 for l1 in self.l1s]
        pairs += [(LEVEL, ""), (FREQUENCY, ""), *((LOOKALIKE, l1) for l1 in self.l1s)]
        shown = {}
        for name, l1 in pairs:
            if (header := column(name, l1, self.l1s) if l1 else name) in self.table:
                shown[_HEADINGS.get(name, name) + f" {l1}" * (header != name)] = self.table[header]
        shown["note"] = self.table.get(SECOND_NOTE, self.table.get("note"))
        shown["per million"] = shown["per million"].map("{:,g}".format, na_action="ignore")
        for remark in self.remarks:  # these are said once
            shown["note"] = shown["note"].str.replace(remark, "", regex=False).str.strip("; ")
        frame = pd.DataFrame(shown)
        return frame.loc[:, (frame.notna() & frame.ne("")).any() | (frame.columns == "word")]
