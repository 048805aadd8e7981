"""Marks as shares of full marks, once it is clear that they are marks."""

import numpy as np

from ...model.errors import InputError, option
from .cells import Entries, Texts
from .marks import if_missing, is_missing_code, read_mark, shown, values_of
from .sheet import Sheet


def credit_of(sheet: Sheet, entries: Entries, scores: Texts, plain: bool) -> np.ndarray:
    """Each answer's share of full marks; NaN where there is no mark, or the item is worth nothing.

    An export says what its cells are. Those of a `plain` table are checked, as they could be anything.
    """
    values = values_of(scores)
    stated = scores.each(lambda text: read_mark(text).maximum, np.float32)
    if entries.maximum:
        stated = np.where(np.isnan(stated), values_of(entries.maximum), stated)
    unstated = np.isnan(stated) & ~np.isnan(values)
    if unstated.all() and values.min(initial=0) >= 0 and values.max(initial=0) <= 1 and plain:
        return values
    if (wild := (abs(values) > 1.5 * stated) & (stated > 0)).any():
        text = scores.at(wild.argmax())
        cause = f"{shown(text)} is beyond the item's {stated[wild.argmax()]:g} points"
        raise sheet.error_at(entries, wild, cause, if_missing(text))
    highest = np.zeros(len(entries.item_ids), np.float32)
    np.maximum.at(highest, entries.item[unstated], values[unstated])
    if plain and unstated.any():
        lowest = _check_points(sheet, entries.take(unstated), values[unstated], highest)
        values, highest = values - lowest * unstated, np.maximum(highest - lowest, 1)
    if (highest > 1).any():
        sheet.understood.append("An item's full marks are the most that anyone got.")
    most = np.where(unstated, np.where(highest > 0, highest, 1)[entries.item], stated)
    return np.clip(values / np.where(most > 0, most, np.nan), 0, 1)


def _check_points(sheet: Sheet, entries: Entries, values: np.ndarray, highest: np.ndarray) -> int:
    """The lowest mark, 0 or 1. Numbers that are likelier to be codes, slips or options are refused."""
    seen = np.unique(values).tolist()
    if codes := _codes(seen, entries, values):
        faulty, texts = np.isin(values, codes), [f"{code:g}" for code in codes]
        cause = f"{values[faulty.argmax()]:g} is far from the other marks"
        raise sheet.error_at(
            entries, faulty, cause, f"{if_missing(*texts)}; for chosen options, give {option('key')}"
        )
    if seen[-1] <= 1:
        return 0
    above, count = entries.count(values > 1), entries.count()
    if (above <= np.maximum(1, count / 30)).all():
        text = entries.given.at((values > 1).argmax())
        raise sheet.error_at(entries, values > 1, f"{shown(text)} is not a score: the others run from 0 to 1")
    if (highest[count > 0] <= 1).mean() >= 0.5:
        variety = np.bincount(entries.cases(entries.given)[1], minlength=len(count))
        if (odd := (highest > 1) & ((above == count) | (variety > 12))).any():
            name = entries.item_ids[odd.argmax()]
            remedy = f"give {option('ignore', [name])}, or state its most points, as in '{name} (max 20)'"
            raise InputError(
                f"the numbers under {name!r} are unlike the other marks", place=sheet.name, remedy=remedy
            )
    person, from_one = sheet.person[entries.row], seen[0] >= 1 and not any(value % 1 for value in seen)
    if from_one and (len(seen) == 2 or _mean_correlation(entries, person, values) < 0.1):
        raise InputError(
            f"its cells run from {seen[0]:g} to {seen[-1]:g}, and may be options or codes, not marks",
            place=sheet.name,
            remedy=f"give the right options with {option('key')}, or write marks that start from 0",
        )
    if _top_is_no_better(entries, person, values):
        cause = f"{seen[-1]:g} seems to be no mark, as those who have it do worse on the other items"
        raise sheet.error_at(entries, values == seen[-1], cause, if_missing(f"{seen[-1]:g}"))
    if not from_one:
        return 0
    sheet.understood.append("No mark is 0, so 1 is taken as the lowest.")
    return 1


def _codes(seen: list[float], entries: Entries, values: np.ndarray) -> list[float]:
    """The usual codes for no answer, where they lie beyond a gap and an item has other marks beside them."""
    codes = [value for value in seen if value <= -1]
    first = len(seen)
    while first > len(codes) + 1 and is_missing_code(seen[first - 1]):
        first -= 1
    for place in range(first, len(seen)):
        step = max([1, *np.diff(seen[len(codes) : place])])
        if seen[place] - seen[place - 1] > step:
            lower = entries.count((values > 0) & (values < seen[place]))
            if (lower * entries.count(values >= seen[place])).any():
                return codes + seen[place:]
    return codes


def _mean_correlation(entries: Entries, person: np.ndarray, values: np.ndarray) -> float:
    """Of pairs of one person's answers. Marks rise together, and the numbers of options do not."""
    count = np.maximum(entries.count(), 1)
    centred = values - (np.bincount(entries.item, values, len(count)) / count)[entries.item]
    spread = np.sqrt(np.bincount(entries.item, centred**2, len(count)) / count)
    scores = centred / np.maximum(spread, 1e-9)[entries.item]
    answers = np.bincount(person)
    pairs = (answers * (answers - 1.0)).sum()
    return ((np.bincount(person, scores) ** 2).sum() - (scores**2).sum()) / pairs if pairs else 1.0


def _top_is_no_better(entries: Entries, person: np.ndarray, values: np.ndarray) -> bool:
    """Whether those who have the highest number do clearly worse elsewhere than those with the next."""
    top = values == values.max()
    with_top = (entries.count(top) > 0)[entries.item]
    second = with_top & (values == values[with_top & ~top].max(initial=0)) & (values > 0)
    means = np.bincount(entries.item, values * ~top) / np.maximum(np.bincount(entries.item, ~top), 1)
    centred = (values - means[entries.item]) * ~top
    others = np.bincount(person, ~top)[person] - ~top
    rest = (np.bincount(person, centred)[person] - centred) / np.maximum(others, 1)
    high, low = rest[top & (others > 0)], rest[second & (others > 0)]
    if min(len(high), len(low)) < 10:
        return False
    return bool(low.mean() - high.mean() > 2.5 * np.sqrt(high.var() / len(high) + low.var() / len(low)))
