import json
import shutil
import subprocess
from pathlib import Path

import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from stand_in import TOKEN, Repo
from tiny import values, vocabulary_rows
from transformers import pipeline

from modeling_qde import InputError, adapt, load_model, push, train
from modeling_qde.cli import main
from modeling_qde.hub import verification

pytest_plugins = ["stand_in"]
pytestmark = pytest.mark.usefixtures("hub")
FRENCH = vocabulary_rows(60, ["fr"], 3)


@pytest.fixture(scope="module")
def adapter(lexical_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapters") / "fr"
    adapt(FRENCH, folder, lexical_model, epochs=1)
    return folder


def assert_nothing_private(files, tmp_path_factory, rows):
    secrets = [str(tmp_path_factory.getbasetemp()), TOKEN, *(row["L1_context"] for row in rows)]
    assert [(name, s) for name, data in files.items() for s in secrets if s.encode() in data] == []


def test_only_the_model_goes_privately_in_one_commit(
    hub, vocabulary_model, tmp_path, tmp_path_factory, capsys
):
    source = shutil.copytree(vocabulary_model, tmp_path / "model")
    (source / "checkpoint-9").mkdir()
    for stray in ("items.csv", "optimizer.pt", "notes.py", ".env", "checkpoint-9/model.safetensors"):
        (source / stray).write_text(TOKEN)
    assert main(["push", str(source), "me/words"]) == 0
    repo = hub.repos["me/words"]
    assert (repo.private, repo.commits) == (True, 1)
    assert set(repo.files) == {".gitattributes", "README.md", *(p.name for p in vocabulary_model.iterdir())}
    assert_nothing_private(repo.files, tmp_path_factory, vocabulary_rows(200))
    assert f"Pushed the model privately to {hub.url}/me/words" in capsys.readouterr().out


def test_a_dry_run_needs_no_token_and_can_keep_the_default_models_export(
    hub, unchecked, vocabulary_model, tmp_path, monkeypatch
):
    monkeypatch.delenv("HF_TOKEN")
    monkeypatch.setattr(
        "modeling_qde.pretrained.packaged.assembly.default_model_path", lambda *_: vocabulary_model
    )
    assert main(["push", "default", "me/words", "--dry-run", "--output", str(tmp_path / "export")]) == 0
    assert hub.repos == {}
    rows = vocabulary_rows(3)
    assert load_model(tmp_path / "export").predict(rows) == load_model(vocabulary_model).predict(rows)
    assert 'model="me/words"' in (tmp_path / "export/README.md").read_text()


@pytest.mark.parametrize("fault", ["does not load", "does not give the model's predictions"])
def test_an_export_that_fails_its_check_goes_nowhere(hub, vocabulary_model, tmp_path, monkeypatch, fault):
    def run(code, libraries, stdin, environment):
        folder, items = json.loads(stdin)
        results = load_model(folder).predict(items)
        results[-1]["prediction"] += 0.01
        return subprocess.CompletedProcess([], int("load" in fault), json.dumps(results), "ImportError")

    monkeypatch.setattr(verification, "run_isolated", run)
    with pytest.raises(InputError, match=fault):
        push(vocabulary_model, "me/words", output=tmp_path / "export")
    assert hub.repos == {} and not (tmp_path / "export").exists()


def test_visibility_is_never_a_surprise(hub, unchecked, question_model):
    hub.repos.update({"me/open": Repo(private=False), "me/closed": Repo(private=True)})
    with pytest.raises(InputError, match="exists and is public"):
        push(question_model, "me/open")
    with pytest.raises(InputError, match="whole history"):
        push(question_model, "me/closed", public=True)
    assert [repo.commits for repo in hub.repos.values()] == [0, 0]
    push(question_model, "me/new", public=True)
    assert not hub.repos["me/new"].private


def test_only_the_same_model_is_replaced_unasked(hub, unchecked, vocabulary_model, question_model):
    push(vocabulary_model, "me/model")
    files = hub.repos["me/model"].files
    files["notes.txt"] = b"added on the Hub"
    push(vocabulary_model, "me/model")
    before = dict(files)
    assert "notes.txt" in before
    with pytest.raises(InputError, match="replace=True"):
        push(question_model, "me/model")
    assert files == before
    published = push(question_model, "me/model", replace=True)
    assert set(files) == {".gitattributes", *published.files}
    assert load_model("me/model").config.task == "question"


def test_failures_are_explained_and_running_again_is_safe(hub, unchecked, question_model, monkeypatch):
    with pytest.raises(InputError, match="no permission for them/model"):
        push(question_model, "them/model")
    hub.drops_commits = True
    with pytest.raises(InputError, match="connection to the Hub failed"):
        push(question_model, "me/model")
    hub.drops_commits = False
    push(question_model, "me/model")
    assert hub.repos["me/model"].commits == 1
    monkeypatch.setenv("HF_TOKEN", "hf_expired")
    with pytest.raises(InputError, match="did not accept your token"):
        push(question_model, "me/model")
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(InputError, match="no Hub token"):
        push(question_model, "me/model")


def test_an_adapter_loads_by_id_on_its_published_base(
    hub, adapter, lexical_model, tmp_path_factory, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr("modeling_qde.hub.export.verify", lambda *args: None)
        push(lexical_model, "me/base")
    push(adapter, "me/french", base="me/base")
    files = hub.repos["me/french"].files
    assert len(files) == 5 and b"base_model: me/base" in files["README.md"]
    assert_nothing_private(files | hub.repos["me/base"].files, tmp_path_factory, FRENCH)
    expected = pytest.approx(values(load_model(adapter).predict(FRENCH[:4])), abs=1e-3)
    assert values(load_model("me/french").predict(FRENCH[:4])) == expected
    assert values(pipeline("text-regression", "me/french", trust_remote_code=True)(FRENCH[:4])) == expected


def test_an_adapter_needs_its_own_base_or_a_merge(hub, unchecked, adapter, lexical_model, vocabulary_model):
    push(lexical_model, "me/base")
    push(vocabulary_model, "me/other")
    push(adapter, "me/merged", merge=True)
    assert load_model("me/merged").predict(FRENCH[:2]) == load_model(adapter).predict(FRENCH[:2])
    for options, message in (
        ({}, "base='OWNER/NAME', or add merge=True"),
        ({"base": "me/other"}, "not the model"),
        ({"base": "me/merged"}, "not the model"),
        ({"base": "me/missing"}, "not on the Hub"),
        ({"base": "me/base", "public": True}, "is private"),
    ):
        with pytest.raises(InputError, match=message):
            push(adapter, "me/french", **options)
    with pytest.raises(InputError, match="repository of its own"):
        push(adapter, "me/base", base="me/base", replace=True)
    assert "me/french" not in hub.repos


def test_a_readers_own_tokenizer_travels(hub, unchecked, encoders, tmp_path, tmp_path_factory):
    rows, settings = vocabulary_rows(25), {"kernel_points": 0, "rival_words": 0, "epochs": 1}
    model = train(rows, tmp_path / "model", encoder=encoders(), readers=[encoders("distilbert")], **settings)
    assert "reader_0/tokenizer.json" in push(tmp_path / "model", "me/words").files
    assert_nothing_private(hub.repos["me/words"].files, tmp_path_factory, rows)
    # Loaded weights lie at other addresses, where a matrix product may round its last bit otherwise.
    expected = pytest.approx(values(model.predict(rows)), abs=1e-6)
    assert values(load_model("me/words").predict(rows)) == expected


def test_an_adapter_outlives_its_local_base(hub, unchecked, adapter, lexical_model, tmp_path):
    path = shutil.copytree(adapter, tmp_path / "adapter") / "adapter_config.json"
    path.write_text(path.read_text().replace(str(lexical_model), str(tmp_path / "gone")))
    push(lexical_model, "me/base")
    for _ in range(2):
        push(path.parent, "me/french", base="me/base")
    assert load_model("me/french").predict(FRENCH[:2]) == load_model(adapter).predict(FRENCH[:2])


def test_bad_input_is_named(question_model, tmp_path):
    for path, repo_id, options, message in (
        (question_model, "model", {}, "OWNER/NAME"),
        (tmp_path, "me/model", {}, "is not a folder from"),
        (question_model, "me/model", {"merge": True}, "are for an adapter"),
        (question_model, "me/model", {"licence": "My terms"}, "Hub licence id"),
        (question_model, "me/model", {"output": question_model, "overwrite": True}, "never replaced"),
    ):
        with pytest.raises(InputError, match=message):
            push(path, repo_id, **options)


def test_a_model_that_gives_away_its_bank_is_never_public(hub, unchecked, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "saved/format-1", tmp_path / "old"))
    load_model("question").save_pretrained("saved-again")
    push("vocabulary", "me/base")
    hub.repos["me/base"].private = False
    hub.repos["me/open"] = Repo(private=False)
    for path, options, leak in (
        ("question", {}, "answer keys"),
        ("question", {"dry_run": True}, "answer keys"),
        ("saved-again", {"output": "export"}, "answer keys"),
        ("vocabulary", {}, "target words"),
        ("adapter", {"merge": True}, "target words"),
        ("adapter", {"base": "me/base"}, "target words"),
    ):
        with pytest.raises(InputError, match=f"reveals the {leak}.*train it again"):
            push(path, "me/open", public=True, **options)
    assert hub.repos["me/open"].commits == 0 and not Path("export").exists()
    push("question", "me/closed")
    assert b"These weights reveal the answer keys" in hub.repos["me/closed"].files["README.md"]
    assert "Keep its repository private" in caplog.text
    assert push("question-paper", "me/open", public=True).url


@pytest.mark.parametrize("from_qde", [True, False])
def test_an_adapter_that_was_trained_elsewhere_claims_nothing(
    hub, unchecked, adapter, lexical_model, tmp_path, from_qde
):
    base, folder = load_model(lexical_model), tmp_path / "adapter"
    if from_qde:
        model = PeftModel.from_pretrained(base, shutil.copytree(adapter, folder), is_trainable=True)
    else:
        model = get_peft_model(base, LoraConfig(target_modules=["query"]))
    model.train()(**base.processor(FRENCH[:4] if from_qde else vocabulary_rows(2))).loss.backward()
    torch.optim.SGD(model.parameters(), lr=1).step()
    model.save_pretrained(folder)
    push(folder, "me/merged", merge=True)
    card = hub.repos["me/merged"].files["README.md"].decode()
    assert "Nothing was measured" in card and "gives no intervals" in card and "RMSE" not in card
