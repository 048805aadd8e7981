import math
import re

import numpy as np
import pandas as pd
import pytest
from chat_server import expert, sums
from scipy.stats import spearmanr

from modeling_qde import InputError, rate
from modeling_qde.cli import main
from modeling_qde.files import read_items, write_table
from modeling_qde.rating.replies import Prompt, Reply, understand

pytest_plugins = ["chat_server"]


def prompts(chat):
    return [asked["messages"][0]["content"] for asked in chat.requests]


def test_the_command_adds_answers_and_an_order_that_it_calls_unmeasured(chat, tmp_path, capsys):
    rows = sums(20)
    write_table(pd.DataFrame(rows), tmp_path / "bank.csv")
    command = ["rate", str(tmp_path / "bank.csv"), "--llm", chat.url, "--output"]
    assert main([*command, str(tmp_path / "rated.csv")]) == 0
    rated = pd.read_csv(tmp_path / "rated.csv")
    assert rated["item_id"].tolist() == [row["item_id"] for row in rows]
    assert rated["llm_correct"].tolist() == [int(row["difficulty"] < 5) for row in rows]
    assert spearmanr(rated["llm_difficulty"], rated["difficulty"]).statistic > 0.95
    assert set(rated["llm_note"]) == {"unmeasured"} and "unmeasured" in capsys.readouterr().out
    assert not rated["llm_example"].any() and not any("0123" in prompt for prompt in prompts(chat))
    assert not any("Key:" in prompt for prompt in prompts(chat) if "Item A" not in prompt)
    asked = len(chat.requests)
    assert (main([*command, str(tmp_path / "rated.csv")]), main([*command, str(tmp_path / "bank.csv")])) == (
        0,
        1,
    )
    assert len(chat.requests) == asked


@pytest.mark.parametrize("method", ["pairwise", "examples"])
def test_a_rating_depends_on_neither_the_order_nor_the_other_rows(chat, method):
    rows = sums(12)
    whole = rate(rows, chat.url, method=method, references=4)
    later = rate(rows[:2:-1], chat.url, method=method, references=4, bank=whole)
    np.testing.assert_array_equal(later["llm_difficulty"], whole["llm_difficulty"][:2:-1])


def test_a_liking_for_one_place_favours_no_item(chat, caplog):
    chat.model = lambda prompt: "A"
    assert set(rate(sums(6), chat.url)["llm_difficulty"]) == {0.5}
    assert "llm_difficulty is the same for every item" in caplog.text


def test_a_large_group_is_rated_against_its_own_kind(chat):
    rows = [row | {"group": "large" if n < 50 else "small"} for n, row in enumerate(sums(53))]
    rate(rows[48:], chat.url, bank=rows, references=2)
    groups = [re.findall("Group: (.*)", prompt) for prompt in prompts(chat) if "Item A" in prompt]
    assert groups.count(["large", "large"]) >= 4 and sum("small" in pair for pair in groups) == 6


@pytest.mark.parametrize(("label", "sign"), [("difficulty", 1), ("GLMM_score", -1)])
def test_no_item_sees_its_own_label_and_examples_are_left_out_later(chat, label, sign):
    rows = sums(20)
    for row in rows:
        row[label] = sign * row.pop("difficulty")
    rows += [row | {"item_id": f"{row['item_id']}b", "choices": ["maybe", "yes", "no"]} for row in rows]
    rated = rate(rows, chat.url, method="examples")
    lessons = [prompt.split("Rate this one") for prompt in prompts(chat) if "Rate this one" in prompt]
    taught = {
        pair for lesson, _ in lessons for pair in re.findall(r"#(\d+).*?Difficulty: (\d)", lesson, re.S)
    }
    assert [level for _, level in sorted(taught, key=lambda pair: int(pair[0]))] == list("12345")
    shown = rated["question"].str.extract(r"#(\d+)")[0].isin(dict(taught))
    assert shown.sum() == 10 and rated["llm_example"].tolist() == shown.tolist()
    assert not any(f"#{size}?" in asked for _, asked in lessons for size, _ in taught)
    assert rated["llm_difficulty"].isna().tolist() == shown.tolist()
    assert rated["llm_difficulty"][~shown].tolist() == (sign * rated[label][~shown] // 2 / 4).tolist()
    again = rate(rated, chat.url, prefix="other", references=2)
    kept = read_items(again, labelled=True).items
    assert [item.item_id for item in kept] == rated["item_id"][~shown].tolist()


def test_token_probabilities_are_used(chat):
    def model(prompt):
        chances = (
            {"4": 0.6, " 5": 0.2, "The": 0.2} if "Rate this" in prompt else {"A": 0.5, " B": 0.2, "B": 0.1}
        )
        top = [{"token": token, "logprob": math.log(chance)} for token, chance in chances.items()]
        return {
            "message": {"content": top[0]["token"]},
            "logprobs": {"content": [top[0] | {"top_logprobs": top}]},
        }

    chat.model = model
    row = rate(sums(1, seed=1), chat.url, method="examples", bank=sums(5)).iloc[0]
    assert (row["llm_correct"], row["llm_confidence"]) == (0, pytest.approx(0.3 / 0.8))
    assert row["llm_difficulty"] == pytest.approx((0.6 * 0.75 + 0.2) / 0.8)


@pytest.mark.parametrize(
    ("row", "said", "mark"),
    [
        ({"question": "Even?", "choices": [2, 3, 4], "key": "A, C"}, "C and A", 1),
        ({"question": "Even?", "choices": [2, 3, 4], "key": "A, C"}, "A", 0),
        ({"question": "Half of 7?", "key": "3.5"}, "It is 3.5.", 1),
        ({"question": "Half of 6?", "key": "3"}, "3.5", 0),
        ({"question": "1 - 4?", "key": "-3"}, "3", 0),
        ({"question": "How many?", "key": "9 (apples)"}, "Add 4 and 5.\n**Answer:** 9", 1),
        ({"question": "Why?"}, "Because", None),
        ({"en_target_word": "house", "L1": "es", "L1_source_word": "casa", "L1_context": ""}, "House.", 1),
        ({"en_target_word": "house", "L1": "es", "L1_source_word": "casa", "L1_context": ""}, "home", 0),
    ],
)
def test_answers_are_marked(chat, row, said, mark):
    chat.model = lambda prompt: "A" if "Item A" in prompt else said
    other = row | {name: "other" for name in ("question", "en_target_word") if name in row}
    found = rate([row, other], chat.url).iloc[0]
    assert "no answer to mark" in found["llm_note"] if mark is None else found["llm_correct"] == mark
    assert "house" not in prompts(chat)[0]


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        *(
            (said, "B")
            for said in ("B", " b.", "**B**", "(B) Mercury", "Option B is right", "B - it is nearest")
        ),
        *((said, "B") for said in ("A good guess. The answer is B.", "<think>A?</think>\nB", "Mercury!")),
        *(
            (said, "")
            for said in ("A good guess", "A or B", "A, B", "A. Venus\nB. Mercury", "D", "", "<think>A")
        ),
    ],
)
def test_only_a_clear_choice_is_taken(said, meant):
    assert understand(Prompt("", {"A": "Venus", "B": "Mercury", "C": "Mars"}), Reply(said)) == meant


@pytest.mark.parametrize(
    ("said", "meant"), [("Difficulty: 4", "4"), ("2/5", "2"), ("3.5", ""), ("12", ""), ("3 - 4", "")]
)
def test_only_a_clear_level_is_taken(said, meant):
    assert understand(Prompt("", {level: level for level in "12345"}), Reply(said)) == meant


def test_bad_input_is_named_before_anything_is_sent(chat):
    unlabelled = [{"question": row["question"]} for row in sums(8)]
    for rows, options, message in (
        (unlabelled, {"method": "examples"}, "no label column"),
        (sums(3), {"method": "examples"}, "5 examples need"),
        (sums(3), {"references": 1}, "references=1: it must be from 2"),
        ([sums(1)[0] | {"llm_note": "mine"}], {}, "already has the column llm_note"),
    ):
        with pytest.raises(InputError, match=message):
            rate(rows, chat.url, **options)
    assert chat.requests == []


def test_a_missing_comparison_does_not_move_an_item(chat):
    rows = sums(5)
    hardest, easiest = (pick(rows, key=lambda row: row["difficulty"])["question"] for pick in (max, min))
    new = [{"question": f"{name} #999?"} for name in ("first", "second")]
    chat.model = lambda prompt: "?" if "first" in prompt and easiest in prompt else expert(prompt)
    assert rate(new, chat.url, bank=rows)["llm_difficulty"].tolist() == [1, 1]
    chat.models, chat.model = ["other"], lambda p: "?" if "first" in p and hardest not in p else expert(p)
    assert rate(new, chat.url, bank=rows)["llm_difficulty"].isna().tolist() == [True, False]
