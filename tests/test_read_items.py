import pytest

from modeling_qde.files import read_items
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
        ([QUESTION, {"question": ""}], {}, "row 2, column question: it is empty"),
    ],
)
def test_faulty_banks(row, options, message):
    with pytest.raises(InputError, match=message):
        read_items(row, **options)


@pytest.mark.corpus
def test_every_enem_row_is_read(data_dir):
    bank = read_items(data_dir / "enem/items.jsonl", labelled=True, columns={"difficulty": "b"})
    assert len(bank.items) == 2156
    assert ["ABCDE"[item.correct[0]] for item in bank.items] == list(bank.table.frame["key"])
