"""Packing and assembling, on a tiny model. `make predict` runs the packaged one."""

import pytest
from safetensors.torch import load_file
from tiny import values, vocabulary_rows

from modeling_qde import load_model
from modeling_qde.model.processing_qde import text_key
from modeling_qde.pretrained.packaged import assembly
from modeling_qde.pretrained.packaged.word_table import read_word_vectors


def test_a_packed_model_assembles_to_the_same_predictions(lexical_model, encoders, tmp_path, monkeypatch):
    monkeypatch.setattr(assembly, "cached_assets_path", lambda *_: tmp_path)
    model, rows = load_model(lexical_model), vocabulary_rows(10, seed=1)
    model.config.record["settings"]["encoder"] = encoders()
    assembly.pack(model, tmp_path / "packed")
    assert not [name for name in load_file(tmp_path / "packed/weights.safetensors") if "embeddings" in name]
    folder = assembly.default_model_path(tmp_path / "packed")
    assert values(load_model(folder).predict(rows)) == pytest.approx(values(model.predict(rows)), abs=2e-3)
    monkeypatch.delattr(assembly, "unpack")
    code = {path.name: path.read_text() for path in folder.glob("*.py")}
    (folder / "inference.py").write_text("# an earlier release's")
    (folder / "acceleration.py").unlink()
    assert assembly.default_model_path(tmp_path / "packed") == folder
    assert {path.name: path.read_text() for path in folder.glob("*.py")} == code


def test_the_packaged_weights_stay_under_25_mb():
    assert 0 < sum(path.stat().st_size for path in assembly.PACKED.glob("*.safetensors")) <= 25_000_000


def test_word_vectors_put_like_words_together():
    table = read_word_vectors()
    places = [table["keys"].tolist().index(text_key(word)) for word in ("cat", "dog", "nevertheless")]
    cat, dog, other = table["vectors"][places].float()
    assert (cat - dog).norm() < 0.8 * (cat - other).norm()
    assert table["keys"].diff().min() > 0
