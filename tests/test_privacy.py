import json
import random
import runpy
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from tiny import new_model, question_rows, vocabulary_rows

from modeling_qde import adapt, load_model, train
from modeling_qde.files import read_items
from modeling_qde.model.ngrams import letter_ngrams, word_ngrams
from modeling_qde.model.seen import has_seen, with_items
from modeling_qde.pretrained.secrecy import gives_away
from modeling_qde.training.fitting import fit
from modeling_qde.training.kernel_rows import STARTS
from modeling_qde.training.recipe import load_recipe

OLD = Path(__file__).parent / "saved" / "format-1"
gaps = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "privacy.py"))["gaps"]
LIMIT = 15  # points
SIZES = [120, 700, 3000]


@pytest.fixture(autouse=True)
def quick_fits(monkeypatch):
    """None of these changes what kind of weights are stored, or how many."""
    monkeypatch.setitem(STARTS, "vocabulary", replace(STARTS["vocabulary"], relevance_steps=4))
    monkeypatch.setattr("modeling_qde.training.kernel.SHARE_ROWS", 1000)
    monkeypatch.setattr("modeling_qde.training.kernel.SAMPLE_ROWS", 400)


def questions(count, seed=0):
    rows = [row for row in question_rows(3 * count, seed) if len(row["choices"]) == 4][:count]
    return [row | {"key": random.Random(row["item_id"]).choice("ABCD")} for row in rows]


def words(count, seed=0, l1="es"):
    """Items of a word alone, whose presence in the bank is all there is to find."""
    bank = read_items(vocabulary_rows(count, [l1], seed), labelled=True)
    noise = random.Random(seed)  # so that, as in a real bank, a label does not follow from the word
    items = [replace(item.reduced("word_only"), label=item.label + noise.gauss(0, 1)) for item in bank.items]
    return replace(bank, items=items)


def word_recipe(encoder, **settings):
    quick = {"epochs": 0, "lora_rank": 0, "kernel_points": 256, "readers": []}
    return load_recipe("vocabulary", encoder=encoder, **quick | settings)


@pytest.mark.parametrize("size", SIZES)
def test_keys_are_no_more_recoverable_than_those_of_other_questions(size, encoders, tmp_path):
    bank, recipe = read_items(questions(size), labelled=True), load_recipe("question", encoder=encoders())
    others = read_items(questions(500, seed=1), labelled=True).items
    assert gaps(fit(bank, recipe, tmp_path), bank.items, others, recipe).max() < LIMIT


@pytest.mark.parametrize("size", SIZES)
def test_target_words_are_no_more_recoverable_than_those_of_other_items(size, encoders, tmp_path):
    bank, recipe, memo = words(size), word_recipe(encoders()), {}
    assert (
        gaps(fit(bank, recipe, tmp_path, memo=memo), bank.items, words(500, 1).items, recipe, memo).max()
        < LIMIT
    )


@pytest.mark.parametrize("size", SIZES)
def test_an_adapter_does_not_give_away_its_target_words(size, lexical_model, encoders, tmp_path):
    bank, others = words(size, 2, "fr"), words(500, 3, "fr").items
    adapt(bank, tmp_path / "fr", model=lexical_model)
    merged, base = load_model(tmp_path / "fr"), load_model(lexical_model)
    assert gaps(merged, bank.items, others, word_recipe(encoders()), base=base).max() < LIMIT


def test_the_attacks_recover_the_keys_of_a_model_of_0_3_0(encoders):
    trained = read_items([row for row in question_rows(80) if len(row["choices"]) == 4], labelled=True).items
    others, recipe = (
        read_items(questions(300, seed=1), labelled=True).items,
        load_recipe("question", encoder=encoders()),
    )
    assert gaps(load_model(OLD / "question"), trained, others, recipe)["span"] > 2 * LIMIT


def test_the_attacks_recover_words_where_rows_are_kept(encoders, tmp_path):
    bank, recipe = words(120), word_recipe(encoders(), public_data=True)
    assert gaps(fit(bank, recipe, tmp_path), bank.items, words(500, 1).items, recipe)["nearest"] > 2 * LIMIT


def test_other_keys_change_only_a_few_stored_numbers(encoders, tmp_path, monkeypatch):
    monkeypatch.setattr("secrets.token_hex", lambda size: "salt")
    rows = questions(120)
    short = [
        {"question": f"{n} + 7?", "choices": [str(n + 7)], "key": "A", "difficulty": 0} for n in range(30)
    ]
    train(rows + short, tmp_path / "a", encoder=encoders())
    changed = [row | {"key": "A"} for row in rows] + [row | {"choices": ["many"]} for row in short]
    train(changed, tmp_path / "b", encoder=encoders())
    a, b = (load_file(tmp_path / name / "model.safetensors") for name in "ab")
    differing = {name: int((a[name] != b[name]).sum()) for name in a if not torch.equal(a[name], b[name])}
    assert differing.keys() <= {"kernel_head.coefficients", "kernel_head.offsets"}
    assert sum(differing.values()) <= 6


def test_wording_that_under_three_families_use_leaves_no_trace(encoders, tmp_path):
    rows = questions(120)
    for phrase, users in (("zebra quartz mumble", rows[:2]), ("common phrase here", rows[2:5])):
        for row in users:
            row["question"] += f" {phrase}"
    train(rows, tmp_path / "model", encoder=encoders())
    tensors = load_file(tmp_path / "model" / "model.safetensors")
    stored = {int(value) % 2**24 for name in tensors if "hashes" in name for value in tensors[name]}
    for ngrams in (word_ngrams, letter_ngrams):
        assert stored >= set(ngrams(["common phrase here"]))
        assert stored.isdisjoint(ngrams(["zebra quartz mumble"]))
    assert "common" not in json.loads((tmp_path / "model" / "config.json").read_text())["typical"]


def test_words_without_a_context_are_recognised_only_as_a_set():
    config = new_model().config
    items = words(200).items
    seen = with_items(torch.empty(0), config, items[:150], items[150:180])
    assert all(has_seen(seen, config, items[:180][::-1]))
    assert all(has_seen(seen, config, items[150:180]))
    assert sum(has_seen(seen, config, items[1:180])) > 100
    assert not any(has_seen(seen, config, [item])[0] for item in items)
    assert not any(has_seen(seen, config, items[180:]))


def test_an_item_is_recognised_whatever_its_key_or_word():
    question, word = read_items(questions(1)).items[0], words(1).items[0]
    word = replace(word, L1_source_word="casa", L1_context="la casa es grande")
    config = new_model().config
    seen = with_items(torch.empty(0), config, [question, word])
    changed = [
        replace(question, correct=(0, 1), choices=question.choices[::-1]),
        replace(word, en_target_word="x"),
    ]
    assert has_seen(seen, config, [*changed, replace(question, question="Other?")]) == [True, True, False]


def test_which_saved_models_give_away_their_bank(question_model, lexical_model, tmp_path):
    assert "answer keys" in gives_away(OLD / "question")
    assert all(
        "target words" in gives_away(OLD / name) for name in ("vocabulary", "vocabulary-paper", "adapter")
    )
    assert not any(map(gives_away, (OLD / "question-paper", question_model, lexical_model)))
    load_model(OLD / "question").save_pretrained(tmp_path)
    assert "answer keys" in gives_away(tmp_path)
