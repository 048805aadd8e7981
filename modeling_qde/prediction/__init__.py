"""A table of items in, the same table with estimates out."""

from .reading import reading_options
from .workflow import check_items, estimate, predict, predict_in_parts, read_bank

__all__ = ["check_items", "estimate", "predict", "predict_in_parts", "read_bank", "reading_options"]
