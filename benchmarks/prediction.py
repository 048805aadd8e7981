"""Prediction speed against the stock pipeline (XLM-R base, fp32, `batch_size=32`), on KVL's dev items.

    python benchmarks/prediction.py [--items N]

Models are loaded and warmed before the clock starts. The heads on XLM-R are untrained.
"""

import argparse
import random
import time

from transformers import pipeline

import dataset_scripts
from modeling_qde import MmBertForDifficultyWithPOSConfig, load_model
from modeling_qde.configuration_qde import VOCABULARY_FIELDS
from modeling_qde.loading import load_pretrained

ENCODER = "FacebookAI/xlm-roberta-base"
WARM = 32


def rate(predict, inputs):
    predict(inputs[:WARM])
    started = time.perf_counter()
    predict(inputs[WARM:])
    return (len(inputs) - WARM) / (time.perf_counter() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1000)
    rows = dataset_scripts.load("kvl")["validation"].to_list()
    rows = random.Random(0).sample(rows, parser.parse_args().items + WARM)

    stock = pipeline("text-classification", model=ENCODER, batch_size=32)
    texts = [f" {stock.tokenizer.sep_token} ".join(row[name] for name in VOCABULARY_FIELDS) for row in rows]
    rates = {"stock pipeline": rate(stock, texts)}
    parts = load_pretrained(
        {"encoder": ENCODER, "encoder_layers": None, "encoder_dropout": None, "readers": []}
    )
    plain = load_model(parts.assemble(MmBertForDifficultyWithPOSConfig(encoder_config=parts.encoder.config)))
    rates["qde, the same encoder"] = rate(plain.to(stock.device).predict, rows)
    rates["qde, the default model"] = rate(load_model().predict, rows)
    for name, own in rates.items():
        print(f"{name:24}{own:7.1f} items/s{own / rates['stock pipeline']:6.1f}x")


if __name__ == "__main__":
    main()
