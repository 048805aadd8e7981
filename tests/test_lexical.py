import math
import random

import pytest
import torch
import wordfreq
from tiny import encoder_config

from modeling_qde import load_model
from modeling_qde.model import lexical_features as lexical
from modeling_qde.model.items import VocabularyItem
from modeling_qde.model.meaning_reader import MeaningReader


def lexical_features(word, l1, source, context):
    found = lexical.lexical_features(VocabularyItem(word, l1, source, context, ""))
    return {name.partition(".")[2]: value for name, value in found.items()}


@pytest.mark.parametrize(
    ("l1", "written", "listed_as", "language"),
    [
        ("hi", "किताब", "किताब", "hi"),
        ("ta", "புத்தகம்", "புத்தகம்", "ta"),
        ("ar", "كِتَابٌ", "كتاب", "ar"),
        ("zh-tw", "學習", "学习", "zh"),
        ("tr", "IŞIK", "ışık", "tr"),
        ("no", "hus", "hus", "nb"),
        ("hr", "kuća", "kuća", "sh"),
        ("bs", "kuća", "kuća", "sh"),
        ("sr", "кућа", "kuća", "sh"),
        ("tl", "bahay", "bahay", "fil"),
    ],
)
def test_a_source_word_is_found_as_wordfreq_lists_it(l1, written, listed_as, language):
    features = lexical_features("book", l1, written, "")
    expected = math.log10(wordfreq.get_frequency_dict(language)[listed_as]) + 9
    assert (features["source_frequency"], features["source_words"]) == (pytest.approx(expected), 0)


@pytest.mark.parametrize(
    ("l1", "language", "words"),
    [("cn", "zh", ["我", "喜欢", "学习"]), ("ja", "ja", ["毎日", "コーヒー", "を", "飲む"])],
)
def test_a_context_without_spaces_is_cut_into_its_words(l1, language, words):
    features = lexical_features("study", l1, words[-1], "".join(words) + "。")
    expected = [math.log10(wordfreq.get_frequency_dict(language)[word]) + 9 for word in words]
    assert features["context_frequency"] == pytest.approx(sum(expected) / len(words))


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


def test_rivals_are_other_words_and_clue_rivals_fit_the_clue():
    reader = MeaningReader(encoder_config(), None, words=3)
    reader.projection[:] = torch.eye(32)
    reader.keys[:] = torch.tensor([1, 2, 3])
    reader.vectors[:, :2] = torch.tensor([[60, 80], [100, 0], [80, 60]])
    reader.clues[:] = torch.tensor([[104, 5, 400], [120, 5, 400], [104, 5, 400]])
    states = torch.zeros(5, 64)  # the source word, the context's two tokens, the English word and padding
    states[:, :2] = torch.tensor([[1, 0], [1, 1], [-1, 1], [1.2, 1.6], [0.6, 0.8]])
    ids = torch.tensor([[[0, 4, 4], [1, 2, 4], [3, 4, 4]]])
    found = reader(lambda ids, _: states[ids], ids, (ids < 4).long(), torch.tensor([1]), reader.clues[:1])
    expected = {
        **{"source_fit": 0.6, "context_fit": 0.8, "source_in_context": 0, "word_norm": 2},
        **{"source_rank": math.log(3), "source_gap": 1 - 0.6, "source_clue_gap": 0.8 - 0.6},
        "source_clue_odds": -math.log(1 + math.exp(15 * 0.2)),
        "context_token_source": 1 / math.sqrt(2),
        **dict.fromkeys(("context_token_fit", "context_sense_fit"), 1.4 / math.sqrt(2)),
    }
    assert {name: found[name].item() for name in expected} == pytest.approx(expected, abs=1e-4)
