import random

import pytest
from tiny import new_model

from modeling_qde import InputError
from modeling_qde.model.token_templates import shorten

WORD = {"en_target_word": "home", "L1": "es", "L1_source_word": "casa", "L1_context": "mi casa"}
QUESTION = {"context": "ab", "question": "cd", "choices": ["x", "y", "z"], "key": "A,C"}


def shown(model, row):
    tokens = model.processor.tokenizer.convert_ids_to_tokens(model.processor(row)["input_ids"][0])
    return " ".join(tokens).replace(" ##", "").replace(" _", "_")


def test_the_papers_vocabulary_input():
    assert shown(new_model(), WORD) == "[CLS] casa [SEP] mi casa [SEP] h___ [SEP] home [SEP]"


def test_a_long_context_is_cut_and_flagged():
    model, row = new_model(max_length=20), WORD | {"L1_context": "abcdef " * 99}
    assert shown(model, row) == "[CLS] casa [SEP] abc [SEP] h___ [SEP] home [SEP]"
    assert [result["truncated"] for result in model.predict([WORD | {"L1_context": "abc"}, row])] == [
        False,
        True,
    ]


def test_the_target_word_outlasts_everything_else():
    row = WORD | {"L1_source_word": "s" * 50, "en_target_word": "abcdefghi"}
    assert shown(new_model(max_length=16), row) == "[CLS] [SEP] [SEP] a_ [SEP] abcdefghi [SEP]"


def test_a_typed_separator_stays_text():
    assert shown(new_model(), WORD | {"L1_context": "[SEP]"}).count("[SEP]") == 4


@pytest.mark.parametrize(
    ("kind", "encoding", "expected"),
    [
        ("bert", "question", "[CLS] ab cd [SEP]"),
        ("bert", "correct", "[CLS] ab cd [SEP] x z [SEP]"),
        ("bert", "all", "[CLS] ab cd [SEP] x y z [SEP]"),
        ("xlm-roberta", "correct", "[CLS] ab cd [SEP] [SEP] x z [SEP]"),
    ],
)
def test_question_encodings(kind, encoding, expected):
    assert shown(new_model("question", kind, encoding=encoding), QUESTION) == expected


def test_a_question_pair_is_what_the_tokenizer_would_give():
    processor = new_model("question").processor
    expected = processor.tokenizer("ab cd", "x z", return_token_type_ids=True)
    assert {name: tensor[0].tolist() for name, tensor in processor(QUESTION).items()} == dict(expected)


def test_a_question_without_choices():
    assert shown(new_model("question"), {"question": "<p>a <b>b</b></p>"}) == "[CLS] a b [SEP]"


def test_the_passage_is_cut_before_the_question_and_choices():
    row = QUESTION | {"context": "p" * 90, "question": "q" * 8}
    assert shown(new_model("question", max_length=16), row) == "[CLS] ppp qqqqqqqq [SEP] x z [SEP]"


def test_shortening_fills_the_room_and_respects_the_order():
    rng = random.Random(0)
    for _ in range(300):
        tiers = [[list(range(rng.randint(0, 12))) for _ in range(rng.randint(1, 3))] for _ in range(3)]
        sizes, room = [sum(map(len, tier)) for tier in tiers], rng.randint(0, 60)
        assert shorten(tiers, room) == (sum(sizes) > room)
        left = [sum(map(len, tier)) for tier in tiers]
        assert sum(left) == min(room, sum(sizes))
        assert all(left[n] == sizes[n] or sum(left[:n]) == 0 for n in range(3))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (WORD | {"L1": "fr"}, "item 2.*trained on cn, es, not 'fr'"),
        (WORD | {"en_target_word": " "}, "item 2.*en_target_word.*empty"),
        ({"L1": "es"}, "item 2.*en_target_word"),
        ("house", "item 2 must be a dict"),
    ],
)
def test_a_bad_item_is_named(row, message):
    with pytest.raises(InputError, match=message):
        new_model(strata=["cn", "es"]).predict([WORD | {"L1": "zh"}, row])
