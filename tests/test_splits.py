"""Families of items, and the splits that keep them together."""

import hashlib
import random
from dataclasses import replace

import numpy as np
import pytest

from modeling_qde import InputError
from modeling_qde.files import folds_by_item, item_groups, read_items, split_by_item
from modeling_qde.files.splits import kin_of
from modeling_qde.model.items import QuestionItem

SCRIPTS = {  # the letters, the lengths of a word, and what parts words
    "latin": ("abcdefghijklmnopqrstuvwxyz", (3, 9), " "),
    "cyrillic": ("абвгдежзиклмнопрстуфхцчшэюя", (3, 9), " "),
    "hindi": ("कखगघचजटडतदनपबमयरलवसहािीुेो", (3, 7), " "),
    "chinese": ([chr(code) for code in range(0x4E00, 0x5200)], (2, 2), ""),
    "thai": ([chr(code) for code in range(0x0E01, 0x0E2F)], (3, 5), ""),
}


def made_up(rng, count, script="latin"):
    letters, lengths, _ = SCRIPTS[script]
    return ["".join(rng.choices(letters, k=rng.randint(*lengths))) for _ in range(count)]


def sentence(rng, count):
    return " ".join(made_up(rng, count))


def partition(groups):
    return sorted(np.flatnonzero(groups == group).tolist() for group in set(groups))


def words(l1s, count=50):
    word = {"L1_source_word": "casa", "L1_context": ""}
    rows = [word | {"en_target_word": f"w{n}", "L1": l1, "item_id": n} for l1 in l1s for n in range(count)]
    return read_items(rows).items


def test_held_out_words_are_those_of_the_least_hashes_in_any_order_and_l1():
    items = words(["es", "de", "cn"])
    random.Random(0).shuffle(items)
    for seed in (0, 1):
        order = sorted(
            (f"w{n}" for n in range(50)), key=lambda w: hashlib.sha256(f"{seed}:{w}".encode()).digest()
        )
        kept, held = split_by_item(items, 0.2, seed)
        assert (len(held), sorted(kept + held)) == (30, list(range(150)))
        assert {items[row].en_target_word for row in held} == set(order[:10])
        assert {items[row].en_target_word for row in folds_by_item(items, 4, seed)[1]} == set(order[1::4])


def test_rows_are_linked_through_ids_shuffled_choices_and_the_family_column():
    items = [
        QuestionItem("One?", item_id="a"),
        QuestionItem("Reworded?", choices=("x", "y"), item_id="a"),
        QuestionItem("reworded?  ", choices=("y", "x"), item_id="b"),
        QuestionItem("Two?", family="a"),
        QuestionItem("Three?", family="a"),
        QuestionItem("Four?"),
    ]
    assert partition(item_groups(items)) == [[0, 1, 2], [3, 4], [5]]
    assert partition(item_groups(items, clones=False)) == [[0, 1, 2], [3], [4], [5]]
    assert item_groups(items[::-1]).tolist() == item_groups(items).tolist()[::-1]


@pytest.mark.parametrize("script", SCRIPTS)
def test_clones_of_a_template_are_found_in_any_script(script):
    rng, items, space = random.Random(0), [], SCRIPTS[script][2]
    for _ in range(40):
        template = made_up(rng, 14, script)
        for _ in range(4):
            template[3], template[9] = made_up(rng, 1, script)[0], str(rng.randrange(2000))
            items.append(QuestionItem(space.join(template), choices=tuple(made_up(rng, 4, script))))
    assert partition(item_groups(items)) == np.arange(160).reshape(40, 4).tolist()


def test_a_passage_makes_a_family_and_a_question_asked_of_every_passage_does_not():
    rng, items = random.Random(0), []
    usual = sentence(rng, 20)
    for number in range(20):
        passage = sentence(rng, 30)
        for stem in (usual, *(sentence(rng, 30) for _ in range(5))):
            items.append(QuestionItem(stem, passage) if number % 2 else QuestionItem(f"{passage} {stem}"))
    assert partition(item_groups(items)) == np.arange(120).reshape(20, 6).tolist()


@pytest.mark.parametrize("count", [60, 400])
@pytest.mark.parametrize(
    "stem",
    [
        "Which of the following best describes {}?",
        "Which of the following statements is true?",
        "Read each of the four statements below with great care, and then mark on your answer sheet the one "
        "that best completes or explains the following expression: {}",
    ],
)
def test_a_stock_phrase_makes_no_family(stem, count):
    rng = random.Random(0)
    items = [
        QuestionItem(stem.format(sentence(rng, 2)), choices=tuple(made_up(rng, 4))) for _ in range(count)
    ]
    assert len(set(item_groups(items))) == count


def test_a_chain_of_resemblances_makes_no_giant_family():
    text = made_up(random.Random(0), 420)
    items = [QuestionItem(" ".join(text[start : start + 10])) for start in range(0, 400, 2)]
    assert np.bincount(item_groups(items)).max() <= 10


def test_folds_cover_each_row_once_and_share_no_id_or_text():
    rng = random.Random(0)
    texts = made_up(rng, 90)
    for seed in range(20):
        items = [QuestionItem(rng.choice(texts), item_id=str(rng.randrange(90))) for _ in range(60)]
        folds = folds_by_item(items, 4, seed)
        assert sorted(i for fold in folds for i in fold) == list(range(60))
        marks = [{mark for i in fold for mark in (items[i].question, items[i].item_id)} for fold in folds]
        assert all(marks)
        assert sum(map(len, marks)) == len(set().union(*marks))


def test_a_large_family_is_not_held_out_and_leaves_the_folds_even():
    rng = random.Random(0)
    items = [QuestionItem(sentence(rng, 6), family="large" if n < 25 else None) for n in range(100)]
    for seed in range(20):
        assert min(split_by_item(items, 0.2, seed)[1]) >= 25
        assert list(map(len, folds_by_item(items, 4, seed))) == [25] * 4


def test_a_bank_of_one_template_is_split_by_item():
    items = [QuestionItem(f"What is {n} + {n + 7}?") for n in range(50)]
    assert len(set(item_groups(items))) == 1
    assert len(split_by_item(items, 0.2, 0)[1]) == 10


def test_kin_in_another_file_are_not_found_by_id_or_across_parts_of_speech():
    old = [QuestionItem("How many legs have 3 spiders and 2 beetles?", item_id="1")]
    new = [QuestionItem("Why?", item_id="1"), QuestionItem("How many legs have 5 spiders and 9 beetles?")]
    assert kin_of(new, old).tolist() == [False, True]
    noun = replace(words(["es"])[0], en_target_pos="noun")
    assert kin_of([replace(noun, L1="de"), replace(noun, en_target_pos="verb")], [noun]).tolist() == [
        True,
        False,
    ]


def test_too_few_items_to_split():
    with pytest.raises(InputError, match="needs 2 different items"):
        split_by_item(words(["es", "de"], count=1), 0.1, 0)
    assert list(map(len, split_by_item(words(["es"], count=2), 0.01, 0))) == [1, 1]
