import subprocess
import sys

import pandas as pd
import pytest
from datasets import Dataset
from tiny import question_rows, values, vocabulary_rows
from transformers import pipeline

from modeling_qde import InputError, load_model, predict
from modeling_qde.cli import main
from modeling_qde.files import read_table, write_table
from modeling_qde.model import inference

ROWS = vocabulary_rows(6, seed=1)


@pytest.fixture
def items(tmp_path):
    pd.DataFrame(ROWS).to_csv(tmp_path / "items.csv", index=False)
    return str(tmp_path / "items.csv")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
def test_every_row_id_and_column_is_kept(vocabulary_model, tmp_path, suffix):
    frame = pd.DataFrame(ROWS).drop(columns="GLMM_score").assign(level="B1", item_id="007")
    frame.loc[:2, "en_target_word"] = ["null", "nan", "None"]
    source, output = (str(tmp_path / f"{name}.{suffix}") for name in ("in", "out"))
    write_table(frame, source)
    assert main(["predict", source, "--model", str(vocabulary_model), "--output", output]) == 0
    result = read_table(output)
    assert result.frame.iloc[:, : frame.shape[1]].to_dict("list") == frame.to_dict("list")
    assert result.numbers("prediction") == pytest.approx(values(load_model(vocabulary_model).predict(frame)))
    assert (result.numbers("lower") < result.numbers("upper")).all()
    assert set(result.texts("higher_is")) == {"easier"}


def test_the_table_says_which_way_the_scale_runs(items, vocabulary_model, capsys):
    assert main(["predict", items, "--model", str(vocabulary_model), "--level", "0.8"]) == 0
    shown = capsys.readouterr().out
    assert ROWS[0]["en_target_word"] in shown and "Higher is easier" in shown and "80% interval" in shown


def test_the_pipeline_takes_every_container_and_agrees_with_predict(vocabulary_model, monkeypatch):
    pipe = pipeline("text-regression", model=str(vocabulary_model), trust_remote_code=True)
    expected = predict(ROWS, vocabulary_model)["prediction"].tolist()
    for inputs in (ROWS, Dataset.from_list(ROWS), pd.DataFrame(ROWS), (row for row in ROWS)):
        assert values(pipe(inputs, batch_size=5)) == pytest.approx(expected, abs=1e-5)
    assert pipe([]) == []
    narrow, wide = pipe(ROWS[0], level=0.5), pipe(ROWS[0])
    assert wide["lower"] < narrow["lower"] < wide["prediction"] < narrow["upper"] < wide["upper"]


def test_order_is_kept_across_chunks(vocabulary_model, monkeypatch):
    model = load_model(vocabulary_model)
    expected = values(model.predict(ROWS))
    monkeypatch.setattr(inference, "CHUNK_ITEMS", 5)
    assert values(model.predict(ROWS)) == pytest.approx(expected, abs=1e-5)
    with pytest.raises(InputError, match="item 13"):
        model.predict([*ROWS, {}])


def test_intervals_cover_new_items(lexical_model):
    frame = predict(vocabulary_rows(300, seed=2), lexical_model)
    assert 0.82 < frame["GLMM_score"].between(frame["lower"], frame["upper"]).mean() < 0.97


def test_questions_without_their_group_get_wider_intervals_that_still_cover(question_model):
    rows = question_rows(1500, seed=1)
    known, unknown = (predict(own, question_model) for own in (rows, [row | {"group": None} for row in rows]))
    assert (unknown["upper"] - unknown["lower"]).min() > (known["upper"] - known["lower"]).max()
    assert 0.85 < unknown["difficulty"].between(unknown["lower"], unknown["upper"]).mean() < 0.97


def test_neighbours_come_from_the_items_own_l1_with_their_values(vocabulary_model):
    bank = vocabulary_rows(30)
    frame = predict([bank[7] | {"item_id": "new"}], vocabulary_model, bank=bank, neighbours=40).iloc[0]
    assert (frame["neighbour_1_id"], frame["neighbour_1_value"]) == (
        bank[7]["item_id"],
        bank[7]["GLMM_score"],
    )
    assert frame["neighbour_1_similarity"] == pytest.approx(1, abs=1e-4)
    found = frame.filter(like="_value").dropna()
    assert sorted(found) == sorted(row["GLMM_score"] for row in bank if row["L1"] == "de")


def test_an_unknown_l1_is_named_with_its_row(vocabulary_model, tmp_path, capsys):
    pd.DataFrame([ROWS[0], ROWS[0] | {"L1": "fr"}]).to_csv(tmp_path / "fr.csv", index=False)
    command = [
        "predict",
        str(tmp_path / "fr.csv"),
        "--model",
        str(vocabulary_model),
        "--output",
        str(tmp_path / "o.csv"),
    ]
    assert main(command) == 1
    assert "fr.csv, row 3, column L1: the model was trained on de, es, not 'fr'" in capsys.readouterr().err
    assert not (tmp_path / "o.csv").exists()
    assert main([*command, "--allow-unknown-l1"]) == 0
    assert pd.read_csv(tmp_path / "o.csv")["lower"].isna().tolist() == [False, True]


def test_inputs_and_their_columns_are_not_overwritten_unasked(items, vocabulary_model):
    assert main(["predict", items, "--model", str(vocabulary_model), "--output", items]) == 1
    assert "prediction" not in pd.read_csv(items)
    with pytest.raises(InputError, match="already has the column prediction"):
        predict([ROWS[0] | {"prediction": 1}], vocabulary_model)


def test_the_task_must_be_the_models(vocabulary_model):
    with pytest.raises(InputError, match="holds question items"):
        predict(question_rows(2), vocabulary_model)
    with pytest.raises(InputError, match="default model is for vocabulary"):
        predict(question_rows(2))


def test_a_bad_file_is_reported_before_torch_loads(tmp_path):
    (tmp_path / "bad.csv").write_text("en_target_word,L1_source_word\nhouse,casa\n")
    script = (
        "import sys; from modeling_qde.cli import main\n"
        "print(main(['predict', 'bad.csv']), main(['train', '--train', 'bad.csv', '--output', 'm']))\n"
        "print('torch' in sys.modules)"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert run.stdout.split() == ["1", "1", "False"]
    assert "no column L1" in run.stderr


def test_a_users_own_note_column_is_kept(vocabulary_model):
    frame = predict([ROWS[0] | {"note": "mine", "L1": "fr"}], vocabulary_model, allow_unknown_l1=True)
    for result in (frame, predict(frame, vocabulary_model, allow_unknown_l1=True, overwrite=True)):
        assert result["note"][0] == "mine" and result["prediction_note"][0].startswith("No interval")


def test_the_label_of_a_bank_is_not_asked_of_new_items(question_model):
    bank = pd.DataFrame(question_rows(9)).rename(columns={"difficulty": "b"})
    frame = predict(bank.drop(columns="b"), question_model, bank=bank, columns={"difficulty": "b"})
    assert frame["neighbour_1_value"].tolist() == bank["b"].tolist()


def test_an_output_too_large_for_a_workbook_is_refused_before_the_model_opens(tmp_path, capsys):
    pd.DataFrame([ROWS[0] | {"L1_context": "a " * 20_000}]).to_csv(tmp_path / "long.csv", index=False)
    assert (
        main(f"predict {tmp_path}/long.csv --model {tmp_path}/absent --output {tmp_path}/o.xlsx".split()) == 1
    )
    assert "more than Excel holds" in capsys.readouterr().err


def test_the_command_writes_a_page(items, vocabulary_model, tmp_path):
    assert (
        main(["predict", items, "--model", str(vocabulary_model), "--report", str(tmp_path / "page.html")])
        == 0
    )
    assert ROWS[0]["en_target_word"] in (tmp_path / "page.html").read_text()
