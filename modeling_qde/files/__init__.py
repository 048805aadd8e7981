"""Reading users' tables and items, and writing results. Imports neither torch, transformers nor datasets."""

from .atomic import atomic_file, atomic_folder, explain_full_disk
from .bank import Bank, read_items, read_items_in_parts
from .folders import FOLDER
from .outputs import TextOutput, check_distinct, check_output
from .reading import Source, can_read, read_grid, read_table
from .splits import fold_parts, folds_by_item, item_groups, split_by_item
from .table import Table
from .text import read_text
from .writing import TableOutput, check_fits, refuse_clash, with_columns, write_parts, write_table

__all__ = [
    "FOLDER",
    "Bank",
    "Source",
    "Table",
    "TableOutput",
    "TextOutput",
    "atomic_file",
    "atomic_folder",
    "can_read",
    "check_distinct",
    "check_fits",
    "check_output",
    "explain_full_disk",
    "fold_parts",
    "folds_by_item",
    "item_groups",
    "read_grid",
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
