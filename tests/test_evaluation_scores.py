"""The metrics, their bootstrap and the baselines, against independent values."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.tree import DecisionTreeRegressor
from tiny import question_rows, vocabulary_rows

from modeling_qde import evaluate
from modeling_qde.evaluation import r2de
from modeling_qde.files import read_items
from modeling_qde.metrics import bootstrap
from modeling_qde.metrics.scores import Scorer
from modeling_qde.metrics.systems import without_intervals
from modeling_qde.metrics.verdict import judge


def guesses(rows, noise, seed=0):
    rng = np.random.default_rng(seed)
    label = "GLMM_score" if "L1" in rows[0] else "difficulty"
    return [row | {"prediction": row[label] + rng.normal(0, noise)} for row in rows]


@pytest.mark.parametrize("seed", range(5))
def test_weighted_metrics_equal_scipy_on_the_rows_drawn(seed):
    rng = np.random.default_rng(seed)
    true = rng.normal(500, 2, 40).round()  # with ties, and far from zero
    predicted = (true + rng.normal(0, 2, 40)).round()
    weights = rng.poisson(1, (3, 40))
    found = bootstrap.error_metrics(weights, predicted - true)
    found |= bootstrap.agreement_metrics(weights.astype(float), predicted, true)
    for line, counts in enumerate(weights):
        x, y = predicted.repeat(counts), true.repeat(counts)
        assert {name: values[line] for name, values in found.items()} == pytest.approx(
            {
                "rmse": np.linalg.norm(x - y) / len(x) ** 0.5,
                "mae": np.abs(x - y).mean(),
                "pearson": stats.pearsonr(x, y).statistic,
                "spearman": stats.spearmanr(x, y).statistic,
                "slope": stats.linregress(x, y).slope,
            }
        )


def test_the_interval_is_as_wide_as_theory_says_and_copies_of_an_item_do_not_narrow_it():
    rows = guesses(vocabulary_rows(400, l1s=("es",)), 1)
    copies = [row | {"L1": l1} for row in rows for l1 in ("es", "de", "cn", "fr")]
    once, four = (evaluate(each, predictions=each).row() for each in (rows, copies))
    assert once["rmse_high"] - once["rmse_low"] == pytest.approx(2 * 1.96 / (2 * 400) ** 0.5, rel=0.15)
    assert (four["rmse_low"], four["rmse_high"]) == pytest.approx((once["rmse_low"], once["rmse_high"]))
    assert (four["rows"], four["items"]) == (1600, 400)


def test_an_equal_model_is_seldom_called_better():
    rng, scorer = np.random.default_rng(0), Scorer(read_items(question_rows(40), labelled=True).items)

    def beats(spread, rows=40):
        errors = {"model": rng.normal(0, spread, 40), "ZeroR": rng.normal(size=40)}
        runs = {name: without_intervals(scorer.labels + error)[None] for name, error in errors.items()}
        return judge(scorer, runs, np.arange(rows)).beats_baseline

    assert sum(beats(1) for _ in range(100)) <= 7
    assert beats(0.4)
    assert not beats(0, rows=19)


def test_slices_intervals_and_means_by_hand():
    table = [  # question, group, key, difficulty, prediction, lower, upper
        ("The ___ is red.", "a", "A", 3, 1, 0, 2),
        ("Why?", "a", "A,B", 1, 1, 0, 2),
        ("How?", "all", "A", -3, -2, -4, 0),
        ("Name x_1.", "all", "A", -1, -1, None, None),
    ]
    names = ("question", "group", "key", "difficulty", "prediction", "lower", "upper")
    rows = [
        dict(zip(names, cells, strict=True)) | {"item_id": str(n), "choices": ["x", "y", "z"]}
        for n, cells in enumerate(table)
    ]
    result = evaluate(rows, predictions=rows)
    assert result.row()[["mae", "coverage", "width"]].tolist() == pytest.approx([3 / 4, 2 / 3, 8 / 3])
    assert result.row(part='"all"')["mae"] == 0.5
    assert result.row("ZeroR")["mae"] == 2
    assert result.row("group mean")[["mae", "mae_gain"]].tolist() == [1, 0.25]
    assert [result.row(part=p, subset="form")["mae"] for p in ("cloze", "question mark", "other")] == [
        2,
        0.5,
        0,
    ]
    assert [result.row(part=p, subset="correct choices")["mae"] for p in ("one", "several")] == [1, 0]
    assert np.isnan(result.row()["rmse_low"])
    assert "20 items or more" in result.verdict
    assert "left out of its coverage: 1." in " ".join(result.remarks())


def test_the_mean_of_l1s_is_not_the_pooled_error():
    rows = [r | {"prediction": r["GLMM_score"] + (1 if r["L1"] == "es" else 3)} for r in vocabulary_rows(30)]
    result = evaluate(rows, predictions=rows)
    assert result.row(part="mean of L1s")["rmse"] == pytest.approx(2)
    assert result.row()["rmse"] == pytest.approx(5**0.5)
    assert "no better than" in result.verdict


def test_pairing_finds_a_gap_that_the_separate_intervals_hide():
    rows = guesses(question_rows(100), 0.5)
    worse = [r | {"prediction": r["difficulty"] + 1.03 * (r["prediction"] - r["difficulty"])} for r in rows]
    result = evaluate(rows, predictions=rows, against=worse)
    assert result.row()["rmse_high"] > result.row("rival")["rmse"]
    assert result.row("rival")["rmse_gain"] == pytest.approx(0.03 * result.row()["rmse"])
    assert "is worse: the model's error is 3% lower" in result.verdict
    assert "is better than the model" in evaluate(rows, predictions=worse, against=rows).verdict
    assert "not measurably different" in evaluate(rows, predictions=rows, against=rows).verdict


def test_r2de_finds_a_signal_that_only_the_key_holds_and_respects_scales():
    rows = question_rows(150)
    for n, row in enumerate(rows):
        row |= {"question": "Which?", "choices": ["hard", "easy", f"w{n}"], "key": "AB"[n % 2]}
        row |= {"scale": f"s{n % 3}", "difficulty": 1 - 2 * (n % 2) + 5 * (n % 3)}
    items = read_items(rows, labelled=True).items
    estimates = r2de.r2de(items[:120], [replace(item, label=None) for item in items[120:]])
    assert estimates == pytest.approx([item.label for item in items[120:]], abs=0.3)


def test_a_tree_read_at_a_depth_equals_one_grown_to_it():
    rng = np.random.default_rng(0)
    x, y = rng.random((300, 1), dtype=np.float32), rng.normal(size=300)
    found = r2de._at_depths(DecisionTreeRegressor().fit(x, y), x)
    for depth, values in zip(r2de.DEPTHS, found, strict=True):
        assert values == pytest.approx(DecisionTreeRegressor(max_depth=depth).fit(x, y).predict(x))


@pytest.mark.corpus
def test_the_official_kvl_predictions_get_their_published_scores(data_dir):
    l1s = ("es", "de", "cn")
    result = evaluate(
        [data_dir / f"kvl/data/dev/{l1}/kvl_shared_task_{l1}_dev.csv" for l1 in l1s],
        predictions=[data_dir / f"kvl/predictions/open/dev/{l1}/baseline_open_xx_preds.csv" for l1 in l1s],
    )
    assert [round(result.row(part=l1)["rmse"], 3) for l1 in l1s] == [1.206, 1.149, 1.021]
    assert [round(result.row(part=l1)["pearson"], 3) for l1 in l1s] == [0.787, 0.800, 0.804]
    assert "The mean of the L1s' RMSEs is 1.125" in result.verdict
