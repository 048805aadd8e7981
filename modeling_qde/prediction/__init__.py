"""A table of items in, the same table with estimates out."""

from .workflow import check_items, estimate, predict, predict_in_parts

__all__ = ["check_items", "estimate", "predict", "predict_in_parts"]
