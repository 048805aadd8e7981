"""The real packaged model, assembled in an empty cache. Its encoders come from the Hub."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import fmean

import pandas as pd
import pytest

pytestmark = pytest.mark.corpus
RELEASED = Path(__file__).parent / "saved" / "packaged-v1"
ODD = [  # an English word, an L1, a source word, a context, and how the note starts
    ("to eat", "es", "comer", "Vamos a comer pizza.", ""),
    ("thank you", "es", "gracias", "Muchas gracias por tu ayuda.", "No estimate"),
    ("florbation", "es", "florbación", "La florbación es importante.", "No estimate"),
    ("spoon", "es", "montaña", "Subimos a la montaña en verano.", "No interval"),
    ("window", "cn", "ventana", "Cierra la ventana, por favor.", "No interval"),
    ("window", "es", "Fenster", "Bitte mach das Fenster zu.", "No interval"),
]


@pytest.fixture
def predict(data_dir, tmp_path):
    """`qde predict` in a process that may download, since this one may not."""
    online = os.environ | {"HF_HUB_OFFLINE": "0", "HF_ASSETS_CACHE": str(tmp_path / "assets")}

    def run(items, *options):
        items.to_csv(tmp_path / "items.csv", index=False)
        command = ["predict", tmp_path / "items.csv", "--output", tmp_path / "out.csv", *options]
        subprocess.run([sys.executable, "-m", "modeling_qde", *command], env=online, check=True)
        return pd.read_csv(tmp_path / "out.csv", dtype={"note": object}).fillna({"note": ""})

    yield run
    shutil.rmtree(tmp_path / "assets")


def test_it_is_accurate_on_dev_items_and_doubts_odd_ones(predict, data_dir, tmp_path):
    files = sorted((data_dir / "kvl/data/dev").glob("*/*.csv"))
    full = pd.concat(pd.read_csv(path, keep_default_na=False)[:100] for path in files).assign(form="full")
    alone = full.assign(L1_source_word="", L1_context="", form="word")
    odd = pd.DataFrame(ODD, columns=["en_target_word", "L1", "L1_source_word", "L1_context", "start"])
    found = predict(pd.concat([full, alone, odd.assign(form="odd")]).drop(columns="item_id"))
    parts = dict(list(found.groupby("form")))

    def rmse(estimates, labels):
        return fmean((estimates - labels) ** 2) ** 0.5

    published = pd.concat(
        pd.read_csv(path)[:100] for path in sorted(data_dir.glob("kvl/predictions/open/dev/*/*.csv"))
    )
    baseline = rmse(published["prediction"].to_numpy(), full["GLMM_score"].to_numpy())
    for form, most in (("full", 0.9 * baseline), ("word", 1.2 * baseline)):
        part = parts[form]
        assert rmse(part["prediction"], part["GLMM_score"]) < most
        assert 0.83 < part["GLMM_score"].between(part["lower"], part["upper"]).mean() < 0.96
    assert [note.partition(":")[0] for note in parts["odd"]["note"]] == [row[-1] for row in ODD]
    unshared = (path.stat() for path in (tmp_path / "assets").rglob("*.safetensors"))
    assert sum(stat.st_size for stat in unshared if stat.st_nlink == 1) < 600e6


def test_an_adapter_of_the_first_packaged_weights_gives_its_estimates(predict):
    expected = pd.DataFrame(json.loads((RELEASED / "estimates.json").read_text("utf-8")))
    results = ["prediction", "lower", "upper"]
    found = predict(expected.drop(columns=results), "--model", RELEASED / "adapter", "--precision", "fp32")
    assert found[results].to_numpy() == pytest.approx(expected[results].to_numpy(), abs=1e-3)
