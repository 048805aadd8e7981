import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest
from huggingface_hub import constants

from dataset_scripts import kvl, load, naep
from dataset_scripts.fetch import Upstream
from modeling_qde.cli import main
from modeling_qde.model.errors import InputError

HEADER = "item_id,L1,en_target_word,en_target_pos,en_target_clue,L1_source_word,L1_context,GLMM_score\n"


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A small KVL in `mirror/kvl`, with an empty cache and no data folder set."""
    monkeypatch.delenv("QDE_DATA_DIR", raising=False)
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "cache"))
    for file in kvl.UPSTREAM.checksums:
        path = tmp_path / "mirror/kvl" / file
        path.parent.mkdir(parents=True)
        rows = [f"0{n},{path.parent.name},{word},noun,,x,y,{n}.5\n" for n, word in enumerate(["null", "nan"])]
        path.write_text(HEADER + "".join(rows))
    return tmp_path / "mirror"


@pytest.fixture
def server(mirror, monkeypatch):
    """Serve the mirror on loopback, in place of the publisher."""
    folder = mirror / "kvl"
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    checksums = {
        file: hashlib.sha256((folder / file).read_bytes()).hexdigest() for file in kvl.UPSTREAM.checksums
    }
    monkeypatch.setattr(kvl, "UPSTREAM", Upstream("kvl", f"http://127.0.0.1:{server.server_port}", checksums))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    stop(server)


def stop(server):
    server.shutdown()
    server.server_close()


def test_kvl_is_downloaded_once_and_typed(server):
    first = load("kvl:zh")
    stop(server)
    assert first.num_rows == {"train": 2, "validation": 2, "test": 2}
    rows = load("kvl:cn")["test"].to_dict()
    assert rows["en_target_word"] == ["null", "nan"]
    assert (rows["item_id"], rows["L1"], rows["GLMM_score"]) == (["00", "01"], ["cn", "cn"], [0.5, 1.5])


def test_a_damaged_cache_is_fetched_again(server, tmp_path):
    load("kvl:es")
    for path in (tmp_path / "cache").rglob("*.csv"):
        path.write_text(HEADER)
    assert load("kvl:es")["train"].num_rows == 2


def test_a_changed_download_is_not_kept(server, mirror, tmp_path):
    (mirror / "kvl/data/train/es/kvl_shared_task_es_train.csv").write_text(HEADER)
    with pytest.raises(InputError, match="wrong checksum"):
        load("kvl:es")
    assert not list((tmp_path / "cache").rglob("*.csv"))


@pytest.mark.parametrize("cause", ["refused", "HF_HUB_OFFLINE"])
def test_without_a_network_the_message_says_what_to_put_where(server, monkeypatch, cause):
    stop(server)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", cause == "HF_HUB_OFFLINE")
    with pytest.raises(InputError, match=cause) as caught:
        load("kvl:de")
    file = "data/dev/de/kvl_shared_task_de_dev.csv"
    assert all(part in str(caught.value) for part in (f"{kvl.UPSTREAM.url}/{file}", f"DIR/kvl/{file}"))


def test_a_local_folder_may_lack_a_whole_split(server, mirror, monkeypatch):
    (mirror / "kvl/data/test/de/kvl_shared_task_de_test.csv").unlink()
    monkeypatch.setenv("QDE_DATA_DIR", str(mirror))
    assert list(load("kvl:de")) == list(load("kvl:de", mirror / "kvl")) == ["train", "validation"]
    with pytest.raises(InputError, match="test split for only some L1s"):
        load("kvl")
    with pytest.raises(InputError, match="files are missing"):
        load("kvl:es", mirror / "elsewhere")


@pytest.mark.parametrize(("name", "choices"), [("kvm", "kvl, naep"), ("kvl:fr", "all, es, de, cn")])
def test_an_unknown_name_lists_the_choices(name, choices):
    with pytest.raises(InputError, match=choices):
        load(name)


def assert_split_by_item(data):
    ids = [set(split["item_id"]) for split in data.values()]
    total = len(set().union(*ids))
    assert sum(map(len, ids)) == total
    assert [len(part) / total for part in ids] == pytest.approx([0.72, 0.08, 0.2], abs=0.03)


def test_naep_takes_the_latest_difficulty_for_each_grade(tmp_path):
    uses = [{"item_id": f"H{n}", "grade": grade} for n in range(26) for grade in (4, 8)]
    files = {
        "history-items": [
            {"item_id": f"H{n}", "stem": f"Why {n}?", "options": ["x", "y"], "correct_option_index": 1}
            for n in range(26)
        ],
        "history-response-distributions": uses,
        "parameters": [
            {**use, "year": year, "scale": None, "b": year - 2010 + use["grade"]}
            for use in uses[2:]
            for year in (2010, 2006)
        ],
    }
    for name, rows in files.items():
        (tmp_path / f"naep-{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    data = load("naep:history", tmp_path)
    assert_split_by_item(data)
    rows = [row for split in data.values() for row in split]
    assert len(rows) == 50
    expected = {("history, grade 4", 4, "B"), ("history, grade 8", 8, "B")}
    assert {(row["group"], row["difficulty"], row["key"]) for row in rows} == expected


def test_assistments(tmp_path, monkeypatch, capsys):
    rng = np.random.default_rng(0)
    truth = dict(enumerate(np.linspace(-2, 2, 24)))
    bodies = {n: f"<p>Is {n} &lt; <b>x</b>?</p>" for n in range(20)} | {
        20: "Sorry, that is incorrect. Let's go to the next question!",
        21: "Submit your answer from the textbook.",
        22: "Solve it.",
        23: "<p>Solve it.</p>",
    }
    rows = []
    for user, ability in enumerate(rng.normal(size=150)):
        for n, difficulty in truth.items():
            right = int(rng.logistic() < ability - difficulty)
            problem = 100 if n == 1 and user % 3 == 0 else n  # a rarer problem from template 1
            template, original = (1, 0) if n == 0 else (n, 1)  # problem 0 is a scaffolding step
            rows.append([problem, user, "2013-02-01 10:00:00", 1 - right, template, "algebra", original])
            rows.append([problem, user, "2012-09-28 15:11:27.5", right, template, "algebra", original])
        rows.append([101, user, "2012-10-01 10:00:00", 1, 101, "open_response", 1])
    rows.append([102, 0, "2012-10-01 10:00:00", 0.5, 102, "algebra", 1])
    bodies |= {100: "A variant", 101: "Explain.", 102: "Seldom seen"}
    folder = tmp_path / "assistments"
    folder.mkdir()
    columns = ["problem_id", "user_id", "start_time", "correct", "template_id", "problem_type", "original"]
    pd.DataFrame(rows, columns=columns).assign(actions="a,\nb").to_csv(folder / "log.csv", index=False)
    pd.DataFrame({"problem_id": list(bodies), "body": bodies.values()}).to_csv(
        folder / "texts.csv", index=False
    )

    data = load("assistments", tmp_path)
    found = {row["question"]: row for split in data.values() for row in split}
    assert set(found) == {f"Is {n} < x?" for n in range(20)}
    assert [found[f"Is {n} < x?"]["item_id"] for n in (0, 1)] == ["problem-0", "template-1"]
    errors = [found[f"Is {n} < x?"]["difficulty"] - truth[n] for n in range(20)]
    assert np.sqrt(np.mean(np.square(errors))) < 0.3
    assert data.num_rows == {"train": 14, "validation": 2, "test": 4}
    monkeypatch.setenv("QDE_DATA_DIR", str(tmp_path))
    assert main(["dataset", "assistments", "--output", str(tmp_path / "export")]) == 0
    shown = capsys.readouterr().err
    assert "Left out 150 answers to open-response" in shown and "Left out 2 of 24 items: several" in shown
    with pytest.raises(InputError, match="ask ASSISTments"):
        load("assistments", folder)


@pytest.mark.corpus
def test_the_real_corpora(data_dir):
    words = load("kvl", data_dir)
    assert (words["train"].num_rows, words["validation"].num_rows) == (18_273, 2_031)
    assert "TRUE" in words["train"].to_dict()["en_target_word"]
    questions = load("naep", data_dir)
    assert sum(questions.num_rows.values()) == 476
    assert_split_by_item(questions)
    for upstream in (kvl.UPSTREAM, naep.UPSTREAM):
        for file, path in upstream.locate(list(upstream.checksums), data_dir, partial=True).items():
            assert hashlib.sha256(path.read_bytes()).hexdigest() == upstream.checksums[file]
