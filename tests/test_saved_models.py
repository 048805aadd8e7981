"""Models and an adapter as the first release of each format saved them. Never regenerate these files.

Each folder holds what was saved, less the copy of the code; `expected.json` has items, and what that release
predicted for them. A new format gets a folder of its own.
"""

import json
import shutil
from pathlib import Path

import pytest
from safetensors.torch import load_file
from transformers import pipeline

from modeling_qde import load_model
from modeling_qde.model.configuration_qde import FORMAT_VERSION

SAVED = Path(__file__).parent / "saved"
CASES = [
    pytest.param(file.parent, name, case, id=f"{file.parent.name}-{name}")
    for file in sorted(SAVED.glob("*/expected.json"))
    for name, case in json.loads(file.read_bytes()).items()
]


def assert_same(results, case):
    kept = [{name: result[name] for name in case["results"][0]} for result in results]
    assert kept == [pytest.approx(expected, abs=2e-4) for expected in case["results"]]


def test_the_current_format_has_fixtures():
    assert (SAVED / f"format-{FORMAT_VERSION}" / "expected.json").exists()


@pytest.mark.parametrize(("folder", "name", "case"), CASES)
def test_it_opens_whole_and_saves_again(folder, name, case, tmp_path, monkeypatch):
    monkeypatch.chdir(
        shutil.copytree(folder, tmp_path / "copy")
    )  # the adapter names its base by a relative path
    model = load_model(name)
    assert_same(model.predict(case["items"]), case)
    if name == "adapter":
        assert_same(load_model("vocabulary", adapters=[name]).predict(case["items"]), case)
    else:
        assert load_file(f"{name}/model.safetensors").keys() == model.state_dict().keys()
    model.save_pretrained("again")
    assert_same(pipeline("text-regression", model="again", trust_remote_code=True)(case["items"]), case)
