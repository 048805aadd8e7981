"""`rank_words`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from ..files import Table, with_columns
from ..model.cells import header_key
from ..model.errors import InputError, option
from .estimates import ESTIMATES, Estimates, Model, from_model, from_table, open_model
from .languages import read_l1s
from .lexicon import LEVELS, Lexicon, packaged_lexicon
from .lookalikes import lookalikes
from .passage import read_passage
from .reading import WORD, Kind, Source, entry_word, read_pasted, read_source
from .result import FREQUENCY, LEVEL, LOOKALIKE, PERCENTILE, SECOND_NOTE, RankedWords, column


def rank_words(
    words: Source | None = None,
    *,
    l1: str | Iterable[str],
    text: str | None = None,
    kind: Kind | None = None,
    model: "Model | None" = None,
    columns: Mapping[str, str] | None = None,
    overwrite: bool = False,
) -> RankedWords:
    """How hard each English word of a list or a text is to produce, for learners with that first language.

    Args:
        words: A file with a word on each line, a table or running text; or words, dicts or a data frame.
        l1: A first language's code, such as "es", or several.
        text: What such a file would hold, in place of `words`.
        kind: "list" or "text", where the length of the lines would mislead.
        model: A vocabulary model or adapter. The default is the packaged table, which needs no download.
        columns: `{"en_target_word": header}`, if the words' header is an unusual one.
        overwrite: Replace a table's columns that have the names of the result's.

    >>> rank_words(["house", "reluctant"], l1="es").table["cefr_level"].tolist()
    ['A1', 'B2']
    >>> rank_words(text="Ann fed the mice, and the mice slept.", l1="de").table["count"].sum().item()
    7
    """
    if kind not in (None, "list", "text"):
        raise InputError(f"{option('kind')} is list or text, not {kind!r}")
    lexicon = packaged_lexicon()
    if words is not None and text is None:
        given = read_source(words, kind, columns, lexicon)
    elif text is not None and words is None:
        given = read_pasted(text, "the text", kind, columns, lexicon)
    else:
        raise InputError(f"give either {option('words')} or {option('text')}")
    opened = None if model is None else open_model(model)
    l1s = read_l1s(l1, lexicon.l1s if opened is None else opened.known_strata)
    estimate = partial(from_table, lexicon) if opened is None else partial(from_model, opened, lexicon)

    if isinstance(given, str):
        pieces = read_passage(given, lexicon)
        counts = Counter(piece.word for piece in pieces if piece.word)
        if not counts:
            raise InputError("the text holds no words but names and numbers")
        asked = entries = list(counts)
    else:
        pieces, asked = [], list(map(entry_word, given[0].texts(given[1]).tolist()))
        entries = [lexicon.find(word) or word for word in asked]
    estimates = {code: estimate(entries, code) for code in l1s}
    if len(ways := {found.higher_is for found in estimates.values()}) > 1:
        raise InputError("the model's scales for these L1s run opposite ways", remedy="ask for one at a time")
    new = _columns(lexicon, entries, estimates) | {
        "note": _notes(lexicon, asked, entries, list(estimates.values())),
        "higher_is": [*ways] * len(entries),
    }
    if isinstance(given, str):
        table = pd.DataFrame({WORD: entries, "count": counts.values(), **new})
    else:
        table = _beside(*given, new, overwrite)
    table = table.astype({name: "Int64" for name in new if name.startswith(PERCENTILE)})
    remarks = [found.remark for found in estimates.values() if found.remark]
    result = RankedWords(table, l1s, ways.pop(), remarks, pieces)
    return replace(result, table=table.loc[result.ranking()].reset_index(drop=True)) if pieces else result


def _beside(table: Table, header: str, new: Mapping[str, Sequence[object]], overwrite: bool) -> pd.DataFrame:
    """A list's own columns, its words under their usual name if they have another, and the `new` columns."""
    if table.has("note") and not table.has(LEVEL):  # the user's, and no earlier result's
        new = {SECOND_NOTE if name == "note" else name: values for name, values in new.items()}
    if header_key(header) == header_key(WORD):
        return with_columns(table, new, overwrite).rename(columns={header: WORD})
    return with_columns(table, {WORD: table.texts(header), **new}, overwrite)


def _columns(
    lexicon: Lexicon, entries: Sequence[str], estimates: Mapping[str, Estimates]
) -> dict[str, Sequence[object]]:
    l1s, facts = list(estimates), lexicon.rows(entries)
    new = {column(name, l1, l1s): estimates[l1].frame[name] for l1 in l1s for name in ESTIMATES}
    new |= {column(PERCENTILE, l1, l1s): estimates[l1].percentiles for l1 in l1s if estimates[l1].quantiles}
    new[LEVEL] = [LEVELS[level] for level in facts["level"].fillna(0).astype(int)]
    new[FREQUENCY] = [float(f"{10 ** (zipf - 3):.2g}") for zipf in facts["zipf"]]
    for l1 in l1s:
        listed = facts["word"].fillna("").tolist()
        alike = facts.get(f"{LOOKALIKE}_{l1}") if l1 in lexicon.l1s else lookalikes(listed, l1)
        if alike is not None:
            new[column(LOOKALIKE, l1, l1s)] = pd.Series(alike).fillna("")
    return new


def _notes(
    lexicon: Lexicon, asked: Sequence[str], entries: Sequence[str], estimates: Sequence[Estimates]
) -> list[str]:
    """Why a row has no estimate or interval, or which word it is for if that is not the one asked about."""
    unlisted = {word for word in entries if not lexicon.find(word)}
    nearest = lexicon.nearest([word for word in unlisted if " " not in word])
    blank = estimates[0].frame["prediction"].isna().tolist()
    given = zip(*(found.frame["note"].tolist() for found in estimates), strict=True)
    notes = []
    for word, entry, is_blank, said in zip(asked, entries, blank, given, strict=True):
        parts = [f"taken as {entry}" * (word != entry), *said]
        if not is_blank:
            parts += [found.remark for found in estimates]
        elif not any(said):
            parts.append(_why_blank(word))
        if entry in nearest:
            parts.append(f"did you mean {nearest[entry]}?")
        notes.append("; ".join(dict.fromkeys(filter(None, parts))))
    return notes


def _why_blank(word: str) -> str:
    if not word:
        return "no word"
    return "phrases have no estimate" if " " in word else "not in the word table"
