"""`rank_words` and `qde words` on lists and tables."""

import io
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from modeling_qde import InputError, load_model
from modeling_qde.cli import main
from modeling_qde.files import write_table
from modeling_qde.words import rank_words
from modeling_qde.words.lexicon import packaged_lexicon

WORDS = ["reluctant", "house", "ubiquitous", "dog"]


def table(words, l1="es", **options):
    return rank_words(words, l1=l1, **options).table


def test_a_list_keeps_its_order_and_gets_estimates_and_facts():
    found = table([*WORDS, "information"]).set_index("en_target_word")
    assert list(found.index[:4]) == WORDS
    assert found.prediction.house > found.prediction.reluctant + 1 < found.prediction.dog
    assert found.difficulty_percentile.ubiquitous > 65 > 20 > found.difficulty_percentile.house
    assert ((found.lower < found.prediction) & (found.prediction < found.upper)).all()
    assert list(found.cefr_level[:3]) == ["B2", "A1", "C2"]
    assert found.per_million.house == pytest.approx(510, rel=0.05)  # wordfreq's Zipf 5.71
    assert list(found.lookalike) == ["", "", "", "", "información"]
    assert set(found.note) == {""}


@pytest.mark.parametrize(
    ("typed", "word"),
    [
        *[
            (typed, "house")
            for typed in ("HOUSE", " a house", "3. house", "- house", "house (n)", "house n.", "house,")
        ],
        ("to eat", "eat"),
        ("naïve", "naive"),
        ("e-mail", "email"),
        ("humanise", "humanize"),
        ("ladles", "ladle"),
    ],
)
def test_an_entry_is_found_as_teachers_write_it(typed, word):
    first, second = table([typed, word]).prediction
    assert first == second


def test_british_and_american_spellings_are_both_found():
    british = "colour neighbour realise centre travelling grey programme jewellery pyjamas defence humanise"
    american = "color neighbor realize center traveling gray program jewelry pajamas defense humanize"
    assert table(f"{british} {american}".split()).prediction.notna().all()


def test_a_word_outside_the_table_gets_a_note_and_no_number():
    found = table(["beautifull", "acomodation", "xqzvk", "thank you", "", "房子"])
    assert found[["prediction", "lower", "upper", "difficulty_percentile"]].isna().all(axis=None)
    assert list(found.note) == [
        "not in the word table; did you mean beautiful?",
        "not in the word table; did you mean accommodation?",
        "not in the word table",
        "phrases have no estimate",
        "no word",
        "not in the word table",
    ]


def test_several_l1s_get_a_column_each_and_another_gets_their_mean():
    found = table([*WORDS, "university"], ["es,de", "zh-CN", "French"])
    for l1 in ("es", "de", "cn"):
        assert found[f"prediction_{l1}"][:4].equals(table(WORDS, l1).prediction)
    mean = found[["prediction_es", "prediction_de", "prediction_cn"]].mean(axis=1)
    np.testing.assert_allclose(found.prediction_fr, mean, atol=1e-3)
    assert found.lower_fr.isna().all() and found.note.str.contains("fr was not measured").all()
    assert list(found.filter(like="lookalike").iloc[-1]) == ["universidad", "universität", "université"]


@pytest.mark.parametrize("typed", ["ES", "es-MX", "spa", "Spanish"])
def test_a_known_l1_is_never_taken_for_another(typed):
    assert rank_words(WORDS, l1=typed).l1s == ["es"]


@pytest.mark.parametrize("typed", ["Spansh", "sp", "en", ""])
def test_what_is_no_learners_language_is_refused(typed):
    with pytest.raises(InputError, match="l1='es'"):
        rank_words(WORDS, l1=typed)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.txt", "word\r\n\r\nhouse\r\nterm\r\n"),
        ("bare.csv", "English\nword\nhouse\nterm\n"),
        ("titled.csv", "Unit 3 list\n\nWords\nword\nhouse\nterm\n"),
        ("table.txt", "Unit 3\nWord;Spanish\nword;palabra\nhouse;casa\nterm;plazo\n"),
        ("capitals.csv", "EN TARGET WORD\nword\nhouse\nterm\n"),
        ("both.csv", "Word,English\npalabra,word\ncasa,house\nplazo,term\n"),
        ("glossed.txt", "word - a unit of language\nhouse = casa\nterm – plazo\n"),
        ("pasted.txt", "word\nhouse\tcasa\nterm\tplazo\n"),
    ],
)
def test_a_list_is_read_as_people_save_it(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8-sig", newline="")
    assert list(table(tmp_path / name).en_target_word) == ["word", "house", "term"]


@pytest.mark.parametrize(
    "given", [{"word": ["dog"]}, pd.DataFrame({"x": ["dog"]}), pd.Series(["dog"]), [{"Term": "dog"}]]
)
def test_pythons_collections_are_lists(given):
    assert list(table(given).en_target_word) == ["dog"]


def test_a_sheet_with_no_header_loses_no_word(tmp_path):
    write_table(pd.DataFrame({"house": ["null", "word", "true"]}), tmp_path / "list.xlsx")
    assert list(table(tmp_path / "list.xlsx").en_target_word) == ["house", "null", "word", "true"]


def test_a_table_keeps_its_columns_and_an_unusual_header_can_be_named(tmp_path):
    (path := tmp_path / "list.csv").write_text("Unit,Target item\n007,dog\n008,house\n")
    with pytest.raises(InputError, match=r"list.csv: no column is headed as words.*'Target item'"):
        table(path)
    found = table(path, columns={"en_target_word": "Target item"})
    assert found.iloc[0, :4].tolist() == ["007", "dog", "dog", table(["dog"]).prediction[0]]


def test_a_users_column_is_not_replaced_unasked():
    found = table([{"word": "xqzvk", "note": "mine"}])
    assert (found.note[0], found.prediction_note[0]) == ("mine", "not in the word table")
    with pytest.raises(InputError, match="already has the column upper"):
        table([{"word": "dog", "upper": "DOG"}])


def test_each_word_of_the_table_gives_its_own_row_in_any_order():
    lexicon = packaged_lexicon()
    words = random.Random(0).sample(lexicon.words, 2000)
    found = table(words)
    np.testing.assert_allclose(found.prediction, lexicon.frame.set_index("word").es[words] / 1000)
    assert found.sort_values("prediction").difficulty_percentile.is_monotonic_decreasing


def test_the_command_needs_no_torch_and_no_word_lists(tmp_path):
    script = (
        "import sys; from modeling_qde.cli import main;"
        "assert main(['words', '--l1', 'es,cn', '--report', sys.argv[1]]) == 0;"
        "print({'torch', 'scipy', 'matplotlib', 'wordfreq', 'lemminflect'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "page.html"],
        input="house\ncafé\n".encode("utf-16"),
        capture_output=True,
        check=True,
    )
    assert b"taken as cafe" in done.stdout and done.stdout.strip().endswith(b"set()")


def test_the_command_replaces_only_its_own_outputs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "list.csv").write_text("word\nhouse\n")
    (tmp_path / "mine.html").write_text("<p>A lesson</p>")
    command = ["words", "list.csv", "--l1", "de"]
    for _ in range(2):
        assert main([*command, "--output", "out.csv", "--report", "out.html"]) == 0
    assert pd.read_csv("out.csv").prediction[0] == table(["house"], "de").prediction[0]
    assert capsys.readouterr().out.count("producing a word") == 2
    assert main([*command, "--output", "list.csv"]) == main([*command, "--report", "mine.html"]) == 1
    assert (tmp_path / "mine.html").read_text() == "<p>A lesson</p>"


def test_empty_or_oversized_input_is_refused(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b" \n")))
    assert main(["words", "-", "--l1", "es"]) == 1
    assert "holds no words" in capsys.readouterr().err
    (tmp_path / "big.txt").write_bytes(b"a " * (6 << 20))
    with pytest.raises(InputError, match="limit of 10 MB"):
        table(tmp_path / "big.txt")
    with pytest.raises(InputError, match="no such file; give a text itself as text="):
        table("The dog barked. " * 100)


def test_another_model_does_the_same_job(lexical_model, question_model):
    model = load_model(lexical_model)
    result = rank_words(text="The dogs were reluctant to leave.", l1="es,de,fr", model=model)
    found = result.table
    expected = model.predict([{"en_target_word": word, "L1": "de"} for word in found.en_target_word])
    np.testing.assert_allclose(found.prediction_de, [row["prediction"] for row in expected], atol=1e-2)
    np.testing.assert_allclose(found.prediction_fr, (found.prediction_es + found.prediction_de) / 2)
    assert found.prediction_fr.is_monotonic_increasing and "dog" in set(found.en_target_word)
    assert not found.filter(like="percentile").size  # its scale is not KVL's
    with pytest.raises(InputError, match="need a vocabulary model"):
        table(WORDS, model=question_model)


@pytest.mark.corpus
def test_percentiles_are_those_of_kvls_scores(data_dir):
    scores = pd.concat(map(pd.read_csv, data_dir.glob("kvl/data/[td][re]*/de/*.csv"))).GLMM_score
    found = table(WORDS, "de")
    easier = [100 * (scores > value).mean() for value in found.prediction]
    np.testing.assert_allclose(found.difficulty_percentile.astype(float), easier, atol=0.8)
