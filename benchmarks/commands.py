"""Every command from its start, and its Python call once imported, on a small and a large input.

QDE_DATA_DIR=DATA python benchmarks/commands.py [JOB ...]
"""

import argparse
import contextlib
import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measure import command, show, timed
from questions import read_bank

import dataset_scripts
import modeling_qde as qde

SEED = 2027
LLM, ENCODER = "HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilbert-base-uncased"


def saved(frame, name="items.jsonl"):
    frame.to_json(name, orient="records", lines=True)
    return name


def vocabulary(count, config="kvl"):
    return dataset_scripts.load(config)["train"].to_pandas().sample(count, random_state=SEED)


def questions(count):
    return saved(read_bank("asdiv").sample(count, random_state=SEED))


def document(words):
    text = Path(os.environ["QDE_DATA_DIR"], "corpus/us_history.txt").read_text("utf-8")
    Path("text.txt").write_text(" ".join(text.split(" ")[-words:]), "utf-8")
    return "text.txt"


# Each job writes its input, and returns its command line and its Python call.
def words(count):
    return f"words {document(count)} --l1 de --output out.csv", partial(qde.rank_words, "text.txt", l1="de")


def calibrate(count):
    rng, items = np.random.default_rng(SEED), 40
    right = rng.logistic(size=(count // items, items)) < rng.normal(size=(count // items, 1)) - rng.normal(
        size=items
    )
    pd.DataFrame(right.astype(int)).add_prefix("q").to_csv("answers.csv", index_label="user_id")
    return "calibrate answers.csv --output out.csv --report out.html", partial(
        calibration_page, "answers.csv"
    )


def calibration_page(answers):
    from modeling_qde.reports.calibration import calibration_report

    calibration_report(qde.calibrate(answers)).write("page.html")


def evaluate(count):
    items = vocabulary(count).assign(prediction=lambda f: f["GLMM_score"].round())
    call = partial(qde.evaluate, saved(items), predictions="items.jsonl")
    return "evaluate items.jsonl --predictions items.jsonl", lambda: call().metrics


def predict(count):
    return f"predict {saved(vocabulary(count))} --output out.csv", partial(qde.predict, "items.jsonl")


def train(count):
    return f"train --train {questions(count)} --output out", partial(qde.train, "items.jsonl", "model")


def folds(count):
    return f"evaluate {questions(count)} --folds 5", lambda: qde.cross_validate("items.jsonl", 5).metrics


def experiment(count):
    Path("grid.yaml").write_text(
        f"datasets: [{questions(count)}]\nfolds: 3\nvary: {{features: [true, false]}}"
    )
    return "experiment grid.yaml --output out", partial(qde.experiment, "grid.yaml", "runs")


def adapt(count):
    items = saved(vocabulary(count, "kvl:es").assign(L1="gl"))
    return f"adapt {items} --output out", partial(qde.adapt, items, "adapter")


def pretrain(count):
    call = partial(qde.pretrain, document(count), "encoder", encoder=ENCODER, epochs=1)
    return f"pretrain text.txt --encoder {ENCODER} --epochs 1 --output out", call


def rate(count):
    # The call would find the command's replies in the cache, so it gets other items.
    items = read_bank("arc").sample(2 * count)
    call = partial(qde.rate, saved(items[count:], "others.jsonl"), LLM, references=2)
    return f"rate {saved(items[:count])} --llm {LLM} --references 2 --output out.csv", call


def dataset(count):
    return f"dataset {saved(vocabulary(count))} --output out", partial(
        qde.export_dataset, "items.jsonl", "data"
    )


def model_of(size):
    if size == "packaged":
        return "default", None
    qde.train(questions(60), "model", encoder="sentence-transformers/all-MiniLM-L6-v2")
    return "model", "model"


def card(size):
    word, path = model_of(size)
    return f"card {word} --output out.md", partial(qde.write_card, path, "card.md")


def push(size):
    word, path = model_of(size)
    return f"push {word} me/model --dry-run", partial(qde.push, path, "me/model", dry_run=True)


SIZES = {
    words: (300, 300_000),
    calibrate: (1200, 2_000_000),
    evaluate: (100, 18_000),
    dataset: (100, 18_000),
    predict: (10, 1000),
    adapt: (50, 1000),
    train: (60, 1000),
    folds: (60, 600),
    experiment: (60, 600),
    pretrain: (1000, 10_000),
    rate: (5, 40),
    card: ("MiniLM", "packaged"),
    push: ("MiniLM", "packaged"),
}


def measure(job, size):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        line, call = job(size)
        seconds, _ = command(*line.split())
        return job.__name__, str(size), seconds, timed(call)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=[job.__name__ for job in SIZES])
    chosen = parser.parse_args().jobs
    for name in qde.__all__:
        getattr(qde, name)
    rows = [measure(job, size) for job, sizes in SIZES.items() if job.__name__ in chosen for size in sizes]
    show(rows, "job", "size", "command, s", "Python, s")


if __name__ == "__main__":
    main()
