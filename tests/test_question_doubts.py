import random

import pytest
from tiny import question_rows

from modeling_qde import load_model
from modeling_qde.files import read_items
from modeling_qde.model.question_doubts import describe_bank, question_doubts

TEXT = """which what following explains reason people government trade between during period power states
change because river market price workers country write describe important result increase"""
ENGLISH = TEXT.split()


def english(count, seed):
    draw = random.Random(seed)
    rows = [
        {"question": " ".join(draw.sample(ENGLISH, 8)) + "?", "choices": draw.sample(ENGLISH, 3), "key": "B"}
        for _ in range(count)
    ]
    return read_items(rows).items


BANK = describe_bank(english(100, seed=0))


def test_new_questions_like_the_bank_raise_no_doubt():
    assert not any(question_doubts(english(200, seed=1), BANK))


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (
            {"question": "¿Cuál es la capital de Francia?", "choices": ["París", "Lyon"], "key": "A"},
            "language",
        ),
        ({"question": "法国的首都是哪里？", "choices": ["巴黎", "里昂"], "key": "A"}, "language"),
        ({"question": "asdf qwer zxcv?", "choices": ["xq", "zzk"], "key": "A"}, "garbled"),
        ({"question": "Which people trade?", "choices": ["workers", "states"]}, "no key"),
        ({"question": "Which people trade?"}, "no choices"),
        ({"question": "Which people " * 99, "choices": ["workers", "states"], "key": "A"}, "far longer"),
    ],
)
def test_a_question_unlike_the_bank_keeps_only_its_estimate(row, reason):
    (doubt,) = question_doubts(read_items([row]).items, BANK)
    assert reason in doubt.reason
    assert doubt.has_estimate


def test_the_model_says_why_a_result_is_blank(question_model):
    usual = question_rows(1, seed=5)[0]
    sound, unkeyed, empty = load_model(question_model).predict(
        [usual, usual | {"key": None}, {"question": "???"}]
    )
    assert sound["lower"] < sound["prediction"] < sound["upper"]
    assert unkeyed["prediction"] is not None
    assert (unkeyed["lower"], empty["prediction"]) == (None, None)
    assert "no key" in unkeyed["note"]
    assert "no word or number" in empty["note"]
