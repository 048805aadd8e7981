"""Reading users' tables and items, and writing results. Imports neither torch, transformers nor datasets."""

from .atomic import atomic_file, atomic_folder, check_folder
from .bank import Bank, read_items, read_items_in_parts
from .reading import Source, can_read, read_table
from .splits import fold_parts, folds_by_item, item_groups, split_by_item
from .table import Table
from .text import read_text
from .writing import check_output, refuse_clash, with_columns, write_parts, write_table

__all__ = [
    "Bank",
    "Source",
    "Table",
    "atomic_file",
    "atomic_folder",
    "can_read",
    "check_folder",
    "check_output",
    "fold_parts",
    "folds_by_item",
    "item_groups",
    "read_items",
    "read_items_in_parts",
    "read_table",
    "read_text",
    "refuse_clash",
    "split_by_item",
    "with_columns",
    "write_parts",
    "write_table",
]
