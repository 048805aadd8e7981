"""Vocabulary items without their context, or without any prompt."""

from pathlib import Path

import pytest
from tiny import QUICK, values, vocabulary_rows

from modeling_qde import InputError, load_model, predict, train

NEW = vocabulary_rows(300, seed=2)


def without(rows, *names):
    return [{name: cell for name, cell in row.items() if name not in names} for row in rows]


@pytest.mark.parametrize("fixture", ["vocabulary_model", "lexical_model"])
@pytest.mark.parametrize("blanks", [("L1_context",), ("L1_context", "L1_source_word")])
def test_each_form_has_an_interval_that_covers(request, fixture, blanks):
    frame = predict(without(NEW, *blanks), request.getfixturevalue(fixture)).dropna(subset="lower")
    assert len(frame) > 500
    assert 0.8 < frame["GLMM_score"].between(frame["lower"], frame["upper"]).mean() < 0.98


def test_a_bank_of_words_trains_a_model_that_ignores_prompts(encoders, tmp_path):
    words = without(vocabulary_rows(60), "L1_context", "L1_source_word")
    model = train(words, tmp_path / "m", encoder=encoders(), recipe="paper", **QUICK)
    assert model.config.served_forms == ["word_only"]
    assert values(model.predict(NEW[:9])) == values(
        model.predict(without(NEW[:9], "L1_context", "L1_source_word"))
    )


def test_a_model_of_format_1_gives_a_bare_word_no_estimate():
    model = load_model(Path(__file__).parent / "saved/format-1/vocabulary")
    bare, prompted = model.predict(
        [*without(NEW[:1], "L1_context", "L1_source_word"), NEW[0] | {"L1_context": ""}]
    )
    assert (bare["prediction"], bare["note"]) == (None, "No estimate: this model needs L1_source_word.")
    assert prompted["lower"] < prompted["prediction"]


def test_a_context_needs_its_source_word(vocabulary_model):
    with pytest.raises(InputError, match="L1_source_word: it is empty"):
        load_model(vocabulary_model).predict(NEW[0] | {"L1_source_word": ""})
