"""A decoder language model as the encoder."""

import pytest
import torch
from tiny import question_rows, tokenizer, values, vocabulary_rows
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

from modeling_qde import InputError, load_model, train

QUICK = {
    "epochs": 6,
    "learning_rate": 3e-3,
    "head_learning_rate": 3e-3,
    "batch_size": 16,
    "gradient_accumulation": 1,
}


@pytest.fixture(scope="module")
def decoder(tmp_path_factory):
    """A tiny Llama, whose tokenizer has neither a separator nor a padding token."""
    folder, core = tmp_path_factory.mktemp("decoder"), tokenizer().backend_tokenizer
    core.post_processor = None
    PreTrainedTokenizerFast(tokenizer_object=core, unk_token="[UNK]").save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    AutoModel.from_config(AutoConfig.for_model("llama", vocab_size=141, **sizes)).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize(
    ("make", "label", "prompt"),
    [(vocabulary_rows, "GLMM_score", "{en_target_word}:"), (question_rows, "difficulty", "{question}:")],
)
def test_the_llm_recipe_learns_and_is_saved_whole(decoder, tmp_path, make, label, prompt):
    model = train(make(120), tmp_path / "m", recipe="llm", encoder=decoder, prompt=prompt, **QUICK)
    rows = make(40, seed=1)
    found, labels = values(model.predict(rows)), torch.tensor([row[label] for row in rows])
    assert (torch.tensor(found) - labels).square().mean().sqrt() < 0.75 * labels.std()
    assert values(load_model(tmp_path / "m").predict(rows, batch_size=1)) == pytest.approx(found, abs=1e-4)


def test_a_long_item_loses_its_passage_and_keeps_the_prompts_end(decoder, tmp_path):
    prompt = "p: {context} q: {question} a: {answer} d:"
    processor = train(
        question_rows(20), tmp_path / "m", encoder=decoder, prompt=prompt, max_length=16
    ).processor
    row = {"context": "abcdefghij", "question": "why", "choices": ["x", "y"], "key": "B"}
    tokens = processor.tokenizer.convert_ids_to_tokens(processor(row)["input_ids"][0])
    assert "".join(tokens).replace("##", "") == "p:abcdq:whya:yd:"


def test_a_prompt_that_names_no_field_is_refused(decoder, tmp_path):
    with pytest.raises(InputError, match=r"names \{stem\}; it may name context"):
        train(question_rows(20), tmp_path / "m", recipe="llm", encoder=decoder, prompt="{stem}")
