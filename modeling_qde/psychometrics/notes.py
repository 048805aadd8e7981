"""What a calibration tells its reader in words."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from ..model.errors import option
from .blocks import MIN_LINK
from .diagnosis import diagnose
from .linking import Drift, Link
from .references import Reference
from .sample import TRAINING_RESPONSES, Sample
from .tables import BlockTables

_NAMED = 5


def warnings(tables: list[BlockTables], irt: str, sample: Sample, drift: Drift | None) -> Iterator[str]:
    """Where the answers contradict the model. Each is said once, with the scales that it concerns."""
    scales = defaultdict(list)
    for part in tables:
        for sentence in diagnose(part.fit, irt, part.responses, part.item_rest, ~part.check_key):
            scales[sentence].append(part.label)
    for sentence, labels in scales.items():
        yield sentence if len(labels) == len(tables) else f"{sentence} This concerns {_listed(labels)}."
    if sample.zeros:
        yield (
            f"{sample.zeros:,} people scored zero on every item, far more than the others' abilities "
            f"explain, so {sample.absent:,} of them were left out as absent. If they did sit the test, "
            f"add {option('keep_zeros', True)}."
        )
    if drift is not None and (drift.drifted & drift.links).any():
        yield (
            "Some anchors disagree with no majority to say which moved, so the origin is in doubt. "
            "Check their values, and remove those that have changed."
        )


def item_notes(items: pd.DataFrame, partial_credit: int, irt: str) -> Iterator[str]:
    if (check_key := items["flags"].str.contains("check key")).any():
        doubted = _listed(items["item_id"][check_key].tolist())
        yield f"Check the key of {doubted}: abler people gave another answer."
    if few := (items["responses"] < TRAINING_RESPONSES).sum():
        yield f"Items with fewer than {TRAINING_RESPONSES} answers, whose errors are wide: {few:,}."
    if partial_credit:
        yield (
            f"{partial_credit:,} answers have partial credit, so their items are fitted in steps, by the "
            f"{'' if irt == 'rasch' else 'generalised '}partial credit model."
        )


def scale_notes(labels: list[str], groups: pd.DataFrame, from_forms: bool) -> Iterator[str]:
    if len(set(labels)) > 1:
        yield (
            f"The items are on {len(set(labels))} separate scales, whose blocks have fewer than {MIN_LINK} "
            "people in common. Compare difficulties only within a scale."
        )
    if from_forms and len(groups) > len(labels):
        yield (
            "People took different forms, so each form's takers have a mean and spread of their own. If a "
            f"column says who belongs together, name it with {option('groups')}; if their own "
            f"answers chose the form, use {option('groups', 'none')}."
        )


def reference_notes(
    anchors: Reference, drift: Drift | None, priors: Reference, link: Link | None, implied: str
) -> Iterator[str]:
    if implied:
        yield f"The anchors come from the {implied}, so that model was fitted."
    if drift is not None:
        yield f"Anchors that drifted: {drift.drifted.sum():,} of {anchors.known.sum():,}."
        if (drift.drifted & ~drift.links).any():
            yield "A drifted anchor keeps the bank's value, but does not set the origin."
    if link is not None:
        yield (
            f"To fit the answers, the priors' predictions were stretched by a factor of {link.stretch:.2f} "
            f"and their intervals by {link.widening:.2f}."
        )
    for reference in (anchors, priors):
        if reference.unused:
            yield f"Rows of {reference.name} whose item is not in the log: {reference.unused:,}."


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else "")
