import json
import shutil

import pandas as pd
import pytest
import torch
from peft import PeftModel
from tiny import values, vocabulary_rows
from transformers import AutoModel, pipeline

from modeling_qde import InputError, adapt, load_model, predict, train
from modeling_qde.cli import main
from modeling_qde.training import adaptation
from modeling_qde.training.kernel import adapt_head


def rows_for(l1, count, seed):
    """Labels that run the other way, on a wider scale, with no POS. Words that end in -ly are harder too."""
    rows = vocabulary_rows(count, [l1], seed)
    for row in rows:
        row["difficulty"] = 500 - 100 * row.pop("GLMM_score") + 150 * (row.pop("en_target_pos") == "adverb")
    return rows


FRENCH, NEW = rows_for("fr", 150, 3), rows_for("fr", 40, 4)


@pytest.fixture(scope="module")
def blended_model(encoders, tmp_path_factory):
    folder, small = tmp_path_factory.mktemp("models") / "blended", {"kernel_points": 64, "readers": []}
    train(vocabulary_rows(100), folder, encoder=encoders(), epochs=1, **small)
    return folder


@pytest.fixture(scope="module", params=["vocabulary_model", "lexical_model", "blended_model"])
def adapted(request, tmp_path_factory):
    base, folder = request.getfixturevalue(request.param), tmp_path_factory.mktemp("adapters") / "fr"
    files = {path: path.read_bytes() for path in base.iterdir()}
    model = adapt(FRENCH, folder, base, epochs=4, learning_rate=3e-3)
    assert files == {path: path.read_bytes() for path in base.iterdir()}
    return base, folder, model


def assert_same(results, expected):
    for name in ("prediction", "lower", "upper"):
        # A blank is None from a model, and NaN in a data frame.
        found, wanted = (
            pd.Series([r[name] for r in rows], dtype=float).tolist() for rows in (results, expected)
        )
        assert found == pytest.approx(wanted, abs=0.05, nan_ok=True)
    assert [r["higher_is"] for r in results] == [r["higher_is"] for r in expected]


def test_it_learns_the_new_scale_and_keeps_the_better(adapted):
    _, _, model = adapted
    record = model.config.record
    assert record["results"]["held_out"]["all"]["rmse"] == pytest.approx(
        min(record["rmse_before"], record["rmse_after"]), abs=1e-3
    )
    assert (model.config.strata, model.config.higher_is) == (["fr"], "harder")
    if model.config.kernel_points:
        assert record["rmse_after"] < 0.8 * record["rmse_before"]
        errors = torch.tensor(values(model.predict(NEW))) - torch.tensor([row["difficulty"] for row in NEW])
        assert errors.square().mean().sqrt() < 60  # the labels spread by 190


def test_every_loader_gives_the_trained_predictions(adapted, tmp_path):
    base, folder, model = adapted
    expected = model.predict(NEW)
    assert sorted(p.name for p in folder.iterdir()) == [
        "adapter_config.json",
        "adapter_model.safetensors",
        "qde_adapter.json",
    ]
    assert_same(AutoModel.from_pretrained(folder, trust_remote_code=True).predict(NEW), expected)
    assert_same(pipeline("text-regression", model=str(folder), trust_remote_code=True)(NEW), expected)
    wrapped = PeftModel.from_pretrained(AutoModel.from_pretrained(base, trust_remote_code=True), folder)
    assert_same(wrapped.predict(NEW), expected)
    assert wrapped(**wrapped.processor(NEW)).logits[:, 0].tolist() == pytest.approx(
        values(expected), abs=0.05
    )
    assert_same(wrapped.merge_and_unload().predict(NEW), expected)
    load_model(folder).save_pretrained(tmp_path)
    assert_same(load_model(tmp_path).predict(NEW), expected)


def test_one_base_serves_each_row_by_its_l1(adapted, tmp_path):
    base, folder, french = adapted
    italian = adapt(vocabulary_rows(120, ["it"], 5), tmp_path / "it", base, epochs=1)
    rows = [NEW[0], NEW[1] | {"L1": "es"}, NEW[2] | {"L1": "it"}, NEW[3]]
    expected = [
        m.predict(row)[0] for m, row in zip((french, load_model(base), italian, french), rows, strict=True)
    ]
    assert_same(predict(rows, base, adapters=[folder, tmp_path / "it"]).to_dict("records"), expected)
    with pytest.raises(InputError, match="already serves"):
        load_model(base, [folder, folder])


def test_a_harmful_adaptation_leaves_the_rescaled_base(lexical_model, tmp_path, monkeypatch):
    monkeypatch.setattr(adaptation, "adapt_head", lambda *given: adapt_head(*given) + 100)
    record = adapt(FRENCH, tmp_path / "fr", lexical_model).config.record
    kept = values(load_model(tmp_path / "fr").predict(NEW))
    rough = values(load_model(lexical_model).predict(NEW, allow_unknown_l1=True))
    assert record["kept"] == "rescaled"
    assert torch.tensor([kept, rough]).corrcoef()[0, 1].item() == pytest.approx(-1, abs=1e-5)


def test_a_bank_of_words_alone_with_percentages(lexical_model, tmp_path):
    def words(rows):
        return [
            {
                "en_target_word": row["en_target_word"],
                "L1": "fr",
                "percent_correct": 100 - row["difficulty"] / 10,
            }
            for row in rows
        ]

    adapt(words(FRENCH), tmp_path / "fr", lexical_model)
    for model in (load_model(tmp_path / "fr"), load_model(lexical_model, [tmp_path / "fr"])):
        *alone, prompted = model.predict([*words(NEW), NEW[0]])
        pairs = [(result, row["percent_correct"]) for result, row in zip(alone, words(NEW), strict=True)]
        assert sum(result["lower"] <= label <= result["upper"] for result, label in pairs) >= 30
        assert sum(abs(result["prediction"] - label) for result, label in pairs) / 40 < 8  # they spread by 19
        assert prompted["note"].startswith("No interval")
        assert prompted["prediction"] == pytest.approx(alone[0]["prediction"], abs=15)


def test_the_command_can_save_a_merged_model(vocabulary_model, tmp_path, capsys):
    pd.DataFrame(FRENCH).to_csv(tmp_path / "fr.csv", index=False)
    assert (
        main(f"adapt {tmp_path}/fr.csv --model {vocabulary_model} --output {tmp_path}/m --merge".split()) == 0
    )
    assert "for the base on the new scale" in capsys.readouterr().out
    assert json.loads((tmp_path / "m/config.json").read_text())["strata"] == ["fr"]


def test_an_adapter_refuses_another_base(adapted, tmp_path):
    base, folder, _ = adapted
    path = shutil.copytree(base, tmp_path / "other") / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"seen_salt": "other"}))
    with pytest.raises(InputError, match="another base"):
        load_model(path.parent, [folder])


def test_bad_input_is_named(vocabulary_model, question_model, tmp_path):
    for rows, base, message in (
        (vocabulary_rows(30), vocabulary_model, "de, es; an adapter serves one"),
        (FRENCH[:5], vocabulary_model, "5 different items"),
        (FRENCH, question_model, "is a question model"),
    ):
        with pytest.raises(InputError, match=message):
            adapt(rows, tmp_path / "out", base)
    with pytest.raises(InputError, match="is an input"):
        adapt(FRENCH, vocabulary_model, vocabulary_model, overwrite=True)
