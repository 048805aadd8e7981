"""Word lists and reading texts, ranked from a packaged table. Torch loads only if a model is named."""

from .result import RankedWords
from .workflow import rank_words

__all__ = ["RankedWords", "rank_words"]
