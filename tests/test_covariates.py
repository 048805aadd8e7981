"""A bank's own columns and labels."""

import logging
import random

import pandas as pd
import pytest
from tiny import QUICK, question_rows, values, vocabulary_rows
from transformers import pipeline

from modeling_qde import InputError, load_model, predict, train
from modeling_qde.cli import main
from modeling_qde.files import read_items
from modeling_qde.model.intervals import from_logit, to_logit
from modeling_qde.training.labels import as_learned


def rated(rows, label="difficulty", seed=0):
    """A rating and a level move the label, and the text knows of neither."""
    rng = random.Random(seed)
    for row in rows:
        row |= {"rating": rng.randint(1, 5), "Bloom": rng.choice(["recall", "apply"]), "shelf": rng.random()}
        row[label] += 0.7 * row["rating"] + (row["Bloom"] == "apply")
    return rows


def error(results, rows, label="difficulty"):
    return pd.Series(values(results)).sub([row[label] for row in rows]).pow(2).mean() ** 0.5


NEW = rated(question_rows(100, seed=1), seed=1)


@pytest.fixture(scope="module")
def folder(encoders, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rated")
    pd.DataFrame(rated(question_rows(200))).rename(columns={"group": "Tier"}).to_parquet(
        folder / "bank.parquet"
    )
    options = f"--encoder {encoders()} --covariates rating,Bloom --column group=Tier"
    assert main(f"train --train {folder}/bank.parquet --output {folder}/model {options}".split()) == 0
    return folder / "model"


def test_covariates_are_learned_and_read_by_the_pipeline(folder):
    results = pipeline("text-regression", model=str(folder), trust_remote_code=True)(NEW)
    assert error(results, NEW) < 0.5  # without them, 1.15 at best
    run = load_model(folder).config.run
    assert 1 < run.rmse_alone["text"] < 1.4 and 0.75 < run.rmse_alone["covariates"] < 1.1
    assert run.results["held_out"]["all"]["rmse"] < 0.5


def test_a_model_remembers_its_files_headers(folder):
    frame = predict(pd.DataFrame(NEW).rename(columns={"group": "Tier"}), folder)
    assert frame["prediction"].tolist() == pytest.approx(values(load_model(folder).predict(NEW)))


def test_a_blank_or_new_value_that_training_never_met_gets_no_interval(folder):
    model = load_model(folder)
    blank, new = model.predict([NEW[0] | {"rating": None}, NEW[0] | {"Bloom": "create"}])
    assert blank["prediction"] == pytest.approx(
        model.predict(NEW[0] | {"rating": 3})[0]["prediction"], abs=0.3
    )
    assert blank["lower"] is None and "whose rating is blank or new" in blank["note"]
    assert new["lower"] is None and "whose Bloom is blank or new" in new["note"]
    with pytest.raises(InputError, match="its rating is 'high'"):
        model.predict(NEW[0] | {"rating": "high"})


def test_blanks_that_are_common_get_wider_intervals_that_cover(encoders, tmp_path):
    def gaps(rows):
        return [row | {"rating": None} if n % 3 == 0 else row for n, row in enumerate(rows)]

    model = train(
        gaps(rated(question_rows(240))), tmp_path / "m", encoder=encoders(), covariates=["rating", "Bloom"]
    )
    frame = predict(gaps(rated(question_rows(600, seed=2), seed=2)), model).dropna(subset="lower")
    covered = (
        frame["difficulty"].between(frame["lower"], frame["upper"]).groupby(frame["rating"].isna()).mean()
    )
    assert len(covered) == 2 and covered.between(0.82, 0.99).all()


def test_a_network_reads_covariates_too(encoders, tmp_path):
    rows, new = (
        rated(vocabulary_rows(n, ["es"], seed), "GLMM_score", seed) for n, seed in ((300, 0), (60, 1))
    )
    model = train(rows, tmp_path / "m", encoder=encoders(), recipe="paper", covariates=["rating"], **QUICK)
    low, high = (sum(values(model.predict([row | {"rating": n} for row in new]))) / 60 for n in (1, 5))
    assert high - low == pytest.approx(2.8, abs=0.9)
    assert {"text", "covariates"} <= set(model.config.run.rmse_alone)


def test_useful_columns_are_named_and_not_taken(encoders, tmp_path, caplog):
    with caplog.at_level(logging.INFO, "modeling_qde"):
        model = train(rated(question_rows(200)), tmp_path / "m", encoder=encoders())
    assert "go with the label: rating, Bloom." in caplog.text and model.config.covariates == []


def test_percentages_come_back_as_percentages_within_their_bounds(encoders, tmp_path):
    def percents(rows):
        return [row | {"percent_correct": round(100 / (1 + 20 ** row.pop("difficulty")))} for row in rows]

    model, rows = (
        train(percents(question_rows(200)), tmp_path / "m", encoder=encoders()),
        percents(question_rows(300, 1)),
    )
    frame = predict(rows, tmp_path / "m").dropna(subset="lower")
    assert set(frame["higher_is"]) == {"easier"} and frame["lower"].min() >= 0 and frame["upper"].max() <= 100
    assert 0.84 < frame["percent_correct"].between(frame["lower"], frame["upper"]).mean() < 0.98
    found = error(model.predict(rows), rows, "percent_correct")
    assert found < 20 and model.config.run.results["held_out"]["all"]["rmse"] == pytest.approx(found, rel=0.3)
    logits = model(**model.processor(rows[:5])).logits[:, 0].tolist()
    assert logits == pytest.approx(values(model.predict(rows[:5])), abs=0.05)


@pytest.mark.parametrize("limit", [0, 1, 100])
def test_a_label_survives_the_trip_through_its_logit(limit):
    labels = [share * (limit or 7) for share in (0, 0.004, 0.5, 0.93, 1)]
    assert [from_logit(to_logit(label, limit), limit) for label in labels] == pytest.approx(labels, abs=1e-9)


def test_a_count_of_answers_gives_a_share_its_binomial_error():
    rows = [
        {"question": f"{n}?", "proportion_correct": p, "responses": n} for n, p in ((100, 0.5), (25, 0.2))
    ]
    errors = [item.label_se for item in as_learned(read_items(rows, labelled=True)).items]
    assert errors == pytest.approx([0.2, 0.5], abs=0.01)


def test_discrimination_is_learned_on_request(encoders, tmp_path):
    rows = [row | {"discrimination": 1 + (row["group"] == "basic")} for row in question_rows(60)]
    results = train(rows, tmp_path / "m", encoder=encoders(), label="discrimination").predict(rows)
    assert error(results, rows, "discrimination") < 0.15 and results[0]["higher_is"] == "more discriminating"
