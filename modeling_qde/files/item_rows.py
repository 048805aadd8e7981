"""A table's rows as `Item.from_row` takes them, with what only whole columns can tell settled first."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain

import numpy as np

from ..model.cells import Row
from ..model.choices import CHOICE_COLUMNS, is_mmlu, read_keyed
from ..model.errors import InputError, ItemError
from ..model.headers import RENAMED, STYLED_KEYS, Layout, find_layout, header_key, usual_header
from ..model.items import Item
from ..model.keys import MIXED, Keyed, settle_style
from .table import Table, as_texts, mapping

_LAYOUT_NAMES = ("choices", "key", *STYLED_KEYS, *CHOICE_COLUMNS)


def with_usual_headers(table: Table, reserved: Collection[str]) -> Table:
    """The table with columns such as Stem and Passage under qde's names. `reserved` ones have other uses."""
    spare = [header for header in table.spare_headers().values() if header not in reserved]
    usual = {name: usual_header(name, tuple(spare)) for name in RENAMED if not table.has(name)}
    # Question may head the questions' numbers, and Passage the names of passages.
    for name in ("question", "context"):
        header = usual.get(name) or table.header(name)
        if header and name not in table.mapped and _holds_names(table, header):
            usual[name] = usual_header(name, tuple(other for other in spare if other != header))
    if is_mmlu(list(table.frame.columns)) and "subject" in spare and not table.has("group"):
        usual["group"] = "subject"
    return table.also_mapping({name: header for name, header in usual.items() if header})


def _holds_names(table: Table, header: str) -> bool:
    texts = as_texts(table.frame[header].head(200)).str.strip()
    return bool((texts != "").any() and texts.str.fullmatch(r"([^\d\s]{0,12} ?\d+[.)]?)?").all())


class ItemRows:
    """The columns of a table that items of one kind read. `headers` has them by the names that rows give."""

    def __init__(self, table: Table, kind: type[Item], reserved: Collection[str]) -> None:
        self.table, self.kind = table, kind
        names = [name for name in (*kind.required, *kind.optional) if name not in _LAYOUT_NAMES]
        self.headers = {name: header for name in names if (header := table.header(name))}
        self.layout = Layout(None, (), (), (), None)
        self._spare = {key: header for key, header in table.spare_headers().items() if header not in reserved}
        if "key" in kind.optional:
            self._add_layout()

    def _add_layout(self) -> None:
        mapped = [name for name, header in self.table.mapped.items() if header and name in _LAYOUT_NAMES]
        key = next((name for name in mapped if name.startswith("key")), None)
        names = [name for name in _LAYOUT_NAMES if not key or name == key or not name.startswith("key")]
        offered = {name: header for name in names if (header := self.table.header(name))}
        offered |= {header: header for header in self._spare.values()}
        try:
            layout = find_layout(tuple(offered))
        except ItemError as error:
            raise error.at(f"{self.table.name}, column {offered[error.column]}") from None
        if self.is_off("choices") and not any(name.startswith("choice") for name in mapped):
            layout = Layout(None, (), (), (), layout.key)
        self.layout = layout._replace(key=None) if self.is_off("key") and not key else layout
        self.headers |= {name: offered[name] for name in self.layout.headers}

    def is_off(self, name: str) -> bool:
        return self.table.mapped.get(name, name) is None

    @property
    def spare(self) -> list[str]:
        return [header for header in self._spare.values() if header not in self.headers.values()]

    @property
    def key_header(self) -> str | None:
        return self.headers.get(self.layout.key or "")

    def rows(self, style: str = MIXED) -> Iterator[dict[str, object]]:
        """Each row's cells, with the key under the name that states `style`."""
        names = [
            f"key_{style}" if name == self.layout.key and style != MIXED else name for name in self.headers
        ]
        columns = (self.table.frame[header].tolist() for header in self.headers.values())
        return (dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True))

    def locate(self, error: ItemError, row: int) -> InputError:
        name = self.layout.key if error.column in STYLED_KEYS else error.column
        header = self.headers.get(name or "", error.column)
        located = error.at(self.table.where(row, header))
        if header == self.key_header and header in self._spare.values():
            other = f"if {header!r} is not the key, add {mapping('key', '')}"
            located.remedy = "; ".join(filter(None, (located.remedy, other)))
        return located

    def keyed(self) -> Iterator[Keyed]:
        counts_from_0 = is_mmlu(list(self.table.frame.columns))
        for place, cells in enumerate(self.rows()):
            try:
                keyed = read_keyed(Row(cells), self.layout)
            except ItemError as error:
                raise self.locate(error, place) from None
            yield keyed._replace(likely="from_0") if counts_from_0 else keyed

    def drop_unused(self) -> None:
        """Templates number their rows before any is used. Such a row has cells only in spare columns."""
        unused = np.full(len(self.table), self.layout.has_choices)
        for header in self.table.frame.columns:
            replaced = self.table.mapped.get(header_key(header), header) != header
            if unused.any() and (header in self.headers.values() or not (replaced or header in self.spare)):
                unused &= (as_texts(self.table.frame[header]).str.strip() == "").to_numpy()
        if unused.any() and not unused.all():
            self.table = self.table.take(np.flatnonzero(~unused))


def key_style(parts: Iterable[ItemRows]) -> str:
    """How the keys of a table, which may come in parts, are written."""
    parts = iter(parts)
    first = next(parts)
    name = first.layout.key
    if not name or first.layout.distractors:
        return MIXED
    if header_key(name) in STYLED_KEYS:
        return header_key(name).removeprefix("key_")
    keyed = (row for part in chain([first], parts) for row in part.keyed())
    try:
        return settle_style(keyed, first.headers[name])
    except ItemError as error:
        raise error.at(f"{first.table.name}, column {error.column}") from None
