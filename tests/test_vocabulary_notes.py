"""Incomplete and odd vocabulary items, on a tiny model that was trained on real English words."""

import random

import pytest
import torch
from tiny import values, vocabulary_rows

from modeling_qde import load_model, train
from modeling_qde.model.headwords import headword
from modeling_qde.model.items import VocabularyItem
from modeling_qde.model.meaning_reader import FINE_MEASURES, MEASURES, RIVAL_MEASURES
from modeling_qde.model.vocabulary_doubts import find_doubts, find_typical
from modeling_qde.pretrained.packaged import table_words

HOUSE = {"en_target_word": "house", "L1": "es", "L1_source_word": "casa", "L1_context": "Mi casa es grande."}
WORD = {"en_target_word": "house", "L1": "es"}


@pytest.fixture(scope="module")
def model(encoders, tmp_path_factory):
    words = random.Random(0).sample(table_words()[500:20_000], 100)
    rows = [
        row | {"en_target_word": word, "GLMM_score": 4 - len(word) / 2 + row["GLMM_score"] / 9}
        for row, word in zip(vocabulary_rows(100, ["es"]), words, strict=True)
    ]
    folder = tmp_path_factory.mktemp("models") / "english"
    return train(rows, folder, encoder=encoders(), kernel_points=64, rival_words=100)


@pytest.mark.parametrize(
    ("written", "word"),
    [("To  eat", "eat"), ("(to) eat", "eat"), ("an apple", "apple"), ("a lot", "a lot"), ("to", "to")],
)
def test_headwords(written, word):
    assert headword(written) == word


@pytest.mark.parametrize("item", [HOUSE, WORD])
def test_an_article_or_a_capital_changes_nothing(model, item):
    plain, *others = model.predict(
        [item | {"en_target_word": word} for word in ("house", "a house", "HOUSE")]
    )
    assert others == [pytest.approx(plain, abs=1e-5)] * 2


@pytest.mark.parametrize("context", ["", "House."])
def test_a_prompt_that_copies_the_word_is_no_prompt(model, context):
    copied, alone = model.predict([WORD | {"L1_source_word": "house", "L1_context": context}, WORD])
    assert copied == pytest.approx(alone, abs=1e-5)
    assert alone["lower"] < alone["prediction"] < alone["upper"]


@pytest.mark.parametrize(
    ("change", "start", "reason"),
    [
        ({"en_target_word": "???"}, "No estimate", "no letters"),
        ({"en_target_word": "thank you"}, "No estimate", "phrase"),
        ({"en_target_word": "florbation"}, "No estimate", "misspelt"),
        ({"en_target_word": "beautifull"}, "No interval", "dictionary"),
        (
            {"en_target_word": "beautifull", "L1_source_word": "", "L1_context": ""},
            "No estimate",
            "dictionary",
        ),
        ({"en_target_word": "T-shirt"}, "No interval", "hyphen"),
        ({"L1_source_word": "房子"}, "No interval", "L1"),
        ({"en_target_word": "home", "L1_source_word": "house"}, "No interval", "L1"),
        ({"L1_context": "Mi casa (house)."}, "No interval", "shows the English word"),
    ],
)
def test_an_odd_item_gets_its_reason(model, change, start, reason):
    (result,) = model.predict(HOUSE | change)
    assert result["note"].startswith(start)
    assert reason in result["note"]
    assert (result["lower"], result["prediction"] is None) == (None, start == "No estimate")


def test_what_trained_a_model_is_not_odd_to_it(lexical_model):
    made_up = [row | {"L1_source_word": "", "L1_context": ""} for row in vocabulary_rows(10, seed=7)]
    assert [result["note"] for result in load_model(lexical_model).predict(made_up)] == [""] * 20


def test_a_word_alone_runs_no_encoder_and_is_the_same_among_full_items(model):
    mixed = values(model.predict([HOUSE, WORD, HOUSE | {"L1_context": ""}]))
    with model.encoder.embeddings.register_forward_hook(lambda *_: pytest.fail("the encoder ran")):
        assert values(model.predict(WORD)) == pytest.approx(mixed[1:2], abs=1e-5)
    assert len(set(mixed)) == 3


def test_a_form_reads_no_column_that_depends_on_what_it_lacks(model):
    full = VocabularyItem.from_row(
        HOUSE | {"L1_source_word": "casa (no: home)", "L1_context": "Una casa (hut)."}
    )
    for form in model.heads:
        batch = model.processor.collate(model.processor.encode([full, full.reduced(form)]))
        whole, reduced = model.kernel_inputs(batch)[:, model.columns_of(form)]
        assert torch.allclose(whole, reduced, atol=1e-3)


def test_about_the_stated_share_of_like_items_is_doubted_and_a_misfit_always():
    generator, items = torch.Generator().manual_seed(0), [VocabularyItem.from_row(HOUSE)] * 4000
    names = [f"reader_0_{name}" for name in MEASURES + RIVAL_MEASURES + FINE_MEASURES]
    trained, new = ({name: torch.randn(4000, generator=generator) for name in names} for _ in range(2))
    typical = find_typical(items, items, trained)
    assert 0.005 < sum(map(bool, find_doubts(typical, items, items, new))) / 4000 < 0.02
    for ending, value, reason in (
        ("fit", -3.0, "does not seem to mean"),
        ("gap", 3.0, "another English word"),
    ):
        misfit = {name: torch.tensor([value * name.endswith(ending)]) for name in names}
        assert reason in next(find_doubts(typical, items[:1], items[:1], misfit)).reason
