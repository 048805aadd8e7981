import random

import pytest

from modeling_qde.files import folds_by_item, item_groups, read_items, split_by_item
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
        ({"Stem": "Why?"}, {}, "--column question=Stem"),
        ({"en_target_word": "a", "L1": "es", "L1_context": ""}, {}, "no column L1_source_word"),
        (QUESTION, {"task": "vocabulary"}, "holds question items"),
        ({**QUESTION, "b": 1}, {"labelled": True}, "no label column.*--column difficulty=b"),
        ({**QUESTION, "difficulty": "hard"}, {"labelled": True}, "row 1, column difficulty: 'hard'"),
        ({**QUESTION, "contxt": "A passage."}, {}, "--column context=contxt"),
        ({"question": "Why?", "Option A": "x"}, {}, "seems to hold choices"),
        ([QUESTION, {"question": ""}], {}, "row 2, column question: it is empty"),
    ],
)
def test_faulty_banks(row, options, message):
    with pytest.raises(InputError, match=message):
        read_items(row, **options)


def words(l1s, count=50):
    rows = [{**WORD, "en_target_word": f"w{n}", "L1": l1, "item_id": n} for l1 in l1s for n in range(count)]
    return read_items(rows).items


def held_words(items, seed=0):
    return {items[i].en_target_word for i in split_by_item(items, 0.2, seed)[1]}


def test_the_held_out_words_depend_on_the_seed_but_not_on_order_or_l1():
    three = words(["es", "de", "cn"])
    random.Random(0).shuffle(three)
    kept, held = split_by_item(three, 0.2, 0)
    assert (len(held), sorted(kept + held)) == (30, list(range(150)))
    assert held_words(three) == held_words(words(["de"])) != held_words(three, seed=1)


def test_rows_are_linked_through_ids_and_texts():
    items = [
        QuestionItem("One?", item_id="a"),
        QuestionItem("One, reworded?", choices=("x", "y"), item_id="a"),
        QuestionItem("one,  reworded?", choices=("y", "x"), item_id="b"),
        QuestionItem("Two?"),
        QuestionItem("Three?"),
    ]
    groups = item_groups(items).tolist()
    assert groups[0] == groups[1] == groups[2]
    assert set(groups) == {0, 1, 2}
    assert item_groups(items[::-1]).tolist() == groups[::-1]


def test_folds_cover_each_row_once_and_share_no_id_or_text():
    rng = random.Random(0)
    for seed in range(20):
        items = [QuestionItem(f"q{rng.randrange(90)}", item_id=str(rng.randrange(90))) for _ in range(60)]
        folds = folds_by_item(items, 4, seed)
        assert sorted(i for fold in folds for i in fold) == list(range(60))
        marks = [{mark for i in fold for mark in (items[i].question, items[i].item_id)} for fold in folds]
        assert all(marks)
        assert sum(map(len, marks)) == len(set().union(*marks))


def test_too_few_items_to_split():
    with pytest.raises(InputError, match="needs 2 different items"):
        split_by_item(words(["es", "de"], count=1), 0.1, 0)
    assert list(map(len, split_by_item(words(["es"], count=2), 0.01, 0))) == [1, 1]


@pytest.mark.corpus
def test_every_enem_row_is_read(data_dir):
    bank = read_items(data_dir / "enem/items.jsonl", labelled=True, columns={"difficulty": "b"})
    assert len(bank.items) == 2156
    assert ["ABCDE"[item.correct[0]] for item in bank.items] == list(bank.table.frame["key"])
