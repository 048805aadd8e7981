"""Packing, verifying and assembling, on a tiny model. test_packaged.py runs the real one."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file, save_file
from tiny import values, vocabulary_rows
from transformers import AutoModel

from modeling_qde import InputError, adapt, load_model
from modeling_qde.model.input_sources import text_key
from modeling_qde.pretrained.packaged import NEWEST, RELEASED, TABLE, assembly, bases, table_words
from modeling_qde.pretrained.packaged.word_table import read_word_table

ROWS = vocabulary_rows(5, seed=1)


@pytest.fixture
def packed(lexical_model, encoders, tmp_path, monkeypatch):
    """The tiny model as the package's default, with an empty cache."""
    model, folder = load_model(lexical_model), tmp_path / "packed"
    model.config.record["settings"]["encoder"] = str(shutil.copytree(encoders(), tmp_path / "encoder"))
    folder.mkdir()
    shutil.copy(TABLE, folder)
    assembly.pack(model, folder)
    (tmp_path / "cache").mkdir()
    monkeypatch.setattr(assembly, "cached_assets_path", lambda *_: tmp_path / "cache")
    monkeypatch.setattr(assembly, "PACKED", folder)
    monkeypatch.setattr(assembly, "RELEASED", [folder])
    return folder


def test_it_assembles_once_to_the_same_predictions_without_a_copy(packed, lexical_model, monkeypatch):
    assert not [name for name in load_file(packed / "weights.safetensors") if "embeddings" in name]
    folder, expected = assembly.default_model_path(), values(load_model(lexical_model).predict(ROWS))
    assert (folder / assembly.SHARDS[0]).samefile(packed.parent / "encoder/model.safetensors")
    shutil.rmtree(packed.parent / "encoder")
    AutoModel.from_pretrained(folder, trust_remote_code=True).save_pretrained(packed.parent / "saved")
    for place in (None, packed.parent / "saved"):
        assert values(load_model(place).predict(ROWS)) == pytest.approx(expected, abs=2e-3)
    code = {path.name: path.read_text() for path in folder.glob("*.py")}
    (folder / "inference.py").write_text("# an earlier release's")
    (folder / "acceleration.py").unlink()
    os.utime(folder / assembly.SHARDS[1])  # as a copy of the cache would
    assert assembly.default_model_path() == folder
    assert {path.name: path.read_text() for path in folder.glob("*.py")} == code


def test_a_damaged_folder_is_built_again(packed):
    folder = assembly.default_model_path()
    weights, tokenizer = folder / assembly.SHARDS[1], folder / "tokenizer.json"
    whole = weights.read_bytes()
    for damage in (
        lambda: weights.write_bytes(whole[:100]),
        lambda: weights.write_bytes(whole[:-4] + b"junk"),
        tokenizer.unlink,
    ):
        os.utime(folder / "contents.json", (0, 0))  # the clock may not have moved on since the build
        damage()
        assert assembly.default_model_path() == folder
        assert (weights.read_bytes(), tokenizer.exists()) == (whole, True)


def test_a_killed_first_use_leaves_nothing_behind(packed):
    folder = packed.parent / "cache" / bases.digest(packed / "config.json")[:16]
    script = (
        "import os, pathlib, sys; from modeling_qde.files import atomic_folder\n"
        "with atomic_folder(sys.argv[1]) as new: (new / 'part').write_text('x'); os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", script, folder], check=False)
    assert list(folder.parent.rglob("part"))
    assert assembly.default_model_path() == folder
    assert not list(folder.parent.glob(".*"))


def test_an_encoder_that_has_changed_is_refused(packed):
    path = packed.parent / "encoder/model.safetensors"
    save_file({name: 1.01 * tensor for name, tensor in load_file(path).items()}, path)
    with pytest.raises(InputError, match=r"model\.safetensors of .* is not the file that"):
        load_model()


def test_a_tuned_encoder_is_not_packed(packed):
    model = load_model()
    model.encoder.embeddings.LayerNorm.bias.data += 1
    with pytest.raises(InputError, match="frozen encoders"):
        assembly.pack(model, packed)


def test_an_adapter_finds_its_weights_after_an_upgrade_with_an_empty_cache(packed, monkeypatch):
    french, folder = vocabulary_rows(30, ["fr"]), packed.parent / "adapter"
    expected, base = values(adapt(french, folder).predict(french)), assembly.default_model_path()
    newer = shutil.copytree(packed, packed.parent / "newer")
    config = json.loads((newer / "config.json").read_text())
    (newer / "config.json").write_text(json.dumps(config | {"seen_salt": "newer"}))
    monkeypatch.setattr(assembly, "PACKED", newer)
    monkeypatch.setattr(assembly, "RELEASED", [packed, newer])
    shutil.rmtree(base)
    for model in (load_model(folder), load_model(adapters=[folder])):
        assert values(model.predict(french)) == pytest.approx(expected, abs=1e-4)
    assert assembly.default_model_path(folder) == base != assembly.default_model_path()


def test_released_weights_never_change_and_their_encoders_are_pinned():
    assert {path.name: bases.digest(path)[:12] for path in RELEASED[0].iterdir() if path.stem != "bases"} == {
        "config.json": "afad46512a65",
        "weights.safetensors": "21552dfbb947",
        "word_vectors.safetensors": "610030f5af15",
    }
    for folder in RELEASED:
        for pinned in json.loads((folder / "bases.json").read_text()).values():
            assert (len(pinned["revision"]), sorted(pinned["files"])) == (40, sorted(bases.FILES))


def test_the_packaged_data_leaves_room_in_a_wheel_of_60_mb():
    assert sum(path.stat().st_size for path in NEWEST.parent.glob("v*/*")) < 60_000_000


def test_the_table_has_its_words_in_both_spellings_and_like_words_together():
    (table, facts), words = read_word_table(), table_words()
    assert table["keys"].tolist() == sorted({text_key(word) for word in words})
    assert {"colour", "color", "organise", "organize", "monday", "smartphone", "o'clock"} < set(words)
    places = torch.searchsorted(
        table["keys"], torch.tensor(list(map(text_key, ["cat", "dog", "nevertheless"])))
    )
    cat, dog, other = table["vectors"][places].float()
    assert (cat - dog).norm() < 0.8 * (cat - other).norm()
    level = facts.index("usage.level") - len(facts)
    assert cat[level] == dog[level] < other[level]
