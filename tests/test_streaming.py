"""A file that is read and written in parts gives what it gives whole."""

import json
import random

import pandas as pd
import pyarrow.parquet
import pytest
from tiny import values, vocabulary_rows

from modeling_qde import InputError, load_model
from modeling_qde.cli import main
from modeling_qde.files import read_table, reading, text, write_parts, write_table

FORMATS = ["csv", "tsv", "jsonl", "parquet", "xlsx"]


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(reading, "PART", reading.Request(characters=100, rows=3))


def parts(path):
    return list(reading.read_in_parts(path, known=["id", "text"])())


@pytest.mark.parametrize("suffix", FORMATS[:4])
@pytest.mark.parametrize("seed", range(3))
def test_cells_and_row_numbers_survive_the_cuts(tmp_path, suffix, seed):
    rng = random.Random(seed)
    texts = ["x" + "".join(rng.choices('ab,"\n\té房', k=rng.randint(0, 150))) for _ in range(40)]
    path = tmp_path / f"t.{suffix}"
    write_table(pd.DataFrame({"id": list(map(str, range(40))), "text": texts}), path)
    found, whole = parts(path), read_table(path)
    assert len(found) > 5
    assert [cell for part in found for cell in part.frame["text"]] == texts
    assert [part.where(i) for part in found for i in range(len(part))] == [whole.where(i) for i in range(40)]


def test_columns_that_start_late_are_in_every_part(tmp_path):
    (tmp_path / "t.csv").write_text("Title\nid,text,,\n" + "1,a,,\n" * 60 + "2,b,,note\n")
    rows = [{"id": 1, "text": "a"}] * 9 + [{"text": "b", "self": 1}]
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert {tuple(part.frame) for part in parts(tmp_path / "t.csv")} == {("id", "text", "column_4")}
    assert {tuple(part.frame) for part in parts(tmp_path / "t.jsonl")} == {("id", "text", "self")}


def test_a_cell_is_written_alike_in_every_part(tmp_path):
    days = pd.to_datetime(["2024-01-01 00:00"] * 59 + ["2024-01-01 12:30"])
    pd.DataFrame({"id": [True] * 58 + [None, True], "text": days}).to_parquet(tmp_path / "t.parquet")
    write_parts((part.frame for part in parts(tmp_path / "t.parquet")), tmp_path / "t.csv")
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert len(set(lines[1:59])) == 1 and lines[60].startswith("True,2024-01-01")


def test_an_open_quote_is_named_by_its_line(tmp_path):
    (tmp_path / "t.csv").write_text("id,text\n" + '1,"a\nb"\n' * 50 + '2,"open\n' + "3,c\n" * 50)
    with pytest.raises(InputError, match="line 102: a cell opens"):
        parts(tmp_path / "t.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(text, "_SAMPLE_BYTES", 256)
    late = "El niño comió una manzana en el jardín después de la lección de música."
    (tmp_path / "t.csv").write_text("id,text\n" + "1,plain\n" * 500 + f"2,{late}\n" * 20, encoding=encoding)
    assert read_table(tmp_path / "t.csv").frame["text"].iloc[-1] == late


def test_a_parquet_column_gets_one_type_for_all_parts(tmp_path):
    first = pd.DataFrame({"late": [None], "number": [1], "mixed": [7], "choices": [[]]}, dtype=object)
    second = pd.DataFrame({"late": ["a"], "number": [2.5], "mixed": ["x"], "choices": [["p"]]}, dtype=object)
    first["facts"], second["facts"], first["bare"], second["bare"] = [{}], [{"k": 1}], [{}], [{}]
    write_parts([first, second], tmp_path / "t.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "t.parquet").to_pydict() == {
        "late": [None, "a"],
        "number": [1.0, 2.5],
        "mixed": ["7", "x"],
        "choices": [[], ["p"]],
        "facts": [{"k": None}, {"k": 1}],
        "bare": ["{}", "{}"],
    }
    assert [path.name for path in tmp_path.iterdir()] == ["t.parquet"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_predictions_keep_their_order(vocabulary_model, tmp_path, suffix):
    rows, output = vocabulary_rows(10, seed=1), tmp_path / f"out.{suffix}"
    write_table(pd.DataFrame(rows), tmp_path / "in.csv")
    assert (
        main(["predict", f"{tmp_path}/in.csv", "--model", str(vocabulary_model), "--output", str(output)])
        == 0
    )
    result = read_table(output)
    assert result.texts("L1_context").tolist() == [row["L1_context"] for row in rows]
    expected = values(load_model(vocabulary_model).predict(rows))
    assert result.numbers("prediction") == pytest.approx(expected, abs=1e-5)


def test_a_bad_last_row_is_reported_before_the_model_is_opened(tmp_path, capsys):
    rows = vocabulary_rows(10)
    write_table(pd.DataFrame([*rows, rows[0] | {"en_target_word": ""}]), tmp_path / "in.csv")
    assert main(["predict", f"{tmp_path}/in.csv", "--model", "absent", "--output", f"{tmp_path}/o.csv"]) == 1
    assert "in.csv, row 22, column en_target_word: it is empty" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]
