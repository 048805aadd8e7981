"""Item analysis, and the warnings for answers that contradict the model."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from modeling_qde.psychometrics import calibrate


def scores(seed=0, people=300, items=20, slope=1.0, guess=0.0, spread=1.0, shift=0.0, steps=1):
    rng = np.random.default_rng(seed)
    knows = expit(slope * (rng.normal(0, spread, (people, 1)) - np.linspace(-1.5, 1.5, items) - shift))
    return pd.DataFrame(rng.binomial(steps, guess + (1 - guess) * knows)).add_prefix("q")


def choices(right, seed=0):
    """A is right, and the other options are equally tempting."""
    wrong = np.random.default_rng(seed).choice([*"BCD"], right.shape)
    return pd.DataFrame(np.where(right, "A", wrong), columns=right.columns)


@pytest.mark.parametrize("steps", [1, 4])
def test_classical_figures_match_their_textbook_formulas(steps):
    table = scores(steps=steps)
    result, total = calibrate(table / steps), table.sum(axis=1)
    assert result.items["proportion_correct"].tolist() == pytest.approx(table.mean() / steps, abs=1e-4)
    assert result.items["item_rest"].tolist() == pytest.approx(
        [table[q].corr(total - table[q]) for q in table], abs=1e-5
    )
    alpha = 20 / 19 * (1 - table.var().sum() / total.var())
    assert result.scales["alpha"][0] == pytest.approx(alpha, abs=1e-5)
    assert result.scales["reliability"][0] == pytest.approx(alpha, abs=0.02)


def test_partial_credit_has_one_location_between_its_steps():
    result = calibrate(scores(people=2000, items=6, steps=2) / 2)
    truth = np.linspace(-1.5, 1.5, 6)
    # Two tries at one Rasch item have thresholds log 2 to either side of it.
    expected = np.c_[truth, truth - np.log(2), truth + np.log(2)]
    assert result.items[["difficulty", "step_1", "step_2"]].to_numpy() == pytest.approx(expected, abs=0.2)


def test_options_show_their_share_and_their_choosers_ability():
    table = choices(scores())
    options = calibrate(table, key="A" * 20).options.set_index(["item_id", "option"])
    assert options["share"]["q7"].to_dict() == pytest.approx(
        table["q7"].value_counts(normalize=True).to_dict()
    )
    assert options["key"]["q7"].to_dict() == {"A": True, "B": False, "C": False, "D": False}
    assert options["mean_ability"].unstack().idxmax(axis=1).eq("A").all()


def test_a_wrong_key_is_found_in_a_class_of_forty():
    found = named = false_alarms = 0
    for seed in range(40):
        result = calibrate(choices(scores(seed, 40), seed), key="A" * 8 + "B" + "A" * 11)
        found += result.flagged("check key")[8]
        named += result.items["flags"][8].endswith("check key: A is likelier")
        false_alarms += result.flagged("check key").drop(8).sum()
    assert found >= 34 and named >= 30 and false_alarms < 0.03 * 19 * 40


def test_a_doubted_item_gets_its_observed_and_fitted_curve():
    curve = calibrate(scores(people=1000).assign(q3=lambda table: 1 - table["q3"])).curves
    assert set(curve["item_id"]) == {"q3"} and curve["people"].sum() == pytest.approx(1000)
    assert curve["fitted"].is_monotonic_increasing and curve["observed"].iloc[0] > curve["observed"].iloc[-1]


def test_information_is_the_sum_over_items():
    result = calibrate(scores(), irt="2pl")
    slope, difficulty = result.items[["discrimination", "difficulty"]].to_numpy().T
    chance = expit(slope * (result.information[["ability"]].to_numpy() - difficulty))
    assert result.information["information"].tolist() == pytest.approx(
        chance * (1 - chance) @ slope**2, rel=1e-4
    )


@pytest.mark.parametrize(
    ("table", "irt", "warning"),
    [
        (scores(people=1500, guess=0.25), "rasch", "irt='3pl'"),
        (scores(people=3000, guess=0.25, spread=1.5), "2pl", "irt='3pl'"),
        (scores(people=600, slope=np.resize([0.5, 1, 2], 20)), "rasch", "irt='2pl'"),
        (scores(spread=0), "rasch", "nothing in common"),
        (choices(scores()).eq([*"BCDA" * 5]) * 1, "2pl", "nothing in common"),
        (scores(people=100), "2pl", "too small"),
        (scores(guess=0.2), "3pl", "too small"),
    ],
)
def test_the_summary_begins_with_what_contradicts_the_model(table, irt, warning):
    result = calibrate(table, irt=irt)
    assert warning in result.warnings[0] and result.summary().startswith(result.warnings[0])


@pytest.mark.parametrize(
    "settings", [{}, {"people": 30}, {"people": 3000}, {"items": 6, "shift": 2}, {"steps": 4}]
)
def test_sound_answers_get_no_warning(settings):
    for seed in range(5):
        assert not calibrate(scores(seed, **settings) / settings.get("steps", 1)).warnings


@pytest.mark.parametrize(("items", "shift", "absent"), [(20, 0, 800), (20, 0, 40), (8, 1, 600)])
def test_absent_people_scored_as_zeros_shift_nothing(items, shift, absent):
    present = scores(people=1000, items=items, shift=shift)
    table = pd.concat([present, 0 * present[:absent]], ignore_index=True)
    result, expected = calibrate(table), calibrate(present).items["difficulty"].to_numpy()
    assert result.items["difficulty"].to_numpy() == pytest.approx(expected, abs=0.08)
    assert f"{(table.sum(axis=1) == 0).sum()} people scored zero" in result.warnings[0]
    assert "all wrong" not in set(result.abilities["flags"])
    assert (calibrate(table, keep_zeros=True).items["difficulty"] > expected + 0.1).all()


@pytest.mark.parametrize("seed", range(30))
def test_any_small_table_gives_finite_estimates(seed):
    rng = np.random.default_rng(seed)
    people, items, steps = rng.choice([2, 6, 40]), rng.choice([1, 3, 12]), rng.choice([1, 1, 4])
    slope, spread, shift = rng.choice([1, 1, -1, 5], items), rng.choice([0, 1, 6]), rng.choice([0, 4])
    table = scores(seed, people, items, slope, 0, spread, shift, steps) / steps
    table[1:] = table[1:].mask(rng.random((people - 1, items)) < rng.choice([0, 0.5]))
    result = calibrate(table, irt=["rasch", "2pl", "3pl"][seed % 3], min_responses=1)
    assert np.isfinite(result.items[["difficulty", "se"]]).all(axis=None) and (result.items["se"] > 0).all()
    assert np.isfinite(result.abilities[["ability", "se"]]).all(axis=None)
