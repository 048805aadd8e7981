"""Reading users' tables and items, and writing results. Imports neither torch, transformers nor datasets."""

from .atomic import atomic_file, atomic_folder, check_folder
from .bank import Bank, read_items
from .delimited import read_text
from .reading import read_table
from .splits import folds_by_item, item_groups, split_by_item
from .table import Table
from .writing import check_output, refuse_clash, with_columns, write_table

__all__ = [
    "Bank",
    "Table",
    "atomic_file",
    "atomic_folder",
    "check_folder",
    "check_output",
    "folds_by_item",
    "item_groups",
    "read_items",
    "read_table",
    "read_text",
    "refuse_clash",
    "split_by_item",
    "with_columns",
    "write_table",
]
