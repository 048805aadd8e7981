import csv
import random

import openpyxl
import pandas as pd
import pytest

from modeling_qde.files import (
    check_fits,
    read_items,
    read_table,
    with_columns,
    write_table,
)
from modeling_qde.model.errors import InputError

FORMATS = ["csv", "tsv", "jsonl", "parquet", "xlsx"]


@pytest.mark.parametrize("first", FORMATS)
@pytest.mark.parametrize("second", FORMATS)
def test_cells_survive_any_two_formats(tmp_path, first, second):
    ids = ["007", "NA", 12345678901234567, "1e5", True]
    questions = ["null", "=1+1", 'He said "a, b";\n\tthen left', "房子 ñ", "#N/A"]
    choices = [["it's", "0.50"], [], None, ["a,b", '"c"'], ["=x"]]
    source = {"item_id": ids, "question": questions, "choices": choices}
    write_table(read_table(source).frame, tmp_path / f"a.{first}")
    table = read_items(tmp_path / f"a.{first}").table
    write_table(with_columns(table, {"prediction": [0.1, -2, 3, 4, 5]}), tmp_path / f"b.{second}")
    bank = read_items(tmp_path / f"b.{second}")
    assert list(bank.table.frame.columns) == [*source, "prediction"]
    assert [item.item_id for item in bank.items] == ["007", "NA", "12345678901234567", "1e5", "TRUE"]
    assert [item.question for item in bank.items] == questions
    assert [list(item.choices) for item in bank.items] == [entry or [] for entry in choices]
    assert list(bank.table.numbers("prediction")) == [0.1, -2, 3, 4, 5]


@pytest.mark.parametrize("extension", FORMATS)
def test_random_text_comes_back_as_typed(tmp_path, extension):
    rng = random.Random(0)
    pieces = [*"a ,;\t\n\"'\\|=é字😀\x0b\u2028", "_x0041_", "NA"]
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 9))) for _ in range(200)]
    write_table(pd.DataFrame({"id": range(200), "text": texts}), tmp_path / f"t.{extension}")
    assert list(read_table(tmp_path / f"t.{extension}", known=["id", "text"]).frame["text"]) == texts


def test_a_formula_stays_text_in_a_workbook(tmp_path):
    write_table(pd.DataFrame({"=head": ["=SUM(A1)"], "n": [1.5]}), tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    cells = [(cell.value, cell.data_type) for row in sheet for cell in row]
    assert cells == [("=head", "s"), ("n", "s"), ("=SUM(A1)", "s"), (1.5, "n")]


@pytest.mark.parametrize(("extension", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_no_cell_of_a_text_file_is_a_formula(tmp_path, extension, delimiter):
    rng = random.Random(0)
    numbers = ["-1.5", "+3", "-0,25", "-1e-5", "-5%"]
    texts = ["=2+2", "-x+3", "@a", "-f'(x)", "'+'"] + [
        "".join(rng.choices("'=-@x\t", k=4)) for _ in range(300)
    ]
    frame = pd.DataFrame({"=id": range(-310, 0), "text": pd.array(numbers + texts, dtype="str")})
    write_table(frame, path := tmp_path / f"t.{extension}")
    header, *rows = csv.reader(path.read_text().splitlines(), delimiter=delimiter)
    assert header == ["'=id", "text"]
    assert [row[1] for row in rows[:10]] == [*numbers, "'=2+2", "'-x+3", "'@a", "''-f'(x)", "'+'"]
    assert rows[0][0] == "-310" and not any(row[1].startswith(tuple("=+-@\t")) for row in rows[5:])
    assert list(read_table(path).frame["text"]) == numbers + texts
    assert list(read_table(path).frame) == ["=id", "text"]


def test_too_much_for_a_workbook_is_known_from_the_input():
    half = pd.DataFrame({"n": range(600_000)})
    with pytest.raises(InputError, match="1,200,001 rows"):
        check_fits("out.xlsx", [pd.concat([half, half])])
    with pytest.raises(InputError, match="16,385 columns"):
        check_fits("out.xlsx", [half[:1]], added=16_384)
    check_fits("out.csv", [half, half], added=16_384)


def test_a_cell_too_long_for_excel_is_not_cut(tmp_path):
    with pytest.raises(InputError, match="row 2, column text: 40,000 characters"):
        write_table(pd.DataFrame({"text": ["x" * 40_000]}), tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


def test_an_existing_column_is_replaced_only_on_request():
    table = read_table({"Prediction": 1, "id": "a"})
    with pytest.raises(InputError, match="already has the column Prediction"):
        with_columns(table, {"prediction": [2]})
    assert with_columns(table, {"prediction": [2]}, True).to_dict("list") == {"id": ["a"], "prediction": [2]}
