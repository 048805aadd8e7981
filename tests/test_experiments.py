from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats
from tiny import QUICK, question_rows, values, vocabulary_rows

from modeling_qde import InputError, cross_validate, experiment, train
from modeling_qde.cli import main
from modeling_qde.experiments import grid, runs
from modeling_qde.experiments.pos_regression import least_squares
from modeling_qde.experiments.tables import Comparison, Outcome
from modeling_qde.files import read_items
from modeling_qde.files.corpora import Corpus
from modeling_qde.training import trainer
from modeling_qde.training.pretrain import pretraining_recipe

SPLITS = {name: vocabulary_rows(30, seed=seed) for seed, name in enumerate(("train", "validation", "test"))}


@pytest.fixture
def write(encoders, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Corpus, "load", lambda self, config: SPLITS)

    def write(**entries):
        usual = {"datasets": ["kvl"], "recipe": "paper", "settings": QUICK | {"encoder": encoders()}}
        Path("grid.yaml").write_text(yaml.safe_dump(usual | entries, sort_keys=False))
        return "grid.yaml"

    return write


def test_a_grid_scores_what_train_would_give_and_repeats_no_run(write, encoders, monkeypatch, capsys):
    name = write(vary={"multi_task": [False, True], "layer_pooling": ["none", "scalar_mix"]})
    tables = experiment(name, "out")
    model = train(
        SPLITS["train"], "m", validation=SPLITS["validation"], recipe="paper", encoder=encoders(), **QUICK
    )
    errors = np.array(values(model.predict(SPLITS["test"]))) - [row["GLMM_score"] for row in SPLITS["test"]]
    results = pd.read_csv("out/results.csv").query("part == 'all'")
    assert results["system"].tolist() == ["qde"] * 4 + ["ZeroR", "group mean"]
    assert results["rmse"].iloc[2] == pytest.approx(np.sqrt(np.mean(errors**2)), abs=1e-5)
    assert results["pos_accuracy"].notna().tolist() == [False, False, True, True, False, False]
    assert results["verdict"][:4].str.contains("on 30 items").all()
    rmses = results["rmse"].to_numpy()
    assert tables["effects"]["change"][0] == pytest.approx(rmses[2:4].mean() - rmses[:2].mean(), abs=1e-6)
    shares = tables["weights"].query("kind == 'difficulty_layers'").groupby("multi_task")["value"].sum()
    assert shares.tolist() == pytest.approx([1, 1])

    monkeypatch.delattr(runs, "fit")
    written = Path("out/results.csv").read_text()
    assert main(["experiment", name, "--output", "out"]) == 0
    assert Path("out/results.csv").read_text() == written
    assert "scalar_mix" in capsys.readouterr().out


def test_a_frozen_recipe_in_folds_scores_as_cross_validation_does(write, encoders):
    rows = pd.DataFrame(question_rows(40))
    rows["percent_correct"] = 100 / (1 + np.exp(rows.pop("difficulty")))
    rows.to_json("bank.jsonl", orient="records", lines=True)
    name = write(datasets=["bank.jsonl"], recipe="default", settings={"encoder": encoders()}, folds=2)
    found = experiment(name, "out")["results"].query("part == 'all' and system == 'qde'")["rmse"].item()
    expected = cross_validate("bank.jsonl", 2, encoder=encoders()).row()["rmse"]
    assert found == pytest.approx(expected, abs=1e-3)


def test_questions_in_folds_with_pretraining_and_r2de(write):
    pd.DataFrame(question_rows(30)).to_json("bank.jsonl", orient="records", lines=True)
    Path("text.txt").write_text("\n".join(row["question"] for row in question_rows(100, seed=1)))
    name = write(
        folds=2, vary={"pretrained": [False, True]}, pretraining={"epochs": 1, "learning_rate": 0.01}
    )
    with pytest.raises(InputError, match="documents="):
        experiment(name, "out", datasets=["bank.jsonl"])
    results = experiment(name, "out", datasets=["bank.jsonl"], documents="text.txt", epochs=1)["results"]
    everything = results.query("part == 'all'")
    assert everything["system"].tolist() == ["qde", "qde", "ZeroR", "group mean", "shrunk mean", "R2DE"]
    assert set(everything["rows"]) == {30} and everything["rmse"].nunique() == 6
    assert set(results["part"]) == {"all", "basic", "advanced", "extreme"}


def test_a_killed_search_resumes_and_each_trial_is_a_real_run(write, encoders, monkeypatch):
    name = write(search={"learning_rate": [1e-6, "1e-2"], "batch_size": [8, 32]})
    started, create = [], trainer.DifficultyTrainer.create_optimizer

    def dying(self, *args, **kwargs):
        started.append((self.recipe.learning_rate, self.recipe.batch_size))
        if len(started) == 2:
            raise KeyboardInterrupt
        return create(self, *args, **kwargs)

    monkeypatch.setattr(trainer.DifficultyTrainer, "create_optimizer", dying)
    assert main(["experiment", name, "--output", "out"]) == 130
    trials = experiment(name, "out")["search"]
    assert len(started) == 5 and len(set(started)) == len(trials) == 4
    best = trials.to_dict("records")[0]
    assert best["learning_rate"] == 0.01
    settings = QUICK | {"encoder": encoders(), "learning_rate": 0.01, "batch_size": best["batch_size"]}
    model = train(SPLITS["train"], "m", validation=SPLITS["validation"], recipe="paper", **settings)
    lowest = min(epoch["rmse"] for epoch in model.config.run.history)
    assert best["held_out_rmse"] == pytest.approx(lowest, abs=1e-4)


def test_a_diverging_trial_does_not_end_a_search(write):
    trials = experiment(write(search={"learning_rate": [1e4, 1e-3]}), "out")["search"]
    assert trials["learning_rate"].tolist() == [1e-3, 1e4]
    assert np.isinf(trials["held_out_rmse"]).tolist() == [False, True]


def test_an_effects_interval_holds_the_noise_between_runs():
    bank, rng = read_items(question_rows(400), labelled=True), np.random.default_rng(0)
    labels, errors = np.array([item.label for item in bank.items]), rng.normal(size=400)

    def interval(*scales):
        runs = (np.ones(4), np.array(scales))
        outcomes = [
            Outcome((labels + np.outer(each, errors))[..., None].repeat(3, 2), None, 0, []) for each in runs
        ]
        data = SimpleNamespace(name="bank", scored=bank)
        (row,) = Comparison(data, [{"x": 0}, {"x": 1}], outcomes, {}).effects({"x": [0, 1]})
        assert row["change"] == pytest.approx(0.05 * np.sqrt(np.mean(errors**2)), abs=1e-5)
        return row["change_low"], row["change_high"]

    assert 0.04 < interval(1.05, 1.05, 1.05, 1.05)[0] < 0.05
    low, high = interval(0.8, 1.3, 0.9, 1.2)
    assert low < 0 < high


def test_least_squares_agrees_with_scipy():
    x, y = np.random.default_rng(0).normal(size=(2, 20))
    found, expected = least_squares(pd.DataFrame({"one": 1.0, "x": x}), y).iloc[1], stats.linregress(x, y)
    assert [found["coefficient"], found["se"], found["p"]] == pytest.approx(
        [expected.slope, expected.stderr, expected.pvalue]
    )
    assert least_squares(pd.DataFrame({"one": 1.0, "x": np.ones(20)}), y).empty


@pytest.mark.parametrize("path", sorted(grid.FOLDER.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_packaged_grid_gives_valid_recipes(path):
    plan = grid.load_grid(path.stem)
    task = "vocabulary" if plan.datasets[0].startswith("kvl") else "question"
    cells = plan.cells + [{name: value} for name, tried in plan.search.items() for value in tried]
    assert all(plan.recipe_for(task, cell).epochs for cell in cells)
    assert pretraining_recipe(plan.pretraining).epochs


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"varies": {}}, "grid.yaml: a grid has no setting varies"),
        ({"vary": {"epochs": 2}}, "vary.* must be a valid list"),
        ({"vary": {"token_pooling": ["cls", "sum"]}}, "token_pooling must be 'cls', "),
        ({"settings": {"task": "question"}}, "task is not a setting"),
        ({"vary": {1: [2]}}, "vary.* must be a valid string"),
        ({"seeds": 0}, "seeds must be greater than 0"),
        ({"seeds": 10**6}, "over the limit"),
        ({"search": {"max_length": [32, 64]}}, "a search has no setting max_length"),
        ({"datasets": []}, "names no datasets"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_is_written(write, entries, message):
    with pytest.raises(InputError, match=message):
        experiment(write(**entries), "out")
    assert not Path("out").exists()


def test_a_folder_of_other_files_is_left_alone(write):
    with pytest.raises(InputError, match="holds no experiment"):
        experiment(write(), ".")
    Path("out/qde-runs").mkdir(parents=True)
    Path("out/weights.csv").write_text("pupil,kg\nA,40\n")
    with pytest.raises(InputError, match=r"weights\.csv already exists"):
        experiment(write(), "out")
