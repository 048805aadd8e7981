import pandas as pd
import pytest
from datasets import load_dataset
from huggingface_hub import DatasetCard
from stand_in import Repo
from tiny import question_rows, vocabulary_rows

from dataset_scripts.naep import FEATURES
from dataset_scripts.tables import to_datasets
from modeling_qde import InputError, export_dataset, push, train
from modeling_qde.cli import main
from modeling_qde.files import read_items
from modeling_qde.files.corpora import Corpus
from modeling_qde.model.records import Origin
from modeling_qde.training.sources import open_dataset

pytest_plugins = ["stand_in"]


def items(source):
    return read_items(source, labelled=True).items


def test_a_bank_loads_by_l1_with_no_script(tmp_path):
    rows = [row | {"author": "private"} for row in vocabulary_rows(10, ["es", "no", "../x"])]
    rows[0]["en_target_word"] = "null"
    pd.DataFrame(rows).rename(columns={"L1": "Lang"}).to_csv(tmp_path / "bank.csv", index=False)
    options = f"--output {tmp_path}/out --column L1=Lang --license cc-by-4.0"
    assert main(f"dataset {tmp_path}/bank.csv {options}".split()) == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["README.md", "all", "es", "no"]
    for config, expected in (("es", rows[::3]), ("no", rows[1::3]), (None, rows)):
        data = load_dataset(str(tmp_path / "out"), config, cache_dir=tmp_path / "cache")["train"]
        assert items(data) == items(expected) and "author" not in data.column_names
    card = DatasetCard.load(tmp_path / "out/README.md")
    assert card.data.license == "cc-by-4.0" and "higher is easier" in card.text


def test_awkward_questions_come_back_the_same(tmp_path):
    rows = [
        {"question": "What does &lt;b&gt; do?", "choices": ["B", "A"], "key": "(A)", "item_id": 7},
        {"question": "<p>Even?</p>", "choices": [1, 2, 4.0], "key": ["B", "C"]},
        {"question": "Half?", "choices": '["0.5", "NA"]', "key": 0.5, "group": 8},
        {"question": "Capital of France?", "key": "Paris", "scale": "2"},
    ]
    rows = [row | {"difficulty": f"{number},5"} for number, row in enumerate(rows)]
    export_dataset(rows, tmp_path / "out", validation=question_rows(3))
    splits, name = open_dataset(tmp_path / "out")
    trained, validation = splits.values()
    assert (items(trained), items(validation), name) == (items(rows), items(question_rows(3)), Origin())
    assert DatasetCard.load(tmp_path / "out/README.md").data.license is None


def test_a_bank_keeps_its_keys_covariates_and_labels_precision(tmp_path):
    rows = [
        {
            "Stem": f"Which is {word}?",
            "choices": ["B", "A", "C"],
            "key_from_0": n,
            "Bloom": word,
            "pct": 40 + n,
            "se": 2,
        }
        for n, word in enumerate(["apply", "recall"])
    ]
    export_dataset(rows, tmp_path / "out", columns={"percent_correct": "pct"}, covariates=["Bloom"])
    bank = read_items(open_dataset(tmp_path / "out")[0]["train"], labelled=True, covariates=["Bloom"])
    assert [(i.correct, i.covariates[0][1], i.label, i.label_se) for i in bank.items] == [
        ((0,), "apply", 40, 2),
        ((1,), "recall", 41, 2),
    ]
    assert (bank.label_name, bank.higher_is) == ("percent_correct", "easier")
    export_dataset(question_rows(3), tmp_path / "reversed", higher_is="easier")
    with pytest.raises(InputError, match="no label column"):
        items(open_dataset(tmp_path / "reversed")[0]["train"])


def test_training_on_a_folder_records_no_path(encoders, tmp_path):
    export_dataset(question_rows(30), tmp_path / "bank")
    train(None, tmp_path / "model", dataset=f"{tmp_path}/bank:all", encoder=encoders(), kernel_points=8)
    assert str(tmp_path) not in (tmp_path / "model/config.json").read_text()


def test_a_windows_drive_is_no_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export_dataset(vocabulary_rows(4), r"C:\data\bank")  # here, one folder with an odd name
    assert [len(open_dataset(rf"C:\data\bank{config}")[0]["train"]) for config in ("", ":es")] == [8, 4]
    with pytest.raises(InputError, match=r"^D:\\bank is neither a folder"):
        open_dataset(r"D:\bank")


def test_a_pushed_bank_opens_by_id(hub, tmp_path):
    rows = vocabulary_rows(10)
    export_dataset(rows, tmp_path / "bank")
    (tmp_path / "bank/all/answers.parquet").write_text("not named by the card")
    for _ in range(2):
        published = push(tmp_path / "bank", "me/bank")
    assert list(published.files) == ["README.md", *(f"{c}/train.parquet" for c in ("all", "de", "es"))]
    repo = hub.repos["datasets/me/bank"]
    assert repo.private and b'load_dataset("me/bank", "all")' in repo.files["README.md"]
    splits, name = open_dataset("me/bank:de")
    assert (items(splits["train"]), list(splits), name) == (
        items(rows[1::2]),
        ["train"],
        Origin("me/bank", "de"),
    )
    export_dataset(rows[:4], tmp_path / "bank", overwrite=True)
    with pytest.raises(InputError, match="replace=True"):
        push(tmp_path / "bank", "me/bank")
    with pytest.raises(InputError, match="neither a folder nor a Hub dataset"):
        open_dataset("me/missing")


def test_restricted_data_is_never_public(hub, tmp_path, monkeypatch):
    splits = to_datasets({"train": question_rows(5), "validation": question_rows(2, 1)}, FEATURES)
    monkeypatch.setattr(Corpus, "load", lambda self, config: splits)
    export_dataset("naep:history", tmp_path / "copy")
    assert open_dataset(tmp_path / "copy")[1] == Origin("naep", "history", True)
    hub.repos["datasets/me/open"] = Repo(private=False)
    with pytest.raises(InputError, match="do not allow republishing"):
        push(tmp_path / "copy", "me/open", public=True)
    with pytest.raises(InputError, match="exists and is public"):
        push(tmp_path / "copy", "me/open")
    push(tmp_path / "copy", "me/closed")
    assert [(repo.private, repo.commits) for repo in hub.repos.values()] == [(False, 0), (True, 1)]


def test_bad_input_is_named(tmp_path):
    export_dataset(question_rows(5), tmp_path / "out")
    with pytest.raises(InputError, match="never replaced"):
        export_dataset(tmp_path / "out/all/train.parquet", tmp_path / "out", overwrite=True)
    with pytest.raises(InputError, match="for your own items"):
        export_dataset("naep", tmp_path / "new", licence="mit")
    with pytest.raises(InputError, match="is also in"):
        export_dataset(question_rows(5), tmp_path / "new", validation=question_rows(2))
    (tmp_path / "out/all/train.parquet").write_text("damaged")
    for name, message in (
        ("kvk", "choose from assistments, kvl"),
        (tmp_path / "out/none/..", "neither a folder"),
        (f"{tmp_path}/out:es", "'es' not found"),
        (tmp_path / "out", "cannot be read"),
        (tmp_path / "out/all/train.parquet", "is a file"),
    ):
        with pytest.raises(InputError, match=message):
            open_dataset(name)


@pytest.mark.corpus
def test_kvl_loads_by_l1(data_dir, tmp_path):
    export_dataset("kvl", tmp_path / "kvl")
    data = load_dataset(str(tmp_path / "kvl"), "es", cache_dir=tmp_path / "cache")
    assert (len(data["train"]), len(data["validation"]), set(data["train"]["L1"])) == (6091, 677, {"es"})
    assert DatasetCard.load(tmp_path / "kvl/README.md").data.license == "cc-by-nc-4.0"
    assert open_dataset(tmp_path / "kvl")[1] == Origin("kvl", "all", True)
