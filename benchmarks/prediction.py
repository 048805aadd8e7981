"""Prediction against the stock pipeline (fp32, `batch_size=32`) on the same encoder, in each interface.

The command is timed from its start, and so is the stock script beside it. The pipeline and the Python API
are timed once loaded and warm, as the stock one is. Past 320 items, the stock time is extrapolated. The
packaged model is compared with the same stock pipeline. No item is repeated.
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

import pandas as pd
from measure import BASELINE, apart, command, peak_mb, save_untrained, show, stock_text, timed

TEXTS = ("vocabulary", "short", "long")
INTERFACES = ("command", "pipeline", "python")
WARM, STRETCH = 8, 320


def sample(kind, count):
    """KVL's items, or NAEP's questions, which other questions lengthen to about 200 tokens."""
    import dataset_scripts

    rng = random.Random(0)
    if kind == "vocabulary":
        return rng.sample(dataset_scripts.load("kvl")["train"].to_list(), count)
    pool = dataset_scripts.load("naep")["train"].to_list()
    return [
        row
        | {"question": f"{number}. {row['question']}"}
        | {"context": " ".join(other["question"] for other in rng.sample(pool, 6 * (kind == "long")))}
        for number, row in enumerate(rng.choices(pool, k=count))
    ]


def each_size(predict, inputs, sizes):
    """Seconds for each size, on items that were not met before. One item's are the median of five."""
    predict(inputs[-WARM:])
    rest, seconds = iter(inputs), {}
    for size in sizes:
        runs = [timed(predict, [next(rest) for _ in range(size)]) for _ in range(5 if size == 1 else 1)]
        seconds[size] = statistics.median(runs)
    return seconds


def stock(encoder, rows, sizes):
    started = time.perf_counter()
    from transformers import pipeline

    pipe = pipeline(
        "text-classification", encoder, batch_size=32, dtype="float32", truncation=True, max_length=256
    )
    texts = [stock_text(row, pipe.tokenizer.sep_token) for row in rows]
    pipe(texts[-1])
    start_up = time.perf_counter() - started
    seconds = each_size(pipe, texts, {min(size, STRETCH) for size in sizes})
    return {n: seconds[min(n, STRETCH)] * max(1, n / STRETCH) for n in sizes}, start_up, peak_mb()


def loaded(interface, model, rows, sizes):
    from transformers import pipeline

    from modeling_qde import load_model

    if interface == "pipeline":
        predict = pipeline("text-regression", model=str(model), trust_remote_code=True)
    else:
        predict = load_model(model).predict
    return {size: (seconds, peak_mb()) for size, seconds in each_size(predict, rows, sizes).items()}


def commands(model, rows, sizes, folder):
    found, items = {}, folder / "items.jsonl"
    for size in sizes:
        pd.DataFrame(rows[:size]).to_json(items, orient="records", lines=True)
        found[size] = command("predict", items, "--model", model, "--output", folder / "estimates.csv")
    return found


def default_path():
    from modeling_qde import default_model_path

    return default_model_path()


def compare(kind, args, folder):
    rows = apart(sample, kind, sum(args.sizes) + WARM + 5)
    apart(save_untrained, "vocabulary" if kind == "vocabulary" else "question", args.encoder, folder / kind)
    models = {"same encoder": folder / kind}
    if kind == "vocabulary" and args.encoder == BASELINE:
        models["packaged"] = apart(default_path)
    theirs, start_up, their_peak = apart(stock, args.encoder, rows, args.sizes)
    for name, model in models.items():
        for interface in args.interfaces:
            if interface == "command":
                ours = commands(model, rows, args.sizes, folder)
            else:
                ours = apart(loaded, interface, model, rows, args.sizes)
            for size, (seconds, peak) in ours.items():
                other = theirs[size] + start_up * (interface == "command")
                yield name, interface, size, seconds, other, other / seconds, peak, their_peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default=BASELINE)
    parser.add_argument("--texts", nargs="+", choices=TEXTS, default=TEXTS)
    parser.add_argument("--sizes", nargs="+", type=int, default=(1, 100, 10_000))
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    args = parser.parse_args()
    for kind in args.texts:
        with tempfile.TemporaryDirectory() as folder:
            rows = list(compare(kind, args, Path(folder)))
        show(rows, "model", "interface", "items", "seconds", "stock", "ratio", "MB", "stock MB", title=kind)


if __name__ == "__main__":
    main()
