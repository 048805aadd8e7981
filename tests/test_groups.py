"""Groups on linked forms, and tests whose answers choose the form."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from modeling_qde.psychometrics import calibrate


def table(right, given):
    return pd.DataFrame(np.where(given, right, np.nan)).add_prefix("i")


def linked_forms(rng, groups, gap, chained, people=400, skipped=0.0):
    """Forms of 20 items, with five in common between neighbours or among all; and the true difficulties."""
    means, forms = gap * (np.arange(groups) - (groups - 1) / 2), np.zeros((groups, 15 * groups + 5), bool)
    for n, form in enumerate(forms):
        form[15 * n + 5 : 15 * n + 20] = form[15 * n * chained :][:5] = True
    truth = means @ forms / forms.sum(axis=0) + rng.normal(0, 0.8, forms.shape[1])
    ability = rng.normal(np.repeat(means, people))[:, None]
    given = np.repeat(forms, people, axis=0) & (rng.random((len(ability), len(truth))) >= skipped)
    return table(rng.random(given.shape) < expit(ability - truth), given), truth


def recovery(results, truths):
    """The mean slope on the true difficulties, and the share of 95% intervals that cover."""
    slopes, covered = [], []
    for result, truth in zip(results, truths, strict=True):
        items = result.items
        true = truth[items["item_id"].str[1:].astype(int)]
        slopes.append(np.polyfit(true, items["difficulty"], 1, w=1 / items["se"])[0])
        covered += [*(abs(items["difficulty"] - true) < 1.96 * items["se"])]
    return np.mean(slopes), np.mean(covered)


@pytest.mark.parametrize(
    ("groups", "gap", "chained", "skipped", "irt"),
    [
        (2, 2, True, 0, None),
        (3, 1, True, 0.1, None),
        (5, 1, False, 0, None),
        (5, 2, True, 0, None),
        (3, 1, True, 0, "2pl"),
    ],
)
def test_groups_are_found_from_their_forms(groups, gap, chained, skipped, irt):
    rng = np.random.default_rng(0)
    logs, truths = zip(
        *(linked_forms(rng, groups, gap, chained, skipped=skipped) for _ in range(12)), strict=True
    )
    results = [calibrate(log, irt=irt) for log in logs]
    slope, coverage = recovery(results, truths)
    assert slope == pytest.approx(1, abs=0.05) and coverage >= 0.9
    assert [len(result.groups) for result in results] == [groups] * 12
    assert not any(result.warnings for result in results)


def test_named_groups_give_their_means_and_small_ones_are_pooled():
    log, truth = linked_forms(np.random.default_rng(1), 2, 2, True)
    named = calibrate(log.assign(year=["y7"] * 400 + ["y9"] * 394 + [*"abcdef"]), groups="year")
    groups = named.groups.set_index("group")
    assert groups["people"].to_dict() == {"y7": 400, "y9": 394, "(small groups)": 6}
    assert groups["ability_mean"][["y7", "y9"]].tolist() == pytest.approx([-1, 1], abs=0.15)
    assert recovery([calibrate(log, groups="none")], [truth])[0] < 0.85 < recovery([named], [truth])[0]


def adaptive(rng, people, items, stages, module):
    truth, ability = np.linspace(-2.5, 2.5, items), rng.normal(size=people)
    signs, guess = np.zeros((people, items)), np.zeros(people)
    for stage in range(stages):
        distance = abs(truth - guess[:, None]) + rng.random(signs.shape) / 2 + 99 * abs(signs)
        item = distance.argsort(axis=1)[:, :module]
        chance = expit(ability[:, None] - truth[item])
        np.put_along_axis(signs, item, np.where(rng.random(item.shape) < chance, 1, -1), axis=1)
        guess = (abs(signs) @ truth + 2 * signs.sum(axis=1)) / ((stage + 1) * module + 2)
    return table(signs > 0, signs != 0), truth


def multi_stage(rng, levels, stages, astray=0.0, weighted=False):
    """Ten items for all, then modules chosen by the score so far, except for a share that goes `astray`."""
    truth = rng.normal(np.repeat([0, *np.tile(np.linspace(-1, 1, levels), stages - 1)], 10), 0.5)
    slope = rng.lognormal(0, 0.4 * weighted, len(truth))
    right = rng.random((3000, len(truth))) < expit(slope * (rng.normal(size=(3000, 1)) - truth))
    module, given = np.arange(len(truth)) // 10, np.zeros(right.shape, bool)
    given[:, :10] = True
    for stage in range(stages - 1):
        score = (given * slope * (right + truth / 4)).sum(axis=1)
        level = np.searchsorted(np.quantile(score, np.arange(1, levels) / levels) + 1e-9, score)
        level = np.where(rng.random(3000) < astray, rng.integers(levels, size=3000), level)
        given |= module == 1 + stage * levels + level[:, None]
    return table(right, given), truth


def stopped_by_mistakes(rng):
    truth = np.linspace(-3, 2, 25)
    right = rng.random((3000, 25)) < expit(rng.normal(size=(3000, 1)) - truth)
    mistakes_before = np.cumsum(~right, axis=1) - ~right
    return table(right, mistakes_before < 6), truth


@pytest.mark.parametrize(
    ("make", "irt"),
    [
        (lambda rng: adaptive(rng, 6000, 60, 20, 1), None),
        (lambda rng: adaptive(rng, 6000, 60, 3, 8), None),
        (lambda rng: multi_stage(rng, 2, 2), None),
        (lambda rng: multi_stage(rng, 3, 3), None),
        (lambda rng: multi_stage(rng, 2, 2, astray=0.2), None),
        (lambda rng: multi_stage(rng, 3, 2, weighted=True), "2pl"),
        (stopped_by_mistakes, None),
    ],
)
def test_routed_designs_are_one_population_and_not_biased(make, irt):
    log, truth = make(np.random.default_rng(3))
    result = calibrate(log, irt=irt)
    assert len(result.groups) == 1 and not result.warnings and not result.flagged("check key").any()
    assert recovery([result], [truth])[0] == pytest.approx(1, abs=0.05)


def test_a_thinly_used_adaptive_bank_keeps_its_spread_and_says_that_its_unit_is_assumed():
    log, truth = adaptive(np.random.default_rng(0), 300, 600, 20, 1)
    result = calibrate(log)
    slope, coverage = recovery([result], [truth])
    assert 0.7 < slope < 1.3 and coverage > 0.9
    assert "adaptive" in result.warnings[0] and "ability_sd" in result.warnings[0]
