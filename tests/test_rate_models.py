"""Rating through a server that misbehaves, a model that runs here, and a real `transformers serve`."""

import os
import socket
import subprocess
import sys
import time

import pytest
import torch
from chat_server import expert, sums
from huggingface_hub import constants
from tiny import tokenizer
from transformers import AutoConfig, AutoModelForCausalLM

from modeling_qde import InputError, rate
from modeling_qde.files import read_items
from modeling_qde.rating.prompts import comparison

pytest_plugins = ["chat_server"]
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_passing_faults_change_nothing(chat):
    expected = rate(sums(4), chat.url)
    faults = [
        (429, {}),
        (503, b"<html>"),
        None,
        (200, b"not JSON"),
        (200, {"choices": []}),
        "Let me think",
        "slow",
    ]

    def model(prompt):
        fault = faults.pop() if faults and len(chat.requests) % 3 == 0 else expert(prompt)
        return time.sleep(2.1) if fault == "slow" else fault

    chat.models, chat.model = ["moody"], model
    assert rate(sums(4), chat.url, workers=1, timeout=2).equals(expected) and not faults


def test_a_rate_limit_is_waited_out_for_as_long_as_it_asks(chat):
    times = []

    def model(prompt):
        times.append(time.monotonic())
        return (429, {}, {"Retry-After": 1}) if len(times) == 1 else expert(prompt)

    chat.model = model
    assert rate(sums(1), chat.url)["llm_correct"].notna().all() and times[1] - times[0] >= 1


def test_a_stopped_run_resumes(chat):
    chat.model = lambda prompt: expert(prompt) if len(chat.requests) <= 10 else (429, {"error": "No quota"})
    with pytest.raises(InputError, match="429 No quota; the replies so far are kept"):
        rate(sums(6), chat.url, references=2, workers=1)
    answered, chat.requests, chat.model = chat.requests[:10], [], expert
    assert rate(sums(6), chat.url, references=2)["llm_difficulty"].notna().all()
    assert chat.requests and not any(asked in answered for asked in chat.requests)


def test_a_server_that_refuses_everything_is_soon_left_alone(chat):
    chat.model = lambda prompt: (400, {"detail": "No such model"})
    with pytest.raises(InputError, match=r"400 .*No such model"):
        rate(sums(100), chat.url, workers=1)
    assert len({asked["messages"][0]["content"] for asked in chat.requests}) == 20


def test_one_bad_item_gets_a_blank_and_its_reason(chat):
    rows = sums(4)
    replies = {rows[0]["question"]: (400, {"error": {"message": "Too long"}}), rows[1]["question"]: "No idea"}
    chat.model = lambda prompt: next((r for text, r in replies.items() if text in prompt), expert(prompt))
    rated = rate(rows, chat.url, bank=sums(2, seed=1))
    assert rated[["llm_correct", "llm_difficulty"]].isna().sum(axis=1).tolist() == [2, 2, 0, 0]
    assert "Too long" in rated["llm_note"][0] and "not understood" in rated["llm_note"][1]
    with pytest.raises(InputError, match="no item got an answer or a rating: the reply was not understood"):
        rate(rows[1:2], chat.url)


def test_a_server_that_refuses_probabilities_is_asked_without(chat):
    chat.model = lambda prompt: (400, {}) if chat.requests[-1].get("logprobs") else expert(prompt)
    assert rate(sums(3), chat.url, workers=1)["llm_correct"].notna().all()
    assert sum("logprobs" in asked for asked in chat.requests) == 1


def test_a_server_gets_its_own_key_and_never_the_hubs(chat, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    rate(sums(1), chat.url)
    monkeypatch.setenv("QDE_LLM_KEY", "mine")
    rate(sums(1, seed=1), f"{chat.url}/v1/")
    assert chat.keys == {"Bearer none", "Bearer mine"}
    chat.model = lambda prompt: (401, {"error": "Bad key"})
    with pytest.raises(InputError, match=r"401 Bad key.*QDE_LLM_KEY"):
        rate(sums(1, seed=2), chat.url)


def test_the_model_is_named_or_the_only_one(chat):
    chat.models = ["one", "two"]
    with pytest.raises(InputError, match=r"llm_name=\.\.\.: one, two"):
        rate(sums(1), chat.url)
    for name in chat.models:
        rate(sums(1), chat.url, llm_name=name)
    assert [asked["model"] for asked in chat.requests] == ["one", "two"]


@pytest.mark.parametrize(("kind", "settings"), [("llama", {}), ("mistral", {"sliding_window": 16})])
def test_a_local_model_gives_the_probabilities_of_a_plain_forward_pass(tmp_path, monkeypatch, kind, settings):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "num_key_value_heads": 2}
    config = AutoConfig.for_model(
        kind,
        vocab_size=141,
        num_hidden_layers=2,
        max_position_embeddings=512,
        initializer_range=0.5,
        **sizes,
        **settings,
    )
    rows, letters = sums(2), tokenizer()
    letters.chat_template = "{{ messages[0].content }} > "
    letters.save_pretrained(tmp_path / "llm")
    first, second = read_items(rows).items
    new = [*sums(2, seed=1), {"question": "word " * 200}, {"question": "Capital?", "key": "Paris"}]
    for seed in range(2):  # the second model is saved over the first
        torch.manual_seed(seed)
        model = AutoModelForCausalLM.from_config(config).eval()
        model.save_pretrained(tmp_path / "llm")

        def chance_of_a(one, other, model=model):
            text = comparison(one, other).text + " > Answer:"
            logits = model(torch.tensor([letters.encode(text, add_special_tokens=False)])).logits[0, -1]
            return logits[letters.convert_tokens_to_ids(["a", "b"])].softmax(0)[0].item()

        rated = rate(new, tmp_path / "llm", bank=rows, precision="fp32")
        either_order = [
            pytest.approx(
                [(1 - chance_of_a(a, item) + chance_of_a(item, b)) / 2 for item in read_items(new[:2]).items],
                abs=1e-4,
            )
            for a, b in ((first, second), (second, first))
        ]
        assert rated["llm_difficulty"][:2].tolist() in either_order
        assert "longer than the model's 512 tokens" in rated["llm_note"][2]
    with pytest.raises(InputError, match="cannot be opened as a language model"):
        rate(rows, tmp_path / "assets")


@pytest.fixture
def real_server(data_dir, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", SMALL_MODEL]
    with (tmp_path / "server.log").open("w") as log:
        server = subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--port", str(port), "--device", "cpu"],
            env=os.environ | {"HF_HUB_OFFLINE": "0"},
            stdout=log,
            stderr=log,
        )
    try:
        for _ in range(1200):
            assert server.poll() is None, (tmp_path / "server.log").read_text()
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.5)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait(60)


@pytest.mark.corpus
@pytest.mark.usefixtures("chat")
def test_a_real_server(real_server, monkeypatch):
    monkeypatch.setattr("modeling_qde.rating.replies.LONG_REPLY", 24)
    rows = [
        {"question": "What is the capital of France?", "key": "Paris"},
        {"question": "Which is an animal?", "choices": ["dog", "table"], "key": "A"},
    ]
    rated = rate(rows, real_server)
    assert rated["llm_correct"][0] == 1
    blank = rated["llm_difficulty"].isna()
    assert rated["llm_difficulty"][~blank].between(0, 1).all()
    assert rated["llm_note"][blank].str.contains("not understood").all()
    assert "server" not in "".join(rated["llm_note"])
