"""A table's rows as `Item.from_row` takes them, with what only whole columns can tell settled first."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from string import ascii_lowercase

from ..model.cells import Row
from ..model.choices import CHOICE_COLUMNS, is_mmlu, read_keyed
from ..model.errors import InputError, ItemError, option
from ..model.headers import RENAMED, STYLED_KEYS, Layout, find_layout, find_series, header_key, usual_header
from ..model.items import Item
from ..model.keys import MIXED, Keyed, names_choices, settle_style
from .table import Table, is_misspelling, mapping

_SAMPLE_ROWS = 200
_LAYOUT_NAMES = ("choices", "key", *STYLED_KEYS, *CHOICE_COLUMNS)


def with_usual_headers(table: Table, reserved: Collection[str]) -> Table:
    """The table with columns such as Stem and Passage under qde's names. `reserved` ones have other uses."""
    spare = tuple(header for header in table.spare_headers().values() if header not in reserved)
    usual = {name: usual_header(name, spare) for name in RENAMED if not table.has(name)}
    if is_mmlu(list(table.frame.columns)) and "subject" in spare and not table.has("group"):
        usual["group"] = "subject"
    return table.also_mapping({name: header for name, header in usual.items() if header})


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
        if self._is_off("choices") and not any(name.startswith("choice") for name in mapped):
            layout = Layout(None, (), (), (), layout.key)
        self.layout = layout._replace(key=None) if self._is_off("key") and not key else layout
        self.headers |= {name: offered[name] for name in self.layout.headers}

    def _is_off(self, name: str) -> bool:
        return self.table.mapped.get(name, name) is None

    @property
    def spare(self) -> list[str]:
        return [header for header in self._spare.values() if header not in self.headers.values()]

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
        if name == self.layout.key and header in self._spare.values():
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

    def refuse_unread(self) -> None:
        """Refuse a column that items plainly need but that would be passed over for its name."""
        for name in ("context", "group", "choices"):
            lacking = not (self.layout.has_choices if name == "choices" else self.table.has(name))
            for header in (
                self.spare if lacking and name in self.kind.optional and not self._is_off(name) else ()
            ):
                if is_misspelling(header_key(header), name):
                    raise self._unread(f"a column {header!r} but no {name}", {name: header}, name)
        if "key" not in self.kind.optional or self.layout.distractors:
            return
        if not self.layout.has_choices and not self._is_off("choices"):
            self._refuse_unread_choices()
        elif not self.layout.key and not self._is_off("key"):
            sample = list(islice(self.keyed(), _SAMPLE_ROWS))
            if not any(row.keys for row in sample) and (key := self._likely_key(sample, self.spare)):
                raise self._unread(
                    f"no key, but the column {key!r} names a choice in each row", {"key": key}, "key"
                )

    def _refuse_unread_choices(self) -> None:
        for word, series in find_series(self.spare).items():
            headers = list(series.values())[: len(CHOICE_COLUMNS)]
            if not word or len(headers) < 2:
                continue
            texts = zip(*(self.table.texts(header).head(_SAMPLE_ROWS) for header in headers), strict=True)
            others = [self.headers[self.layout.key]] if self.layout.key else []
            others += [header for header in self.spare if header not in headers]
            key = self._likely_key([Keyed(choices, [], list(series)) for choices in texts], others)
            if key or (len(headers) > 2 and next(iter(series)) == ascii_lowercase[0]):
                columns = dict(zip(CHOICE_COLUMNS, headers, strict=False)) | ({"key": key} if key else {})
                cause = f"no choices, but the columns {headers[0]!r} to {headers[-1]!r} seem to hold them"
                raise self._unread(cause, columns, "choices")

    def _likely_key(self, sample: Sequence[Keyed], headers: Iterable[str]) -> str | None:
        for header in headers:
            keys = self.table.texts(header).head(_SAMPLE_ROWS).tolist()
            rows = [
                row._replace(keys=[key]) for row, key in zip(sample, keys, strict=True) if key and row.choices
            ]
            varied = len({row.keys[0] for row in rows}) > 1 or len(sample) == 1
            # Numbers could as well be ratings, unless the file gives no other account of its choices.
            worded = not all(key.isdigit() for key in keys if key) or not self.layout.has_choices
            if varied and worded and 2 * len(rows) > len(sample) and all(names_choices(row) for row in rows):
                return header
        return None

    def _unread(self, finding: str, columns: Mapping[str, str], name: str) -> InputError:
        remedy = f"if so, add {option('columns', columns)}; if not, add {mapping(name, '')}"
        return InputError(f"{self.table.name} has {finding}", remedy=remedy)


def key_style(parts: Iterable[ItemRows]) -> str:
    """How the keys of a table, which may come in parts, are written."""
    parts = iter(parts)
    first = next(parts)
    name = first.layout.key
    if not name or first.layout.distractors:
        return MIXED
    if header_key(name) in STYLED_KEYS:
        return header_key(name).removeprefix("key_")
    try:
        return settle_style(
            (row for part in chain([first], parts) for row in part.keyed()), first.headers[name]
        )
    except ItemError as error:
        raise error.at(f"{first.table.name}, column {error.column}") from None
