import random

import pandas as pd
import pytest

from modeling_qde.files import read_items, read_items_in_parts, reading, write_table
from modeling_qde.model.errors import InputError
from modeling_qde.model.items import QuestionItem

WORD = {"en_target_word": "house", "L1": "es", "L1_source_word": "casa", "L1_context": "Mi casa."}
QUESTION = {"question": "2 + 2?", "choices": ["3", "4"], "key": "B"}


def test_the_task_and_direction_follow_from_the_columns():
    words = read_items({**WORD, "glmm score": "1,5"}, labelled=True)
    assert (words.task, words.label_name, words.higher_is) == ("vocabulary", "GLMM_score", "easier")
    assert words.items[0].label == 1.5
    questions = read_items([{**QUESTION, "b": -1}], labelled=True, columns={"difficulty": "b"})
    assert (questions.task, questions.higher_is) == ("question", "harder")
    assert questions.items == [QuestionItem("2 + 2?", choices=("3", "4"), correct=(1,), label=-1)]
    assert read_items(questions, labelled=True) is questions


def test_labels_are_read_only_on_request():
    assert read_items({**QUESTION, "difficulty": "unknown"}).items[0].label is None
    assert read_items(read_items({**QUESTION, "difficulty": 2}), labelled=True).items[0].label == 2


def test_two_label_columns_need_a_choice():
    row = {**WORD, "GLMM_score": 1, "difficulty": -1}
    with pytest.raises(InputError, match="opposite directions"):
        read_items(row, labelled=True)
    assert read_items(row, labelled=True, columns={"difficulty": "difficulty"}).items[0].label == -1


def test_an_error_names_the_file_row_and_header(tmp_path):
    path = tmp_path / "bank.csv"
    path.write_text("Stem,choice_a,choice_b,Answer\nOne?,x,y,A\n\nTwo?,x,y,C\n")
    with pytest.raises(InputError, match=r"bank\.csv, row 4, column Answer: 'C' matches none"):
        read_items(path, columns={"question": "Stem", "key": "Answer"})


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ({"Prompt": "Why?"}, {}, "'question': 'Prompt'"),
        ({"en_target_word": "a", "L1_context": ""}, {}, "no column L1"),
        (QUESTION, {"task": "vocabulary"}, "holds question items"),
        ({**QUESTION, "b": 1}, {"labelled": True}, "no label column.*'difficulty': 'b'"),
        ({**QUESTION, "difficulty": "hard"}, {"labelled": True}, "row 1, column difficulty: 'hard'"),
        ({**QUESTION, "contxt": "A passage."}, {}, "'context': 'contxt'"),
        ({"question": "Why?", "Val A": "x", "Val B": "y", "Val C": "z"}, {}, "seem to hold them"),
        ({"Question Type": "MC", "Wording": "Why?"}, {}, "'question': 'HEADER'"),
        ({"en_target_word": "a", "L1": "es", "Context": "Un a."}, {}, "'L1_context': 'Context'"),
        ({"question": "Why?", "A": "x", "B": "y", "Oikea": "B"}, {}, "'key': 'Oikea'"),
        (
            {"question": ["a?", "b?"], "one": ["x", "y"], "two": ["p", "q"], "key": ["x", "q"]},
            {},
            "seem to hold",
        ),
        ({**QUESTION, "p": 58}, {"labelled": True}, "'percent_correct': 'p'"),
        (
            {**QUESTION, "percent_correct": 101},
            {"labelled": True},
            "row 1, column percent_correct: 101 is not",
        ),
        (
            {**QUESTION, "percent_correct": 0.58},
            {"labelled": True},
            "'proportion_correct': 'percent_correct'",
        ),
        (
            {**QUESTION, "proportion_correct": 58},
            {"labelled": True},
            "'percent_correct': 'proportion_correct'",
        ),
        (
            {**QUESTION, "% correct": 58},
            {"labelled": True, "columns": {"difficulty": "% correct"}},
            "opposite",
        ),
        ({**QUESTION, "grade": 5}, {"labelled": True, "label": "grade"}, "higher_is='easier' or"),
        ({**QUESTION, "difficulty": 5, "se": -1}, {"labelled": True}, "column se: it is negative"),
        ({**QUESTION, "difficulty": 5}, {"labelled": True, "covariates": ["difficulty"]}, "is the label"),
        ({**QUESTION, "rating": 5}, {"covariates": ["ratign"]}, "no column 'ratign'.*Did you mean 'rating'"),
        ([QUESTION, {"question": ""}], {}, "row 2, column question: it is empty"),
    ],
)
def test_faulty_banks(row, options, message):
    with pytest.raises(InputError, match=message):
        read_items(row, **options)


CALIBRATED = {
    **QUESTION,
    "difficulty": -1,
    "se": 0.2,
    "responses": 80,
    "proportion_correct": 0.7,
    "discrimination": 2,
}


@pytest.mark.parametrize(
    ("row", "options", "expected"),
    [
        (CALIBRATED, {}, ("difficulty", "harder", -1, 0.2, 80)),
        (CALIBRATED, {"label": "proportion_correct"}, ("proportion_correct", "easier", 0.7, None, 80)),
        (CALIBRATED, {"label": "discrimination"}, ("discrimination", None, 2, None, 80)),
        (CALIBRATED, {"higher_is": "easier"}, ("difficulty", "easier", -1, 0.2, 80)),
        ({"Percent correct": "58 %", "SE": "2,5"}, {}, ("percent_correct", "easier", 58, 2.5, None)),
        ({"proportion_correct": "58%"}, {}, ("proportion_correct", "easier", 0.58, None, None)),
        (
            {"grade": 5, "se": ""},
            {"label": "grade", "higher_is": "harder"},
            ("grade", "harder", 5, None, None),
        ),
        (
            {"difficulty": 0.7},
            {"columns": {"proportion_correct": "difficulty"}},
            ("proportion_correct", "easier", 0.7, None, None),
        ),
    ],
)
def test_labels_as_banks_keep_them(row, options, expected):
    bank = read_items(QUESTION | row, labelled=True, **options)
    item = bank.items[0]
    assert (bank.label_name, bank.higher_is, item.label, item.label_se, item.responses) == expected


def test_covariates_are_read_only_when_named():
    source = {
        "question": ["a?", "b?", "c?"],
        "Rating": ["1,50", "NA", 3.0],
        "bloom": ["use", "", "1,5"],
        "x": [1] * 3,
    }
    bank = read_items(source, covariates=["rating", "bloom"])
    assert [[text for _, text in item.covariates] for item in bank.items] == [
        ["1.5", "use"],
        ["", ""],
        ["3", "1,5"],
    ]
    assert bank.items[0].covariates[0][0] == "rating" and bank.spare == ("x",)
    assert read_items(source).items[0].covariates == ()


def test_a_remembered_mapping_applies_only_where_it_can():
    remembered = {"group": "Subject", "difficulty": "b", "key": "", "user_id": "Pupil"}
    assert read_items(QUESTION | {"subject": "sums"}, remembered=remembered).items[0].group == "sums"
    item = read_items(
        QUESTION | {"group": "maths"}, remembered=remembered, columns={"difficulty": "b"}
    ).items[0]
    assert (item.group, item.correct) == ("maths", (1,))
    both = QUESTION | {"Subject": "sums", "Year": "4"}
    assert read_items(both, remembered=remembered, columns={"group": "Year"}).items[0].group == "4"


def test_examples_shown_to_a_language_model_are_not_labelled_items():
    source = {"question": ["a?", "b?"], "difficulty": [1, 2], "llm_example": [1, 0]}
    bank = read_items(source, labelled=True)
    assert [item.label for item in bank.items] == [2] and bank.table.where(0).endswith("row 2")
    assert len(read_items(source)) == len(read_items(source, labelled=True, keep_examples=True)) == 2


def keys(rows, **options):
    source = [{"question": "Which?", "options": choices, "Answer": key} for choices, key in rows]
    return [item.correct for item in read_items(source, **options).items]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("style", ["letter", "text", "from_0", "from_1"])
def test_any_style_of_key_is_found_from_its_column(seed, style):
    rng = random.Random(seed)
    rows = [(rng.sample("01234ABCDx", 4), place % 4) for place in range(40)]
    write = {
        "letter": lambda c, i: "ABCD"[i],
        "text": lambda c, i: c[i],
        "from_0": lambda c, i: i,
        "from_1": lambda c, i: i + 1,
    }
    assert keys([(c, write[style](c, i)) for c, i in rows]) == [(i,) for _, i in rows]


def test_two_readings_need_an_option():
    rows = [(["x", "y", "z"], 1), (["x", "y", "z"], 2)]
    with pytest.raises(InputError, match=r"'key_from_1': 'Answer'.*'key_from_0': 'Answer'"):
        keys(rows)
    assert keys(rows, columns={"key_from_0": "Answer"}) == [(1,), (2,)]
    assert keys(rows, columns={"key_from_1": "Answer"}) == [(0,), (1,)]
    assert keys(rows, columns={"key": ""}) == [(), ()]
    with pytest.raises(InputError, match="'key_text'"):
        keys([(["2", "3", "1"], 3), (["3", "1", "2"], 1)])


def test_a_slip_in_a_column_of_positions_is_named():
    with pytest.raises(InputError, match=r"row 3, column Answer: '7' matches none.*from 0"):
        keys([(["x", "y"], 0), (["x", "y"], 1), (["x", "y"], 7)])


def test_a_letter_among_open_answers_is_an_answer():
    bank = read_items({"question": ["x + 0?", "1 + 1?"], "answer": ["x", "2"]})
    assert [item.choices for item in bank.items] == [("x",), ("2",)]


def test_keys_are_settled_across_the_parts_of_a_file(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "PART", reading.Request(characters=50))
    (tmp_path / "t.csv").write_text("question,A,B,C,answer\n" + "Which?,x,y,z,1\n" * 30 + "Which?,x,y,z,0\n")
    parts = list(read_items_in_parts(tmp_path / "t.csv")())
    assert len(parts) > 2 and [item.correct for part in parts for item in part.items] == [(1,)] * 30 + [(0,)]


@pytest.mark.parametrize("first", ["Question #", "Question", "No."])
def test_a_quiz_sites_template(tmp_path, first):
    header = [
        first,
        "Question Text",
        "Answer 1 - short",
        "Answer 2\n(Optional)",
        "Time (s)",
        "Correct Answer(s) - by number",
    ]
    rows = [header, [1, "2 + 2?", 3, 4, 20, 2], [2, "Odd?", 5, 7, 20, "1,2"]]
    rows += [[number, None, None, None, 20, None] for number in range(3, 30)]
    write_table(
        pd.DataFrame(rows, dtype=object).set_axis(["Template", *[""] * 5], axis=1), tmp_path / "t.xlsx"
    )
    expected = [QuestionItem("2 + 2?", "", ("3", "4"), (1,)), QuestionItem("Odd?", "", ("5", "7"), (0, 1))]
    assert read_items(tmp_path / "t.xlsx").items == expected


@pytest.mark.parametrize(
    "text", ["house\ntree\n", "One line.", 'He came, saw.\n"Well, then," she said, twice.\nEnd, so.']
)
def test_plain_words_are_pointed_to_their_command(tmp_path, text):
    (tmp_path / "t.txt").write_text(text)
    with pytest.raises(InputError, match="qde words"):
        read_items(tmp_path / "t.txt")


@pytest.mark.corpus
def test_every_enem_row_is_read(data_dir):
    bank = read_items(data_dir / "enem/items.jsonl", labelled=True, columns={"difficulty": "b"})
    assert len(bank.items) == 2156
    assert ["ABCDE"[item.correct[0]] for item in bank.items] == list(bank.table.frame["key"])
