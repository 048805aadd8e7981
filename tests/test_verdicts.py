"""Verdicts claim no gain that is not there: on noise, on clones, or on the rows that a model chose."""

import logging
import random
from dataclasses import replace

import numpy as np
import pytest
from tiny import question_rows

from modeling_qde import InputError, cross_validate, evaluate, train
from modeling_qde.evaluation import r2de
from modeling_qde.files import read_items
from modeling_qde.metrics.means import fit_means, group_means
from modeling_qde.training.results import held_out_scores, verdict
from modeling_qde.training.validation import held_apart

CLAIM = "below that of"


@pytest.fixture(autouse=True)
def no_forest(monkeypatch):
    monkeypatch.setattr(r2de, "r2de", lambda train, test, seed: np.zeros(len(test)))


def clones(templates, each, seed=0):
    """A template sets its clones' difficulty, and nothing in its text says how."""
    rng, rows = random.Random(seed), []
    for _ in range(templates):
        words = " ".join("".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=5)) for _ in range(6))
        level = rng.gauss(0, 1)
        for number in rng.sample(range(1000), each):
            row = {"item_id": f"{seed}-{len(rows)}", "question": f"{words} {number}?", "prediction": level}
            rows.append(row | {"difficulty": level + rng.gauss(0, 0.2)})
    return rows


def grouped(rng, groups, effect, blank):
    effects, chosen = rng.normal(0, effect, groups), rng.integers(groups, size=len(blank))
    labels = effects[chosen] + rng.normal(size=len(blank))
    return [
        replace(i, group=f"g{g}", label=x) for i, g, x in zip(blank, chosen, labels.tolist(), strict=True)
    ]


@pytest.mark.parametrize("groups", [2, 10, 40, 100])
def test_a_constant_on_noise_is_called_better_in_at_most_one_run_of_twenty(groups):
    rng, blank = np.random.default_rng(groups), read_items(question_rows(150)).items
    claims = 0
    for _ in range(20):
        items = grouped(rng, groups, 0, blank)
        splits = [
            (items[:start] + items[start + 30 :], items[start : start + 30]) for start in range(0, 150, 30)
        ]
        constant = np.full(150, np.mean([item.label for item in items]))
        claims += held_out_scores(splits, constant)["all"]["beats_baseline"]
    assert claims <= 1


def test_shrinking_the_group_means_is_no_gain_from_the_text():
    blank, found, pull = read_items(question_rows(500)).items, [], 1 / 0.7**2
    for seed in range(10):
        items = grouped(np.random.default_rng(seed), 100, 0.7, blank)
        old, new = items[:200], items[200:]
        mean = np.mean([item.label for item in old])
        labels = [[item.label for item in old if item.group == other.group] for other in new]
        ideal = [
            (sum(known) + pull * mean) / (len(known) + pull) for known in labels
        ]  # it knows the variances
        gaps = [np.std(group_means(fit_means(old), new, kind) - ideal) for kind in ("shrunk", "within")]
        assert gaps[0] < 0.5 * gaps[1]
        found.append(held_out_scores([(old, new)], ideal)["all"])
    assert sum(scores["beats_baseline"] for scores in found) <= 1
    assert "the mean of each group (shrunk)" in {scores["baseline"] for scores in found}


def test_training_and_evaluation_give_one_verdict():
    rows = [row | {"prediction": 0.8 * row["difficulty"]} for row in question_rows(90)]
    items = read_items(rows, labelled=True).items
    scores = held_out_scores([(items[:50], items[50:])], [row["prediction"] for row in rows[50:]])["all"]
    figures = (
        f"{scores['baseline']}: RMSE {scores['rmse']:.3f} against {scores['baseline_rmse']:.3f} on 40 items"
    )
    assert f"{CLAIM} {figures}" in evaluate(rows[50:], predictions=rows[50:], train=rows[:50]).verdict


def test_a_model_of_clones_claims_nothing_and_its_intervals_hold_on_new_templates(encoders, tmp_path):
    model = train(clones(60, 4), tmp_path / "model", encoder=encoders(), kernel_points=240)
    assert "240 held-out items in 60 families" in verdict(model.config)
    assert CLAIM not in verdict(model.config)
    result = evaluate(clones(200, 1, seed=1), model)
    assert result.row()["coverage"] >= 0.85
    assert "included clones" in " ".join(result.notes)


def test_the_figure_for_more_clones_is_given_on_request_and_labelled(encoders):
    options = {"encoder": encoders(), "kernel_points": 128}
    apart, within = (cross_validate(clones(30, 6), 3, within_families=w, **options) for w in (False, True))
    assert CLAIM not in apart.verdict
    assert within.verdict.startswith("For more clones of the same families only")
    assert within.row()["rmse"] < 0.8 * apart.row()["rmse"]


def test_many_clones_of_few_templates_are_too_few_to_judge():
    rows = clones(10, 20)
    text = evaluate(rows, predictions=rows).verdict
    assert "200 items in 10 families" in text and "within_families=True" in text and CLAIM not in text
    assert CLAIM in evaluate(rows, predictions=rows, within_families=True).verdict


def test_kin_of_training_items_are_scored_apart():
    rows = clones(30, 2)
    old, kin, new = rows[::2], rows[1::2], [row | {"prediction": 0} for row in clones(25, 1, seed=1)]
    mixed = evaluate(kin + new, predictions=kin + new, train=old)
    assert mixed.verdict.startswith("30 of 55 rows are of a training item's family; this verdict is on the")
    assert CLAIM not in mixed.verdict
    errors = [abs(row["prediction"] - row["difficulty"]) for row in kin]
    assert mixed.row(subset="clones")["mae"] == pytest.approx(np.mean(errors))
    assert "For more clones of the same families only" in evaluate(kin, predictions=kin, train=old).verdict


def test_validation_items_that_are_kin_are_left_out_and_the_same_item_is_refused(caplog):
    rows, new = clones(30, 2), clones(5, 1, seed=1)

    def validated(validation, training=rows[::2]):
        return held_apart(read_items(training, labelled=True), read_items(validation, labelled=True))

    with caplog.at_level(logging.WARNING):
        assert [item.question for item in validated([rows[1], *new]).items] == [
            row["question"] for row in new
        ]
    assert "1 of 6 rows" in caplog.text
    with pytest.raises(InputError, match="same family"):
        validated(rows[1::2])
    bank = question_rows(10)
    with pytest.raises(InputError, match="row 1: this item is also in"):
        validated([bank[3] | {"choices": bank[3]["choices"][::-1]}], bank)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (0.01, 0), (100, 500)])
def test_extreme_labels_are_the_outer_tenths_of_any_scale(scale, shift):
    levels = [1] * 5 + [2] * 20 + [3] * 25 + [4] * 25 + [5] * 17 + [6] * 8
    rows = [
        row | {"difficulty": level * scale + shift, "prediction": 3.5 * scale + shift}
        for row, level in zip(question_rows(100), levels, strict=True)
    ]
    found = evaluate(rows, predictions=rows).row(subset="extreme")
    assert found[["rows", "mae"]].tolist() == pytest.approx([13, 2.5 * scale])


def test_rows_without_an_estimate_or_an_interval_are_counted_for_every_system():
    rows = [
        row | {"prediction": row["difficulty"] + 0.1, "lower": -9, "upper": 9, "note": ""}
        for row in question_rows(40)
    ]
    for row in rows[:12]:
        row |= {"lower": None, "upper": None, "note": "It is unlike the training items."}
    for row in rows[:5]:
        row |= {"prediction": None}
    result = evaluate(rows, predictions=rows)
    assert result.verdict.startswith("5 of 40 rows got no estimate")
    assert "in the rows that have one; 7 of 35 have none" in result.verdict
    assert (result.row("ZeroR")["rows"], result.to_dict()["rows_without_estimate"]) == (35, 5)
    assert result.row()["rmse"] == pytest.approx(0.1)
    with pytest.raises(InputError, match="nothing to score"):
        evaluate(rows[:5], predictions=rows[:5])


def test_the_models_result_is_logged_before_r2de_is_fitted(caplog, monkeypatch):
    def fitted(train, test, seed):
        assert CLAIM in caplog.text
        return np.zeros(len(test))

    monkeypatch.setattr(r2de, "r2de", fitted)
    rows = [row | {"prediction": row["difficulty"]} for row in question_rows(60)]
    with caplog.at_level(logging.INFO, "modeling_qde"):
        assert "R2DE (RMSE" in evaluate(rows[:30], predictions=rows[:30], train=rows[30:]).verdict
