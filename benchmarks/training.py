"""Training against a stock fp32 `Trainer` with random batches, on the same encoder and KVL items.

All sides fine-tune every layer in batches of 32, and their first steps are not timed. The share of the peak
is the rate of the encoder's matrix products, on real tokens, over that of one large product.
"""

import argparse
import json
import random
import tempfile
import time
from functools import partial
from pathlib import Path

from measure import BASELINE, apart, command, peak_mb, show, stock_text, timed

import dataset_scripts

BATCH, WARM_STEPS, STOCK_STEPS = 32, 4, 8
BASELINE_EPOCHS = 5


def rate(side, encoder, rows):
    """Items a second, and peak memory."""
    from transformers import Trainer

    stamps, step = [], Trainer.training_step

    def stamped(*args, **kwargs):
        stamps.append(time.perf_counter())
        return step(*args, **kwargs)

    Trainer.training_step = stamped
    with tempfile.TemporaryDirectory() as folder:
        side(encoder, rows, Path(folder))
    return BATCH * (len(stamps) - 1 - WARM_STEPS) / (stamps[-1] - stamps[WARM_STEPS]), peak_mb()


def stock(encoder, rows, folder):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments

    tokenizer = AutoTokenizer.from_pretrained(encoder)
    examples = [
        {**tokenizer(stock_text(row, tokenizer.sep_token)), "labels": row["GLMM_score"]} for row in rows
    ]
    arguments = TrainingArguments(
        folder, per_device_train_batch_size=BATCH, max_steps=WARM_STEPS + STOCK_STEPS + 1, save_strategy="no"
    )
    model = AutoModelForSequenceClassification.from_pretrained(encoder, num_labels=1)
    Trainer(model, arguments, train_dataset=examples, processing_class=tokenizer).train()


def ours(encoder, rows, folder, **settings):
    from modeling_qde import train

    recipe = folder / "plain.yaml"  # every setting at its default: the multi-task model, no LoRA
    recipe.write_text("epochs: 1")
    train(rows[BATCH:], folder / "model", validation=rows[:BATCH], recipe=recipe, encoder=encoder, **settings)


def peak_passes(name, rows):
    """How many passes of an item through the encoder's matrices a second would allow, at the peak rate."""
    import torch

    from modeling_qde.model.acceleration import PackedMatrix, can_pack, has_bf16
    from modeling_qde.pretrained import load_encoder
    from modeling_qde.processes.group import best_device

    encoder, tokenizer = load_encoder(name)
    tokens = sum(len(tokenizer(stock_text(row, tokenizer.sep_token))["input_ids"]) for row in rows) / len(
        rows
    )
    weights = sum(m.weight.numel() for m in encoder.modules() if isinstance(m, torch.nn.Linear))
    device = best_device().type
    dtype, size = torch.bfloat16 if has_bf16(device) else torch.float32, 1024 if device == "cpu" else 8192
    matrix = torch.randn(size, size, dtype=dtype, device=device)
    product = PackedMatrix(matrix, None, dtype) if can_pack(device, dtype) else matrix.matmul
    seconds = min(timed(lambda: product(matrix)[0, 0].item()) for _ in range(100))
    print(f"Peak: {2 * size**3 / seconds / 1e9:,.0f} GFLOP/s in {dtype}")
    return size**3 / seconds / (tokens * weights)


def time_to_accuracy(stock_seconds):
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        seconds, peak = command(
            "train", "--dataset", "kvl", "--recipe", "small", "--holdout", 0.07, "--output", model
        )
        scores = json.loads((model / "config.json").read_bytes())["record"]["results"]["validation"]
    errors = {l1: own["rmse"] for l1, own in scores.items() if l1 != "all"}
    row = (
        *errors.values(),
        sum(errors.values()) / len(errors),
        seconds,
        stock_seconds,
        stock_seconds / seconds,
        peak,
    )
    headers = (*errors, "mean", "seconds", "stock", "ratio", "MB")
    show(
        [row],
        *headers,
        title="The small recipe's dev RMSE and whole time, against five stock epochs, extrapolated",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default=BASELINE)
    parser.add_argument("--items", type=int, default=2048)
    args = parser.parse_args()
    kvl = dataset_scripts.load("kvl")["train"].to_list()
    rows = random.Random(0).sample(kvl, args.items + BATCH)
    # Each side's passes through the matrices: forward, backward and, for weights that train, their gradient.
    sides = {
        "stock Trainer, fp32": (stock, 3),
        "qde, LoRA, no dropout": (partial(ours, lora_rank=12, encoder_dropout=0), 2),
        "qde, all layers, dropout": (ours, 3),
    }
    limit, table = apart(peak_passes, args.encoder, rows), []
    for name, (side, passes) in sides.items():
        own, peak = apart(rate, side, args.encoder, rows)
        table.append((name, own, own / table[0][1] if table else 1.0, f"{own * passes / limit:.0%}", peak))
    show(table, "trainer", "items/s", "ratio", "of the peak", "MB")
    if args.encoder == BASELINE:
        time_to_accuracy(BASELINE_EPOCHS * len(kvl) / table[0][1])


if __name__ == "__main__":
    main()
