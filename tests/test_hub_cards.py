import ast
import json
from dataclasses import replace

import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from stand_in import Repo
from tiny import new_model, question_rows, vocabulary_rows

from modeling_qde import InputError, train
from modeling_qde.cli import main
from modeling_qde.hub.model_card import model_card
from modeling_qde.model.records import Origin
from modeling_qde.pretrained.models import read_config

pytest_plugins = ["stand_in"]


def card_of(config, licence=None):
    return ModelCard(model_card(config, "me/model", licence))


def test_the_card_reports_what_was_measured(encoders, tmp_path):
    rows, new = question_rows(60), question_rows(30, seed=1)
    model = train(rows, tmp_path / "model", validation=new, encoder=encoders(), kernel_points=16)
    command = ["card", str(tmp_path / "model"), "--output", str(tmp_path / "card.md")]
    assert (main(command), main(command), main([*command, "--overwrite"])) == (0, 1, 0)
    card = ModelCard.load(tmp_path / "card.md")
    found = {
        (r.dataset_split, r.dataset_config, r.metric_type): r.metric_value for r in card.data.eval_results
    }
    assert {key[:2] for key in found} == {
        (split, group)
        for split in ("cross-validation", "validation")
        for group in ("basic", "advanced", "all")
    }
    pairs = list(zip(model.predict(new), (row["difficulty"] for row in new), strict=True))
    rmse = (sum((result["prediction"] - label) ** 2 for result, label in pairs) / 30) ** 0.5
    coverage = sum(result["lower"] <= label <= result["upper"] for result, label in pairs) / 30
    assert found["validation", "all", "rmse"] == pytest.approx(rmse, abs=1e-4)
    assert found["validation", "all", "coverage"] == pytest.approx(coverage, abs=1e-4)
    assert f"| all | 30 | {found['validation', 'all', 'rmse']:.3f} |" in card.text
    assert "higher is harder" in card.text and "no substitute for calibration" in card.text
    assert (card.data.license, card.data.base_model, card.data.language) == (None, None, None)
    assert "stores no training item" in card.text and "by heart" not in card.text
    assert not any(row["question"] in card.content for row in rows + new)


@pytest.mark.parametrize(
    ("dataset", "holdout", "split"),
    [("kvl:all", None, "dev"), ("kvl:all", 0.1, "held-out"), ("kvl:all[train]", None, "held-out")],
)
def test_items_that_chose_the_epoch_are_named_as_such(vocabulary_model, dataset, holdout, split):
    config = read_config(vocabulary_model)
    config.note(dataset=Origin.parse(dataset), settings=config.run.settings | {"holdout": holdout})
    card = card_of(config)
    assert {result.dataset_split for result in card.data.eval_results} == {split}
    assert all("also chose the epoch" in result.dataset_name for result in card.data.eval_results)
    assert "coverage was not measured" in card.text and "higher is easier" in card.text
    assert "learned items by heart" in card.text
    assert card.data.language == ["en", "de", "es"]


@pytest.mark.parametrize(
    ("dataset", "of_encoder", "given", "expected"),
    [
        ("kvl:es", "apache-2.0", None, "cc-by-nc-4.0"),
        ("kvl:es", None, None, "cc-by-nc-4.0"),
        ("kvl:es", "cc-by-sa-4.0", None, None),
        ("naep:all", "apache-2.0", None, None),
        (None, "apache-2.0", None, None),
        (None, "apache-2.0", "mit", "mit"),
        ("me/bank:all", "mit", None, "cc-by-4.0"),
    ],
)
def test_the_licence_is_never_guessed(hub, vocabulary_model, dataset, of_encoder, given, expected):
    hub.repos["datasets/me/bank"] = Repo(False, {"README.md": b"---\nlicense: cc-by-4.0\n---\n"})
    if of_encoder:
        hub.repos["me/encoder"] = Repo(False, {"README.md": f"---\nlicense: {of_encoder}\n---\n".encode()})
    config = read_config(vocabulary_model)
    config.note(dataset=Origin.parse(dataset), settings=config.run.settings | {"encoder": "me/encoder"})
    card = card_of(config, given)
    assert (card.data.license, card.data.base_model) == (expected, "me/encoder")
    assert f"| encoder | me/encoder | {of_encoder or 'not stated here'} |" in card.text
    assert ("non-commercial" in card.text) == (dataset == "kvl:es")


def test_non_commercial_terms_outlive_adaptation(vocabulary_model):
    config = read_config(vocabulary_model)
    config.note(base=replace(config.run, dataset=Origin("kvl")), rmse_before=2, rmse_after=1, kept="adapted")
    assert card_of(config).data.license == "cc-by-nc-4.0"
    with pytest.raises(InputError, match="non-commercial terms"):
        card_of(config, "mit")


def test_a_lexical_model_names_its_libraries_and_sources(lexical_model):
    text = card_of(read_config(lexical_model)).text
    assert 'pip install torch "transformers>=5.10" wordfreq rapidfuzz cefrpy lemminflect\n' in text
    assert "SmolLM2-1.7B-Instruct" in text


def test_group_names_stay_text(question_model):
    name = "<b>Year 7</b> | *maths* [a](b) `x`\n---\n# {{ 1 + 1 }} \\"
    config = read_config(question_model)
    for part in ("record", "strata", "intervals"):
        setattr(
            config, part, json.loads(json.dumps(getattr(config, part)).replace('"basic"', json.dumps(name)))
        )
    card, shown = card_of(config), " ".join(name.split())
    assert shown in {result.dataset_config for result in card.data.eval_results}
    cells = [t.children for t in MarkdownIt().enable("table").parse(card.text) if "Year 7" in t.content]
    assert [[(part.type, part.content) for part in cell] for cell in cells] == [[("text", shown)]] * 2


def test_weights_that_were_not_measured_claim_nothing(vocabulary_model):
    tuned = type(new_model()).from_pretrained(vocabulary_model).train()
    tuned(**tuned.processor(vocabulary_rows(2)))
    for config in (tuned.config, new_model("question").config):
        card = card_of(config)
        assert card.data.eval_results is None
        assert "Nothing was measured" in card.text and "gives no intervals" in card.text


def test_the_card_follows_covariates_and_percentages(encoders, tmp_path):
    rows = question_rows(60)
    for n, row in enumerate(rows):
        row.update(percent_correct=50 - 10 * row.pop("difficulty"), rating=n % 5, Bloom="ab"[n % 2])
    model = train(
        rows, tmp_path / "model", encoder=encoders(), kernel_points=16, covariates=["rating", "Bloom"]
    )
    text = card_of(model.config).text
    assert "stays between 0 and 100" in text and "higher is easier" in text and "covariates alone" in text
    assert "| rating | a number |" in text and "| Bloom | one of 2 levels" in text
    item = ast.literal_eval(text.partition("item = ")[2].partition("\nresult")[0])
    assert (item["rating"], item["Bloom"]) == (2, "a") and 0 < model.predict([item])[0]["prediction"] < 100
