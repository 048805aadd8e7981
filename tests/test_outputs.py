import random

import openpyxl
import pandas as pd
import pytest

from modeling_qde.files import (
    atomic_file,
    atomic_folder,
    check_output,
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


def test_a_cell_too_long_for_excel_is_not_cut(tmp_path):
    with pytest.raises(InputError, match="row 2, column text: 40,000 characters"):
        write_table(pd.DataFrame({"text": ["x" * 40_000]}), tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


def test_an_existing_column_is_replaced_only_on_request():
    table = read_table({"Prediction": 1, "id": "a"})
    with pytest.raises(InputError, match="already has the column Prediction"):
        with_columns(table, {"prediction": [2]})
    assert with_columns(table, {"prediction": [2]}, True).to_dict("list") == {"id": ["a"], "prediction": [2]}


def test_outputs_are_checked_early(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("x")
    (tmp_path / "link.csv").symlink_to(source)
    for path, message in [
        ("link.csv", "also an input"),
        ("a.doc", "must end in"),
        ("in.csv/a.csv", "cannot be"),
    ]:
        with pytest.raises(InputError, match=message):
            check_output(tmp_path / path, inputs=[source, None])
    check_output(source, inputs=[source], overwrite=True)
    check_output(source)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_file(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.txt", "old")]


def test_a_model_is_replaced_only_on_request_and_only_by_a_whole_one(tmp_path):
    model = tmp_path / "new" / "model"
    with atomic_folder(model) as folder:
        (folder / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(InputError, match="overwrite=True"), atomic_folder(model):
        pytest.fail("the work must not start")
    with pytest.raises(RuntimeError), atomic_folder(model, overwrite=True):
        raise RuntimeError
    assert (model / "config.json").exists()
    with atomic_folder(model, overwrite=True) as folder:
        (folder / "second").touch()
    assert sorted(path.name for path in model.parent.rglob("*")) == ["model", "second"]


@pytest.mark.parametrize("name", ["thesis.docx", "README.md", "config.json"])
def test_another_folder_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match="never replaced"), atomic_folder(tmp_path, overwrite=True):
        pytest.fail("the work must not start")
    assert (tmp_path / name).exists()
