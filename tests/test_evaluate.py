"""`qde evaluate`, from files to tables, JSON and the page."""

import json
import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from tiny import question_rows, vocabulary_rows

from modeling_qde import InputError, cross_validate, evaluate, load_model, train
from modeling_qde.cli import main
from modeling_qde.evaluation import cross_validation, r2de
from modeling_qde.files import write_table
from modeling_qde.model.records import Run
from modeling_qde.reports.evaluation import evaluation_report
from modeling_qde.training import encoding


@pytest.fixture
def save(tmp_path):
    def write(name, rows):
        write_table(pd.DataFrame(rows), tmp_path / name)
        return str(tmp_path / name)

    return write


def run_json(capsys, *arguments):
    capsys.readouterr()
    assert main(["evaluate", *map(str, arguments), "--json"]) == 0
    result = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    return result, {(row["system"], row["part"]): row for row in result["metrics"] if row["subset"] == "all"}


def shifted(rows, *keep):
    return [{k: r[k] for k in ("item_id", *keep)} | {"prediction": r["GLMM_score"] + 0.5} for r in rows]


def test_a_model_and_its_file_of_predictions_score_alike(vocabulary_model, save, tmp_path, capsys):
    items, output = save("new.csv", vocabulary_rows(40, seed=1)), tmp_path / "out.xlsx"
    main(["predict", items, "--model", str(vocabulary_model), "--output", str(output)])
    result, scores = run_json(capsys, items, "--model", vocabulary_model, "--against", output)
    frame = pd.read_excel(output)
    true = frame["GLMM_score"]
    assert scores["model", "all"]["rmse"] == pytest.approx(math.dist(frame["prediction"], true) / 80**0.5)
    assert scores["model", "all"]["coverage"] == pytest.approx(
        true.between(frame["lower"], frame["upper"]).mean()
    )
    assert scores["rival", "es"]["rmse_gain"] == pytest.approx(0, abs=1e-6)
    mean = load_model(vocabulary_model).config.run.means["overall"]
    assert scores["ZeroR", "all"]["mae"] == pytest.approx((true - mean).abs().mean())
    assert (result["seen_rows"], result["systems"]["rival"]["interval_level"]) == (0, 0.9)


def test_training_items_never_make_the_verdict(question_model):
    old, new = question_rows(120)[:30], question_rows(25, seed=1)
    assert evaluate(old, question_model).verdict.startswith("All 30 rows were in the training data")
    mixed, clean = evaluate(old + new, question_model), evaluate(new, question_model)
    assert mixed.verdict.startswith("30 of 55 rows were in the training data")
    assert f"RMSE {clean.row()['rmse']:.3f} against" in mixed.verdict
    assert (
        evaluate(
            new + old, predictions=[r | {"prediction": 0} for r in old + new], against=question_model
        ).seen.sum()
        == 30
    )


def test_baselines_are_fitted_on_train_without_the_evaluated_items(save, capsys):
    old, new = question_rows(40), [row | {"prediction": 0.0} for row in question_rows(20, seed=1)]
    items = save("new.jsonl", new)
    result, scores = run_json(
        capsys, items, "--predictions", items, "--train", save("old.jsonl", old + new[:5])
    )
    means = pd.DataFrame(old).groupby("group")["difficulty"].mean()
    assert scores["group mean", "all"]["mae"] == pytest.approx(
        np.mean([abs(r["difficulty"] - means[r["group"]]) for r in new])
    )
    assert 0 < scores["R2DE", "all"]["rmse"] < 2
    assert result["seen_rows"] == 5
    with pytest.raises(InputError, match="use folds="):
        evaluate(items, predictions=items, train=items)


def test_labels_that_run_the_other_way_are_refused(vocabulary_model):
    rows = vocabulary_rows(30, seed=1)
    flipped = pd.DataFrame(rows).rename(columns={"GLMM_score": "difficulty"})
    for arguments in (
        {"items": flipped, "model": vocabulary_model},
        {"items": rows, "predictions": [row | {"higher_is": "harder"} for row in shifted(rows, "L1")]},
        {"items": rows, "predictions": shifted(rows, "L1"), "train": flipped},
        {"items": [pd.DataFrame(rows), flipped], "model": vocabulary_model},
    ):
        with pytest.raises(InputError, match="cannot be compared"):
            evaluate(**arguments)
    negated = [row | {"prediction": -row["GLMM_score"]} for row in rows]
    assert "check that they run the same way" in evaluate(rows, predictions=negated).verdict


def test_predictions_join_by_id_and_l1_in_any_order_and_under_other_headers(save):
    rows = vocabulary_rows(12)
    guesses = [row | {"L1": row["L1"].upper()} for row in shifted(vocabulary_rows(13), "L1")[::-1]]
    items = pd.DataFrame(rows).rename(columns={"item_id": "Code"})
    guessed = save("p.csv", pd.DataFrame(guesses).rename(columns={"prediction": "guess"}))
    result = evaluate(items, predictions=guessed, columns={"item_id": "Code", "prediction": "guess"})
    assert result.row()["rmse"] == pytest.approx(0.5)
    assert "not scored: 2." in result.notes[0]
    assert "the evaluated items themselves" in result.systems["ZeroR"].about


def test_files_pair_in_order_and_a_swap_is_caught(save):
    parts = {l1: [row for row in vocabulary_rows(12) if row["L1"] == l1] for l1 in ("es", "de")}
    items = [save(f"{l1}.csv", rows) for l1, rows in parts.items()]
    guesses = [save(f"{l1}/preds.csv", shifted(rows)) for l1, rows in parts.items()]
    assert evaluate(items, predictions=guesses).row()["rmse"] == pytest.approx(0.5)
    with pytest.raises(InputError, match="same order"):
        evaluate(items, predictions=guesses[::-1])
    with pytest.raises(InputError, match="need the column L1 in both files"):
        evaluate(items, predictions=guesses[0])


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda p: p[:2] + p[3:], [], "has no prediction for the id '00002'"),
        (lambda p: [r | {"item_id": int(r["item_id"])} for r in p], [], "the id '0', which no item has"),
        (lambda p: p + p[:1], [], "p.csv, row 7: the id '00000' is also in"),
        (lambda p: [*p, {"item_id": "", "prediction": 1}], [], "row 7, column item_id: it is empty"),
        (lambda p: [p[0] | {"prediction": "nan"}, *p[1:]], [], "row 2, column prediction"),
        (lambda p: [r | {"lower": 2, "upper": 1} for r in p], [], "it is above upper"),
        (lambda p: [r | {"lower": 2} for r in p], [], "no column upper"),
        (lambda p: [r | {"higher_is": "up"} for r in p], [], "must be harder or easier"),
        (list, ["--model", "m"], "not both"),
        (list, ["--folds", "3"], "does not go with --predictions"),
        (list, ["--epochs", "3"], "add --folds"),
        (list, ["--report", "r.csv"], "must end in .html"),
    ],
)
def test_faults_are_named(change, options, message, save, capsys):
    rows = vocabulary_rows(5, l1s=("es",))
    guesses = save("p.csv", change(shifted(rows)))
    assert main(["evaluate", save("items.csv", rows), "--predictions", guesses, *options]) == 1
    assert message in capsys.readouterr().err


def test_questions_need_a_model():
    with pytest.raises(InputError, match="default model is for vocabulary"):
        evaluate(question_rows(3))


def test_folds_keep_an_item_together_and_seeds_are_averaged_not_ensembled(monkeypatch):
    folds = []

    def spy(recipe, fold, memo):
        bank, test = fold.train, fold.items
        assert not {item.item_id for item in bank.items} & {item.item_id for item in test}
        assert len(bank) + len(test) == 60
        folds.append(frozenset(item.item_id for item in test))
        blank = {"lower": None, "upper": None}
        return Run(), [blank | {"prediction": item.label + {4: 1, 5: -3}[recipe.seed]} for item in test]

    monkeypatch.setattr(cross_validation, "_train_and_predict", spy)
    rows = vocabulary_rows(30)
    result = cross_validate(rows, 3, seeds=2, seed=4)
    assert len(set(folds)) == 6
    assert result.row()[["rmse", "rmse_sd", "rows"]].tolist() == pytest.approx([2, 2**0.5, 60])
    others = [row["GLMM_score"] for row in rows if row["item_id"] not in folds[0]]
    first = [row["item_id"] in folds[0] for row in rows]
    assert result.systems["ZeroR"].runs[0, first, 0] == pytest.approx(np.mean(others))


def test_cross_validation_of_a_recipe(encoders, save, capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(r2de, "VOCABULARIES", (100,))
    options = ["--encoder", encoders(), "--set", "kernel_points=16", "--folds", "2", "--seeds", "2"]
    assert main(["evaluate", save("bank.jsonl", question_rows(60)), *options]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    for words in ("standard deviation over 2 seeds", "R2DE (RMSE", "below that of the mean of each group"):
        assert words in shown
    assert [path.name for path in tmp_path.iterdir()] == ["bank.jsonl"]


def test_the_page_opens_with_the_verdict_and_keeps_text_as_text(save, tmp_path):
    rows = [row | {"prediction": row["difficulty"] + 0.1} for row in question_rows(40)]
    rows[0] |= {
        "question": "Is 1 < 2 & $x^$ {{ 7 }} ___?",
        "item_id": "<script>",
        "prediction": 9,
        "key": "A,B",
    }
    rows[1] |= {"group": "<b>$\\bad$"}
    items, report = save("items.jsonl", rows), tmp_path / "report.html"
    assert main(["evaluate", items, "--predictions", items, "--report", str(report)]) == 0
    page = report.read_text()
    assert page.index("A typical estimate is off by") < page.index("<img")
    assert "Is 1 &lt; 2 &amp; $x^$ {{ 7 }} ___?" in page
    assert "<td>easier</td>" in page
    for words in ("cloze (1)", "several (1)", "MAE: darker is worse", "&lt;script&gt;"):
        assert words in page
    for words in ("<script", "<b>", "http:", "https:", str(tmp_path)):
        assert words not in page


def test_a_page_for_a_single_item():
    rows = [row | {"prediction": row["difficulty"]} for row in question_rows(1)]
    assert "on 1 item." in evaluation_report(evaluate(rows, predictions=rows)).html()


def test_the_page_shows_learned_weights(encoders, tmp_path):
    settings = {"recipe": "paper", "epochs": 1, "layer_pooling": "scalar_mix"}
    model = train(vocabulary_rows(20), tmp_path / "model", encoder=encoders(), **settings)
    model.pooler.mix.scores.data[:] = model.pooler.mix.scores.new_tensor([0, math.log(3)])
    model.task_loss.log_variances.data[:] = math.log(4)
    result = evaluate(vocabulary_rows(20, seed=1), model)
    assert result.weights["difficulty_layers"] == pytest.approx({"1": 0.25, "2": 0.75})
    page = evaluation_report(result).html()
    for words in ("Learned weights", "of each layer", ">0.125<", ">0.250<", "Error by part of speech"):
        assert words in page


def test_a_model_brings_its_covariates_and_label_and_the_verdict_says_what_the_text_adds(encoders, tmp_path):
    def rated(count, seed):
        rng = np.random.default_rng(seed)
        return [
            {
                "Stem": row["question"],
                "rating": rating,
                "percent_correct": 80 - 12 * rating + rng.normal(0, 2),
            }
            for row, rating in zip(
                question_rows(count, seed), rng.integers(1, 6, count).tolist(), strict=True
            )
        ]

    options = {
        "encoder": encoders(),
        "kernel_points": 64,
        "covariates": ["rating"],
        "columns": {"question": "Stem"},
    }
    train(rated(80, 0), tmp_path / "model", **options)
    new = rated(30, 1)
    for result in (evaluate(new, tmp_path / "model"), cross_validate(rated(140, 0), 2, **options)):
        assert result.row()["rmse"] < 0.7 * result.inputs["text"]
        assert f"{result.inputs['covariates']:.3f} with the covariates alone" in result.verdict
        assert "percent_correct (higher is easier)" in result.verdict
    assert "What the text adds" in evaluation_report(result).html()
    shares = [row | {"proportion_correct": row["percent_correct"] / 100} for row in new]
    with pytest.raises(InputError, match="cannot be compared"):
        evaluate(shares, tmp_path / "model", label="proportion_correct")


def test_discrimination_is_neither_harder_nor_easier():
    rows = [row | {"discrimination": 1 + n / 30, "prediction": 1} for n, row in enumerate(question_rows(30))]
    page = evaluation_report(evaluate(rows, predictions=rows, label="discrimination")).html()
    assert "on the scale of discrimination." in page and "<td>higher</td>" in page
    assert "harder" not in page and "easier" not in page


def test_a_report_replaces_only_an_earlier_one_and_shows_the_total_among_many_groups(save, tmp_path):
    rows = [row | {"prediction": 0, "group": f"g{n % 150}"} for n, row in enumerate(question_rows(300))]
    items, report = save("items.jsonl", rows), tmp_path / "report.html"
    command = ["evaluate", items, "--predictions", items, "--report", str(report)]
    report.write_text("My notes")
    assert (main(command), report.read_text()) == (1, "My notes")
    assert main([*command, "--overwrite"]) == 0
    assert "all (300)" in report.read_text() and "the 50 largest groups" in report.read_text()


def test_folds_read_each_item_once_with_the_encoder_that_the_language_chose(encoders, monkeypatch):
    read, counts = encoding._read, Counter()

    def counting(model, source, examples, precision):
        counts[source.name] += len(examples)
        return read(model, source, examples, precision)

    monkeypatch.setattr(encoding, "_read", counting)
    monkeypatch.setattr(r2de, "r2de", lambda train, test, seed: np.zeros(len(test)))
    rows = [row | {"question": f"the {row['question']}"} for row in question_rows(30)]
    cross_validate(rows, 3, encoder=encoders("distilbert"), english_encoder=encoders(), kernel_points=16)
    assert set(counts.values()) == {30}
