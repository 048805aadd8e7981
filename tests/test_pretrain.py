import random

import pytest
import torch
from tiny import ARCHITECTURES, encoder_config, question_rows
from transformers import AutoModelForMaskedLM

from modeling_qde import InputError, pretrain, train
from modeling_qde.training.masked_lm import MaskedOnly
from modeling_qde.training.pretrain import read_paragraphs


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_scoring_only_masked_tokens_gives_the_stock_loss(kind):
    torch.manual_seed(0)
    model, ids = AutoModelForMaskedLM.from_config(encoder_config(kind)).eval(), torch.randint(5, 99, (3, 12))
    batch = {
        "input_ids": ids,
        "attention_mask": torch.ones_like(ids),
        "labels": ids.where(ids % 3 == 0, -100),
    }
    assert MaskedOnly(model)(**batch)["loss"].item() == pytest.approx(model(**batch).loss.item(), abs=1e-5)


def test_the_loss_falls_and_the_result_is_an_encoder(encoders, tmp_path):
    rng = random.Random(0)
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a.TXT").write_text(
        "\n".join(" ".join(rng.choices(["abc", "cab", "bca"], k=20)) for _ in range(99))
    )
    losses = pretrain(
        tmp_path / "notes",
        tmp_path / "encoder",
        encoder=encoders(),
        learning_rate=1e-2,
        max_length=32,
        freeze_embeddings=False,
    )
    assert losses["loss_after"] < losses["loss_before"] - 1
    model = train(question_rows(20), tmp_path / "model", encoder=tmp_path / "encoder", kernel_points=8)
    tuned = (
        AutoModelForMaskedLM.from_pretrained(tmp_path / "encoder").bert.encoder.layer[0].output.dense.weight
    )
    assert torch.equal(model.encoder.encoder.layer[0].output.dense.weight, tuned)


def test_repeated_lines_count_once_and_too_little_is_refused(encoders, tmp_path):
    (tmp_path / "a.txt").write_text("one\n\ntwo\r\n one\n")
    assert read_paragraphs(tmp_path) == ["one", "two"]
    with pytest.raises(InputError, match="too short"):
        pretrain(tmp_path / "a.txt", tmp_path / "out", encoder=encoders())
    with pytest.raises(InputError, match="neither a text file nor a folder"):
        pretrain(tmp_path / "absent", tmp_path / "out")
