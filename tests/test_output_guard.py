"""No output takes the place of a file that is the user's."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from modeling_qde.files import (
    FOLDER,
    TableOutput,
    TextOutput,
    atomic_file,
    atomic_folder,
    check_distinct,
    check_output,
    write_table,
)
from modeling_qde.model.errors import InputError

RESULT = TableOutput(("item_id", "difficulty", "se"), only=("infit",))
ROW = {"item_id": ["a"], "difficulty": [1.0], "se": [0.1]}
CONFIG = '{"model_type": "qde-question"}'


def contents(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_text(errors="replace") for path in files}


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl"])
def test_only_the_same_kind_of_table_is_replaced_unasked(tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    write_table(pd.DataFrame(ROW | {"infit": [1]}), path)
    check_output(path, RESULT)
    for users in (ROW | {"question": ["Why?"]}, {"item_id": ["a"], "difficulty": [1]}):
        write_table(pd.DataFrame(users), path)
        with pytest.raises(InputError, match=r"already exists.*overwrite=True"):
            check_output(path, RESULT)
        check_output(path, RESULT, overwrite=True)


def test_a_result_to_which_the_user_added_a_sheet_is_theirs(tmp_path):
    write_table(pd.DataFrame(ROW), path := tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(path)
    book.create_sheet("Notes").append(["Ask about item a"])
    book.save(path)
    with pytest.raises(InputError, match="already exists"):
        check_output(path, RESULT)


def test_a_page_is_known_by_its_mark(tmp_path):
    fill(tmp_path, {"ours.html": "<h1>Calibration</h1>", "theirs.html": "<h1>Home</h1>"})
    check_output(tmp_path / "ours.html", TextOutput((".html",), "Calibration"))
    for name, mark in (("theirs.html", "Calibration"), ("ours.html", "")):
        with pytest.raises(InputError, match="already exists"):
            check_output(tmp_path / name, TextOutput((".html",), mark))


def test_outputs_are_checked_early(tmp_path):
    write_table(pd.DataFrame(ROW), source := tmp_path / "in.csv")
    (tmp_path / "link.csv").symlink_to(source)
    for path, message in [
        ("link.csv", "also an input"),
        ("a.xml", "must end in"),
        ("in.csv/a.csv", "cannot be"),
    ]:
        with pytest.raises(InputError, match=message):
            check_output(tmp_path / path, RESULT, inputs=[source, None, "owner/name", "x" * 5000])
    check_output(source, RESULT, inputs=[source], overwrite=True)
    with pytest.raises(InputError, match="the same file"):
        check_distinct(source, None, tmp_path / "link.csv")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    fill(tmp_path, {"out.txt": "old"})
    with pytest.raises(KeyboardInterrupt), atomic_file(tmp_path / "out.txt") as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"out.txt": "old"}


def test_a_model_is_replaced_only_on_request_and_only_by_a_whole_one(tmp_path, monkeypatch):
    model, first = tmp_path / "new" / "model", {"config.json": CONFIG, "model.safetensors": "1"}
    with atomic_folder(model) as folder:
        fill(folder, first)
    with pytest.raises(InputError, match="overwrite=True"), atomic_folder(model):
        pytest.fail("the work must not start")
    with pytest.raises(RuntimeError), atomic_folder(model, overwrite=True):
        raise RuntimeError
    move = Path.replace
    monkeypatch.setattr(Path, "replace", lambda a, b: 1 / 0 if a.match("new/config.json") else move(a, b))
    with pytest.raises(ZeroDivisionError), atomic_folder(model, overwrite=True) as folder:
        fill(folder, {"config.json": "2", "model.safetensors": "2", "tokenizer.json": "2"})
    assert contents(model) == first and list(model.parent.iterdir()) == [model]


@pytest.mark.parametrize("saved", ["question", "vocabulary", "adapter"])
def test_the_users_files_in_a_folder_of_the_first_release_stay(tmp_path, saved):
    model = shutil.copytree(Path(__file__).parent / "saved" / "format-1" / saved, tmp_path / "model")
    fill(model, {"pipeline_qde.py": "from .rows import x", "rows.py": "from .loss import y", "loss.py": ""})
    users = dict.fromkeys(("bank.csv", "README.md", "vocab.txt", "plot.py", "notes/config.json"), "mine")
    fill(model, users | {"items.py": "mine too"})
    check_output(model, FOLDER, inputs=[model / "bank.csv"], overwrite=True)
    with atomic_folder(model, overwrite=True) as folder:
        fill(folder, {"config.json": CONFIG, "items.py": "new"})
    assert contents(model) == users | {"config.json": CONFIG, "items.py": "new", "items-1.py": "mine too"}


def test_a_dataset_loses_only_the_tables_that_its_card_names(tmp_path):
    card = "---\nconfigs:\n- path: es/train.parquet\nqde:\n  corpus: kvl\n---"
    fill(tmp_path / "data", {"README.md": card, "es/train.parquet": "old", "raw/train.parquet": "mine"})
    with atomic_folder(tmp_path / "data", overwrite=True) as folder:
        fill(folder, {"README.md": "new"})
    assert contents(tmp_path / "data") == {"README.md": "new", "raw/train.parquet": "mine"}


def test_an_input_model_is_never_replaced(tmp_path):
    fill(tmp_path, {"config.json": CONFIG})
    with pytest.raises(InputError, match="is an input"):
        check_output(tmp_path, FOLDER, inputs=[str(tmp_path)], overwrite=True)


@pytest.mark.parametrize("name", ["thesis.docx", "README.md", "config.json", "adapter_config.json"])
def test_another_folder_is_never_replaced(tmp_path, name):
    fill(tmp_path, {name: '{"model_type": "bert", "peft_type": "LORA"}\nconfigs:'})
    with pytest.raises(InputError, match="never replaced"), atomic_folder(tmp_path, overwrite=True):
        pytest.fail("the work must not start")


def test_scratch_folders_go_once_their_run_is_dead(tmp_path):
    code = "import os, sys, modeling_qde.files as f\nwith f.atomic_folder(sys.argv[1]): os._exit(0)"
    subprocess.run([sys.executable, "-c", code, tmp_path / "killed"], check=True)
    assert list(tmp_path.glob(".qde-*"))
    fill(tmp_path, {".qde-abcd_123/new/weights": "of 0.3.0", ".qde-notes/a": "mine"})
    for name in (".qde-abcd_123", ".qde-notes"):
        os.utime(tmp_path / name, (0, 0))
    with atomic_file(tmp_path / "slow") as slow:
        slow.write_text("1")
        with atomic_file(tmp_path / "quick") as quick:
            quick.write_text("2")
    assert contents(tmp_path) == {"slow": "1", "quick": "2", ".qde-notes/a": "mine"}


def test_scratch_folders_have_ordinary_permissions(tmp_path):
    (tmp_path / "plain").mkdir()
    with atomic_file(tmp_path / "out") as temporary:
        temporary.touch()
        assert temporary.parent.stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.parametrize(
    "error", [OSError(errno.ENOSPC, "full"), Exception("I/O error: No space left on device (os error 28)")]
)
def test_a_full_disk_is_explained(tmp_path, error):
    with (
        pytest.raises(InputError, match=r"model cannot be written, as the disk is full"),
        atomic_folder(tmp_path / "model"),
    ):
        raise error
    assert not list(tmp_path.iterdir())
