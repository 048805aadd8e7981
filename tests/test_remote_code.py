"""Saved and pushed models, in fresh processes that cannot import this package."""

import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import datasets
import pytest
from tiny import question_rows, values, vocabulary_rows

from modeling_qde import load_model, push
from modeling_qde.hub.isolation import run_isolated
from modeling_qde.model.configuration_qde import OLDEST_TRANSFORMERS

pytest_plugins = ["stand_in"]
PRELUDE = """
import importlib.util, json, sys
from transformers import AutoModel, pipeline
for name in ("modeling_qde", "datasets", "peft", "pandas", "scipy", "sklearn", "wordfreq", "rapidfuzz"):
    assert importlib.util.find_spec(name) is None, name
given, found = json.load(sys.stdin), {}
def both(name, rows):
    model = AutoModel.from_pretrained(name, trust_remote_code=True)
    return [model.predict(rows), pipeline("text-regression", model=name, trust_remote_code=True)(rows)]
"""
FROM_FOLDERS = """
assert importlib.util.find_spec("accelerate") is None
for name, rows in given.items():
    try:
        found[name] = both(name, rows)
    except ImportError as error:
        found[name] = str(error)
"""
ROUND_TRIP = """
from transformers import Trainer, TrainingArguments
rows, folder = given["rows"], given["folder"]
exec(given["snippet"])
found["snippet"], found["pushed"] = result, both("me/words", rows)
model = AutoModel.from_pretrained("me/words", trust_remote_code=True)
arguments = TrainingArguments(
    folder, max_steps=3, learning_rate=1e-2, remove_unused_columns=False, use_cpu=True, save_strategy="no"
)
Trainer(model, arguments, data_collator=model.processor, train_dataset=rows).train()
found["tuned"] = model.predict(rows)
model.save_pretrained(folder)
model.push_to_hub("me/tuned", private=True)
found["again"] = both("me/tuned", rows)
"""


def run(program, given, libraries=(), **environment):
    code = f"{PRELUDE}{program}print('\\n' + json.dumps(found))"
    process = run_isolated(code, ["torch", "transformers", *libraries], json.dumps(given), environment)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout.splitlines()[-1])


def assert_same(found, expected):
    assert found == [[pytest.approx(row, abs=1e-5) for row in expected]] * 2


def test_saved_models_need_only_torch_and_transformers(
    vocabulary_model, question_model, lexical_model, tmp_path
):
    words = vocabulary_rows(3, seed=1)
    plain = {str(vocabulary_model): words, str(question_model): question_rows(4, seed=1)}
    empty = {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    found = run(FROM_FOLDERS, plain | {str(lexical_model): words}, **empty)
    for folder, rows in plain.items():
        assert_same(found[folder], load_model(folder).predict(rows))
    assert "pip install wordfreq rapidfuzz cefrpy lemminflect" in found[str(lexical_model)]


def test_a_pushed_model_is_tuned_pushed_again_and_loads_offline(hub, unchecked, vocabulary_model, tmp_path):
    push(vocabulary_model, "me/words")
    card = hub.repos["me/words"].files["README.md"].decode()
    rows, folder, model = vocabulary_rows(4, seed=1), str(tmp_path / "tuned"), load_model(vocabulary_model)
    snippet = re.search(r"```python\n(.*?)```", card, re.S)[1]
    found = run(ROUND_TRIP, {"rows": rows, "folder": folder, "snippet": snippet}, ["accelerate"])
    assert found["snippet"] == pytest.approx(model.predict(model.config.example_items())[0], abs=1e-5)
    assert_same(found["pushed"], model.predict(rows))
    assert values(found["tuned"]) != pytest.approx(values(model.predict(rows)), abs=1e-3)
    assert found["tuned"][0]["lower"] is None  # the old intervals belong to the old weights
    assert_same(found["again"], found["tuned"])

    hub.repos.clear()
    offline = run(FROM_FOLDERS, dict.fromkeys(("me/words", "me/tuned", folder), rows), HF_HUB_OFFLINE="1")
    assert_same(offline["me/words"], model.predict(rows))
    assert_same(offline["me/tuned"], found["tuned"])
    assert_same(offline[folder], found["tuned"])


def test_the_example_tunes_a_model_that_loads_without_qde(question_model, tmp_path, monkeypatch, capsys):
    def shifted(count, seed):
        return [row | {"difficulty": row["difficulty"] + 1} for row in question_rows(count, seed)]

    items, folder = tmp_path / "items.jsonl", str(tmp_path / "tuned")
    items.write_text("\n".join(map(json.dumps, shifted(200, 2))))
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr("sys.argv", ["", str(question_model), str(items), folder])
    runpy.run_path(str(Path(__file__).parent.parent / "examples/tune_with_trainer.py"))
    before, after = map(float, re.search(r"RMSE (\S+) before, (\S+) after", capsys.readouterr().out).groups())
    assert after < 0.6 * before
    rows = shifted(4, 3)
    expected = load_model(folder).predict(rows)
    assert any(row["lower"] is not None for row in expected)
    assert_same(run(FROM_FOLDERS, {folder: rows}, HF_HUB_OFFLINE="1")[folder], expected)


OLDEST = Path(sys.prefix, "oldest")
UNDER_THE_OLDEST = """
import json, sys
sys.modules["kernels"] = None  # an optional package, whose newest release that transformers cannot use
import transformers
found = {
    name: transformers.pipeline("text-regression", model=name, trust_remote_code=True)(rows)
    for name, rows in json.load(sys.stdin).items()
}
print("\\n" + json.dumps([transformers.__version__, found]))
"""


@pytest.mark.skipif(not OLDEST.exists(), reason="`make test` installs the oldest transformers")
def test_saved_models_open_in_the_oldest_transformers(
    vocabulary_model, question_model, lexical_model, tmp_path
):
    words = vocabulary_rows(3, seed=1)
    given = {
        str(vocabulary_model): words,
        str(lexical_model): words,
        str(question_model): question_rows(3, 1),
    }
    environment = os.environ | {"PYTHONPATH": str(OLDEST), "HF_HOME": str(tmp_path)}
    command = [sys.executable, "-c", UNDER_THE_OLDEST]
    process = subprocess.run(
        command, input=json.dumps(given), env=environment, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    version, found = json.loads(process.stdout.splitlines()[-1])
    assert version.startswith(f"{OLDEST_TRANSFORMERS}.")
    for folder, rows in given.items():
        assert values(found[folder]) == pytest.approx(values(load_model(folder).predict(rows)), abs=1e-4)
