"""Training speed against a stock fp32 `Trainer` with random batches, on the same encoder and KVL items.

    python benchmarks/training.py [--encoder NAME] [--items N]

All sides fine-tune every layer in batches of 32, in processes of their own. The first steps are not timed.
"""

import argparse
import random
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import dataset_scripts

BATCH, WARM_STEPS, STOCK_STEPS = 32, 2, 8


def timed(side, encoder, rows):
    """Items a second, and peak memory in GB."""
    from transformers import Trainer

    stamps, step = [], Trainer.training_step

    def stamped(*args, **kwargs):
        stamps.append(time.perf_counter())
        return step(*args, **kwargs)

    Trainer.training_step = stamped
    with tempfile.TemporaryDirectory() as folder:
        side(encoder, rows, Path(folder))
    rate = BATCH * (len(stamps) - 1 - WARM_STEPS) / (stamps[-1] - stamps[WARM_STEPS])
    return rate, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def stock(encoder, rows, folder):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments

    tokenizer = AutoTokenizer.from_pretrained(encoder)
    fields = ("L1_source_word", "L1_context", "en_target_clue", "en_target_word")
    texts = [f" {tokenizer.sep_token} ".join(row[name] for name in fields) for row in rows]
    examples = [
        {**tokenizer(text), "labels": row["GLMM_score"]} for text, row in zip(texts, rows, strict=True)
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="FacebookAI/xlm-roberta-base")
    parser.add_argument("--items", type=int, default=2048)
    args = parser.parse_args()
    rows = random.Random(0).sample(dataset_scripts.load("kvl")["train"].to_list(), args.items + BATCH)
    results = {}
    default = partial(ours, lora_rank=12, encoder_dropout=0)  # as the default recipe trains its network
    for name, side in (("stock Trainer, fp32", stock), ("qde, all weights", ours), ("qde, LoRA", default)):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            results[name] = pool.submit(timed, side, args.encoder, rows).result()
    for name, (rate, memory) in results.items():
        print(f"{name:22}{rate:7.1f} items/s{rate / results['stock Trainer, fp32'][0]:6.1f}x{memory:6.1f} GB")


if __name__ == "__main__":
    main()
