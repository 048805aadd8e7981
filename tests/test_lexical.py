import math
import random

import pytest
import torch
import wordfreq

from modeling_qde import load_model
from modeling_qde.model.items import QuestionItem
from modeling_qde.model.lexical_features import lexical_features
from modeling_qde.model.meaning_reader import MeaningReader
from modeling_qde.model.surface_features import surface_features


def test_frequencies_are_wordfreqs():
    features = lexical_features("hotel", "es", "posada", "")
    assert features["frequency"] == pytest.approx(wordfreq.zipf_frequency("hotel", "en"))
    assert features["frequency_in_ru"] == pytest.approx(wordfreq.zipf_frequency("hotel", "ru"))
    assert features["source_frequency"] == pytest.approx(wordfreq.zipf_frequency("posada", "es"))


def test_the_closest_alternative_counts_and_accents_and_asides_do_not():
    features = lexical_features("nation", "es", "país, Nación (no: nations)", "")
    assert (features["edits"], features["similarity"]) == (1, pytest.approx(5 / 6))
    assert (features["shared_prefix"], features["has_aside"]) == (pytest.approx(2 / 6), True)


def test_a_basic_word_against_an_advanced_one():
    basic, advanced = (lexical_features(word, "de", "x", "") for word in ("water", "wrath"))
    assert basic["level"] == 1 < advanced["level"]
    assert basic["commoner_rivals"] < advanced["commoner_rivals"]


def test_any_text_in_any_l1_gives_the_same_finite_features():
    rng, names = random.Random(0), list(lexical_features("a", "es", "a", ""))
    pieces = ["a", "Zz", "é", "\u0301", "水", "'", "-", " ", "(", ")", "7", "😀", "ß", "İ", "house"]
    for _ in range(300):
        word, source, context = (
            "".join(rng.choices(pieces, k=rng.randint(1, 5))).strip() or "x" for _ in range(3)
        )
        features = lexical_features(word, rng.choice(["es", "cn", "tlh", "de-at"]), source, context)
        assert list(features) == names
        assert all(map(math.isfinite, features.values()))


def test_an_l1_that_the_word_lists_lack(lexical_model):
    row = {"en_target_word": "house", "L1": "tlh", "L1_source_word": "juH", "L1_context": ""}
    (result,) = load_model(lexical_model).predict(row, allow_unknown_l1=True)
    assert math.isfinite(result["prediction"])
    assert result["lower"] is None


def test_rivals_are_other_words_and_clue_rivals_fit_the_clue(lexical_model):
    reader = MeaningReader(load_model(lexical_model).readers[0].encoder, words=3)
    reader.projection[:] = torch.eye(32)
    reader.keys[:] = torch.tensor([1, 2, 3])
    reader.vectors[:, :2] = torch.tensor([[60, 80], [100, 0], [80, 60]])
    reader.clues[:] = torch.tensor([[104, 5, 400], [120, 5, 400], [104, 5, 400]])
    parts = torch.zeros(1, 3, 2, 32)
    parts[0, :, 0, :2] = torch.tensor([[1, 0], [0, 1], [1.2, 1.6]])
    measures = reader(parts, torch.tensor([1]), reader.clues[:1])[0][0].tolist()
    # Source with target, context with target, source with context, the target's norm, then two rivals ahead.
    assert measures[:5] == pytest.approx([0.6, 0.8, 0, 2, math.log(3)], abs=1e-4)
    assert (measures[5], measures[7]) == pytest.approx((1 - 0.6, 0.8 - 0.6))
    assert measures[8] == pytest.approx(-math.log(1 + math.exp(15 * 0.2)), abs=1e-4)


def test_surface_features_of_a_question():
    row = {"question": "Which river floods?", "choices": ["The long river", "A hill", "Sand"], "key": "A"}
    features = surface_features(QuestionItem.from_row(row))
    assert (features["key_echo"], features["distractor_echo"], features["key_length_rank"]) == (0.5, 0, 1)
    assert (features["choices"], features["is_cloze"]) == (3, False)
