"""Refusing a table in which choices, a key or a passage would be passed over for their headers."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from ..model.choices import CHOICE_COLUMNS
from ..model.errors import InputError, option
from ..model.headers import find_series, header_key
from ..model.keys import Keyed, names_choices
from .item_rows import ItemRows
from .table import Table, is_misspelling, mapping

_SAMPLE_ROWS = 200
# Estimates made without one of these would be worse, and nothing would show it.
_VALUED = ("context", "group", "choices", "L1_source_word", "L1_context")


def refuse_unread(rows: ItemRows) -> None:
    _refuse_near_misses(rows)
    if "key" not in rows.kind.optional or rows.layout.distractors:
        return
    sample = rows.table.take(range(min(len(rows.table), _SAMPLE_ROWS)))
    if not rows.layout.has_choices and not rows.is_off("choices"):
        _refuse_series(rows, sample)
        _refuse_scattered_choices(rows, sample)
    elif not rows.layout.key and not rows.is_off("key"):
        keyed = list(islice(rows.keyed(), _SAMPLE_ROWS))
        # Numbers beside known choices could as well be ratings.
        worded = [header for header in rows.spare if not sample.texts(header).str.fullmatch(r"\d*").all()]
        if not any(row.keys for row in keyed) and (key := _likely_key(sample, keyed, worded)):
            raise _unread(sample, f"no key, but {key!r} names a choice in each row", {"key": key}, "key")


def _refuse_near_misses(rows: ItemRows) -> None:
    unused = [
        header for header in rows.table.frame.columns if header in rows.spare or header_key(header) in _VALUED
    ]
    for name in _VALUED:
        present = rows.layout.has_choices if name == "choices" else name in rows.headers
        if name in rows.kind.optional and not present and not rows.is_off(name):
            forms = (header_key(name), header_key(name).removeprefix("l1_"))
            for header in unused:
                if header not in rows.headers.values() and any(
                    is_misspelling(header_key(header), f) for f in forms
                ):
                    raise _unread(rows.table, f"a column {header!r} but no {name}", {name: header}, name)


def _refuse_series(rows: ItemRows, sample: Table) -> None:
    """Columns such as Vaihtoehto A, Vaihtoehto B, ..., whatever the word is."""
    for word, series in find_series(rows.spare).items():
        headers = list(series.values())
        if word and len(headers) > 1:
            others = [header for header in rows.spare if header not in headers]
            texts = zip(*map(sample.texts, headers), strict=True)
            keyed = [Keyed(choices, [], list(series)) for choices in texts]
            key = _likely_key(sample, keyed, [rows.key_header] if rows.key_header else others)
            if key or "c" in series:
                columns = dict(zip(CHOICE_COLUMNS, headers, strict=False)) | ({"key": key} if key else {})
                finding = f"no choices, but the columns {headers[0]!r} to {headers[-1]!r} seem to hold them"
                raise _unread(sample, finding, columns, "choices")


def _refuse_scattered_choices(rows: ItemRows, sample: Table) -> None:
    """Where the key's text turns up now in one column and now in another, those hold choices."""
    if rows.key_header:
        keys = sample.texts(rows.key_header)
        matches = {header: (keys != "") & (sample.texts(header) == keys) for header in rows.spare}
        found = [header for header, match in matches.items() if 0 < match.sum() < len(sample)]
        if len(found) > 1 and 2 * sum(matches[header].sum() for header in found) > len(sample):
            finding = f"no choices, but columns such as {found[0]!r} and {found[1]!r} seem to hold them"
            raise _unread(sample, finding, dict.fromkeys(CHOICE_COLUMNS[:2], "HEADER"), "choices")


def _likely_key(sample: Table, keyed: Sequence[Keyed], headers: Iterable[str]) -> str | None:
    for header in headers:
        pairs = zip(keyed, sample.texts(header), strict=True)
        filled = [row._replace(keys=[key]) for row, key in pairs if key and row.choices]
        varied = len({row.keys[0] for row in filled}) > 1 or len(keyed) == 1
        if varied and 2 * len(filled) > len(keyed) and all(map(names_choices, filled)):
            return header
    return None


def _unread(table: Table, finding: str, columns: Mapping[str, str], name: str) -> InputError:
    remedy = f"add {option('columns', columns)}, or {mapping(name, '')} to do without"
    return InputError(f"{table.name} has {finding}", remedy=remedy)
