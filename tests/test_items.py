import csv
import json
import pickle
import random
import unicodedata

import numpy as np
import pandas as pd
import pytest

from modeling_qde.model.errors import ItemError
from modeling_qde.model.items import QuestionItem, VocabularyItem, normalise_l1
from modeling_qde.model.markup import plain_text

WORD = {"en_target_word": "size", "L1": "de", "L1_source_word": "Größe", "L1_context": "Welche Größe?"}
CITIES = ["Lima", "Quito", "Bogotá"]


def question(**columns):
    return QuestionItem.from_row({"question": "Which?", **columns})


def test_an_untidy_vocabulary_row_gives_the_clean_item():
    row = {
        " EN target word": " size\u200b",
        "l1": " DE ",
        "L1-Source-Word": unicodedata.normalize("NFD", "Größe"),
        "L1_CONTEXT": "Welche\xa0Größe?\r\n",
        "en_target_pos": "Noun",
        "en_target_clue": float("nan"),
        "item_id": np.float64(7),
        "GLMM_score": "ignored",
    }
    expected = VocabularyItem("size", "de", "Größe", "Welche Größe?", "s___", "noun", item_id="7")
    assert VocabularyItem.from_row(row) == expected


@pytest.mark.parametrize(
    ("cell", "word", "clue"),
    [(True, "TRUE", "t___"), (np.False_, "FALSE", "f____"), ("null", "null", "n___"), ("nan", "nan", "n__")],
)
def test_words_that_look_like_values_stay_words(cell, word, clue):
    item = VocabularyItem.from_row({**WORD, "en_target_word": cell})
    assert (item.en_target_word, item.en_target_clue) == (word, clue)


@pytest.mark.parametrize("column", ["en_target_word", "L1"])
@pytest.mark.parametrize("cell", ["", "  ", None, float("nan"), pd.NA, ["a"], "\ud800"])
def test_an_unusable_cell_is_named(column, cell):
    with pytest.raises(ItemError, match=f"column {column}:") as caught:
        VocabularyItem.from_row({**WORD, column: cell})
    assert caught.value.column == column


def test_the_l1_may_not_be_missing():
    assert VocabularyItem.from_row({**WORD, "L1_context": None}).L1_context == ""
    with pytest.raises(ItemError, match="L1: it is missing"):
        VocabularyItem.from_row({name: cell for name, cell in WORD.items() if name != "L1"})


def test_an_error_survives_the_trip_from_a_worker_process():
    assert str(pickle.loads(pickle.dumps(ItemError("key", "it is empty")))) == "column key: it is empty"


def test_l1_codes():
    codes = [" ES", "zh", "zh_CN", "zh-Hans", "ｃｎ", "pt-BR", "zh-TW"]
    assert list(map(normalise_l1, codes)) == ["es", "cn", "cn", "cn", "cn", "pt-br", "zh-tw"]


@pytest.mark.parametrize(
    "columns",
    [
        {"choices": CITIES},
        {"choices": np.array(CITIES)},
        {"choices": json.dumps(CITIES)},
        {"choices": repr(CITIES)},
        {"choices": str(np.array(CITIES))},
        {"Choice C": "Bogotá", "choice_a": "Lima", "choice_b": "Quito", "choice_d": None, "choices": ""},
    ],
)
def test_spellings_of_choices(columns):
    assert question(**columns).choices == tuple(CITIES)


@pytest.mark.parametrize(
    ("choices", "key", "correct"),
    [
        *[(CITIES, key, (1,)) for key in ("B", "b", " (B) ", "B.", "Ｂ", "Quito", "quito")],
        *[(CITIES, key, (0, 2)) for key in ("A,C", "c; a", "AC", "A and C", '["A", "C"]', "Lima|Bogotá")],
        (CITIES, ["Bogotá", "A"], (0, 2)),
        (CITIES, None, ()),
        ([2, 1, 3], 1.0, (1,)),
        (["0.25", "0.50"], 0.5, (1,)),
        (["True", "False"], False, (1,)),
        (["AB", "BC", "AC"], "AC", (2,)),
        (["ac", "dc", "both", "neither"], "DC", (1,)),
        (CITIES, "B) Quito", (1,)),
        (CITIES, 0, (0,)),
        (CITIES, 3, (2,)),
        (["A", "B", "C"], "B", (1,)),
        (["II", "I", "III"], "I", (1,)),
        (["an", "a", "the"], "(B)", (1,)),
        (["[0, 1]", "[1, 2]"], "[1, 2]", (1,)),
        (["", "", ""], "C", (2,)),
    ],
)
def test_keys(choices, key, correct):
    assert question(choices=choices, key=key).correct == correct


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"choices": CITIES, "key": "D"}, "key: 'D' matches none of the 3 choices"),
        ({"choices": CITIES, "key": 1}, "B as a position from 0"),
        ({"choices": CITIES, "key": "Caracas"}, "matches none"),
        ({"choices": ["an", "a", "the"], "key": "a"}, r"write \(A\) or \(B\)"),
        ({"choices": ["same", "same"], "key": "same"}, "several choices"),
        ({"choice_a": "x", "choice_b": "y", "choice_c": "", "key": "C"}, "matches none of the 2"),
        ({"key": "B"}, "there are none"),
        ({"choices": CITIES, "key": "A) Quito"}, "matches none"),
        ({"choices": CITIES, "answer": 2}, "key_from_1.*key_from_0"),
        ({"distractor1": "x", "distractor2": "y"}, "right answer is missing"),
        ({"Correct answer": "x", "Answer 2": "y", "Answer 3": "z"}, "Answer 2: it holds a choice"),
        ({"choice_a": "x", "choice_c": "y"}, "choice_c: .* one before it is missing"),
        ({"choices": CITIES, "choice_a": "x"}, "disagrees"),
        ({"choices": "Lima, Quito"}, "not a list"),
        ({"choices": "[" * 100_000}, "not a list"),
        ({"choices": ["x"] * 201}, "limit of 200"),
        ({"context": "x" * 1_000_001}, "limit of 1,000,000"),
        ({"question": "<p> </p>"}, "question: it is empty"),
        ({"Question": "Or this?"}, "given twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faulty_questions(columns, message):
    with pytest.raises(ItemError, match=message):
        question(**columns)


@pytest.mark.parametrize(
    "columns",
    [
        {"A": "Lima", "B": "Quito", "C": "Bogotá", "answer": "B"},
        {"Option - 1": "Lima", "Option - 2": "Quito", "Option - 3": "Bogotá", "Correct": 2},
        {"option_a": "Lima", "option_b": "Quito", "option_c": "Bogotá", "correct_option": "option_b"},
        {"Вариант А": "Lima", "Вариант Б": "Quito", "Вариант В": "Bogotá", "Правильный ответ": "Б"},
        {"选项A": "Lima", "选项B": "Quito", "选项C": "Bogotá", "答案": "Ｂ"},
        {"Opcion (a)": "Lima", "Opción (b)": "Quito", "OPCIÓN (c)": "Bogotá", "Respuesta correcta*": "quito"},
        {"options": "Lima | Quito | Bogotá", "key_from_0": 1},
        {"options": dict(zip("ABC", CITIES, strict=True)), "answer": "B"},
        {"choices": CITIES, "subject": "geography", "answer": 1},
        {"choices": {"text": np.array(CITIES), "label": ["1", "2", "3"]}, "answerKey": "2"},
        {"answers": [{"text": city, "isCorrect": city == "Quito"} for city in CITIES]},
        {
            "question": {"stem": "Which?", "choices": [{"text": c, "label": c[0]} for c in CITIES]},
            "answerKey": "Q",
        },
    ],
)
def test_a_single_row_in_a_usual_layout(columns):
    assert question(**columns) == QuestionItem("Which?", choices=tuple(CITIES), correct=(1,))


def test_item_parameters_are_not_choices():
    assert question(a=1.2, b=0.3, c=0.2).choices == ()
    assert question(choices=CITIES, key="A", a=1.2, b=0.3, c=0.2, d=1).choices == tuple(CITIES)


def test_the_place_of_an_answer_among_distractors_tells_nothing():
    for right in CITIES:
        item = question(correct_answer=right, incorrect_answers=[c for c in CITIES if c != right])
        assert item.choices == ("Bogotá", "Lima", "Quito") and item.choices[item.correct[0]] == right


def test_a_blank_choice_keeps_the_later_letters_true():
    item = question(choice_a="x", choice_b="", choice_c="z", key="C")
    assert item.choices[item.correct[0]] == "z"


def test_the_answer_to_a_cloze_is_its_one_choice():
    item = question(question="The capital of Peru is ____.", key="Lima")
    assert (item.question, item.choices, item.correct) == ("The capital of Peru is ____.", ("Lima",), (0,))


def test_a_question_run_on_with_its_passage():
    item = question(question="", context="A passage.\n\nIt shows that", choices=CITIES)
    assert (item.context, item.question) == ("A passage.", "It shows that")


def test_a_key_follows_its_choice_through_any_shuffle():
    rng = random.Random(0)
    for _ in range(200):
        choices = rng.sample([f"text {n}" for n in range(30)], rng.randint(2, 26))
        places = sorted(rng.sample(range(len(choices)), rng.randint(1, 2)))
        for key in (",".join(chr(65 + place) for place in places), [choices[place] for place in places]):
            assert list(question(choices=choices, key=key).correct) == places


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("<p>One <b>two</b></p>\n<P class=x>three<br/>four</P>", "One two\nthree\nfour"),
        ('<div>x<sup>2</sup> &lt; 4&nbsp;<img src="a>b.png"></div>', "x^2 < 4 [image]"),
        ("<p>If a<b and c>d, is a < d?</p>", "If a<b and c>d, is a < d?"),
        ("<style>p {}</style><!-- note --><p>Seen</p><script>x<y</script>", "Seen"),
        ("<table><tr><td>1</td><td>2</td></tr></table>", "1 2"),
        ("101<sub>2</sub> and 2<sup>n+1</sup>, 2<sup>3</sup>4", "101_2 and 2^(n+1), 2^3 4"),
        ("<math><mn>1</mn><mfrac><mn>1</mn> <mn>2</mn></mfrac></math> cups", "1 1/2 cups"),
        ("<m:math><m:msup><m:mn>2</m:mn><m:mn>3</m:mn></m:msup></m:math>", "2^3"),
        ("<math><msqrt><mn>9</mn></msqrt><mo>+</mo><mroot><mn>8</mn><mn>3</mn></mroot></math>", "√9+8^(1/3)"),
        ("<math><msqrt><mi>x</mi><mo>&#x2212;</mo><mn>1</mn></msqrt></math>", "√(x−1)"),
        ("<math><mfrac><mn>1</mn><mfrac><mn>2</mn><mn>3</mn></mfrac></mfrac></math>", "1/(2/3)"),
        ("<math><mfenced open='['><mn>1</mn><mn>2</mn></mfenced></math>", "[1,2)"),
        (
            "<math><mtable><mtr><mtd>1</mtd><mtd>2</mtd></mtr><mtr><mtd>3</mtd></mtr></mtable></math>",
            "[1, 2; 3]",
        ),
        ("<math><semantics><mn>7</mn><annotation>7</annotation></semantics></math>", "7"),
        ('<p><img src="e.png" data-equation-content="x&lt;2"></p>', "x<2"),
        ("<p>Run:</p><pre>if x:\n    y()</pre>", "Run:\nif x:\n    y()"),
        ("See ![](http://example.org/a.png) here", "See [image] here"),
    ],
)
def test_html_becomes_text(body, text):
    assert plain_text(body) == text


@pytest.mark.parametrize(
    "text", ["a < b > c", "a<b and c>d", "What does <div> do?", "<br>", "List<int>", "x&not y", "R&D\n  next"]
)
def test_text_that_is_not_html_stays(text):
    assert plain_text(text) == text


@pytest.mark.corpus
def test_derived_clues_are_kvls(data_dir):
    files = list(data_dir.glob("kvl/data/*/es/*.csv"))
    rows = [row for file in files for row in csv.DictReader(file.read_text("utf-8").splitlines())]
    derived = [VocabularyItem.from_row({**row, "en_target_clue": ""}).en_target_clue for row in rows]
    assert len(rows) > 6000
    assert derived == [row["en_target_clue"] for row in rows]
