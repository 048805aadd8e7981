from dataclasses import replace

import pytest
import torch

from modeling_qde import load_model
from modeling_qde.model.items import QuestionItem
from modeling_qde.model.ngrams import ITEM_NGRAMS, Ngrams, letter_ngrams, word_ngrams
from modeling_qde.model.surface_features import blind_features, keyed_features

RIVER = {"question": "Which river floods?", "choices": ["The long river", "A long hill", "Sand"], "key": "A"}
ITEM = QuestionItem.from_row(RIVER)


def test_surface_features_of_a_question():
    keyed, blind = keyed_features(ITEM), blind_features(ITEM)
    assert (keyed["key_echo"], keyed["distractor_echo"], keyed["key_length_rank"]) == (0.5, 0, 1)
    assert (blind["choices"], blind["is_cloze"], blind["choices_most_echo"]) == (3, False, 0.5)
    assert blind["choices_overlap"] == pytest.approx(1 / 3)
    assert blind == blind_features(replace(ITEM, correct=(2,)))


def test_ngrams_ignore_case_and_which_number_and_part_a_script_without_spaces():
    assert word_ngrams(["Add 12 and 7."]) == word_ngrams(["add 35  AND 9."]) != word_ngrams(["add 3 and 9."])
    assert len(word_ngrams(["one two three"])) == 3 + 2 + 1
    assert set(word_ngrams(["首都"])) < set(word_ngrams(["法国的首都"]))
    assert len(letter_ngrams(["river"])) == len([" riv", "rive", "iver", "ver "])


def test_the_ngrams_of_a_long_item_come_from_all_of_it():
    words = [a + b + c for a in "abcdefghijklm" for b in "abcdefghijklm" for c in "abcdefghijklm"]
    (example,) = Ngrams(None).encode([QuestionItem(question=" ".join(words))], None)
    kept = set(example["ngrams"][:ITEM_NGRAMS].tolist())
    halves = [len(kept & set(word_ngrams([" ".join(half)]))) for half in (words[:1098], words[1098:])]
    assert halves == pytest.approx([ITEM_NGRAMS / 2] * 2, rel=0.15)


def test_only_the_key_blocks_show_the_key_and_nothing_shows_the_order_or_batch_mates(question_model):
    model = load_model(question_model)
    shuffled = RIVER | {"choices": RIVER["choices"][::-1], "key": "C"}
    others = [{"question": "Why?"}, {"question": "Which?", "choices": list("abcdef"), "key": "AB"}]
    with torch.no_grad():
        first, reordered, rekeyed, *rest = model.kernel_inputs(
            dict(model.processor([RIVER, shuffled, RIVER | {"key": "C"}, *others]))
        )
        alone = [model.kernel_inputs(dict(model.processor([row])))[0] for row in (RIVER, *others)]
    is_key = torch.tensor([block.kind == "key" for block in model.blocks for _ in range(block.width)])
    torch.testing.assert_close(first, reordered)
    torch.testing.assert_close(first[~is_key], rekeyed[~is_key])
    torch.testing.assert_close([first, *rest], alone)
    assert (first[is_key] != rekeyed[is_key]).sum() == 4
