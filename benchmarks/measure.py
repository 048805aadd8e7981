"""What the benchmarks share: a fresh process for each side, and its peak memory."""

import multiprocessing
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import pandas as pd

from modeling_qde.cli.terminal import print_table

BASELINE = "FacebookAI/xlm-roberta-base"


def apart(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_mb(usage=None):
    peak = (usage or resource.getrusage(resource.RUSAGE_SELF)).ru_maxrss
    return round(peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


def timed(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def command(*words):
    """The seconds that a `qde` command takes from start to end, and its peak memory."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "modeling_qde", *map(str, words)], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"qde {words[0]} failed")
    return time.perf_counter() - started, peak_mb(usage)


def stock_text(row, separator):
    """A vocabulary item as the shared task's baseline reads it, or a question with its correct choice."""
    if "question" in row:
        parts = f"{row['context']} {row['question']}".strip(), row["choices"][ord(row["key"]) - ord("A")]
    else:
        parts = (row[name] for name in ("L1_source_word", "L1_context", "en_target_clue", "en_target_word"))
    return f" {separator} ".join(parts)


def save_untrained(task, encoder, folder, layers=None):
    """The paper's model for `task` on `encoder`. Its heads are random, which changes no timing."""
    from modeling_qde.pretrained import load_pretrained
    from modeling_qde.pretrained.models import MODELS

    parts = load_pretrained(
        {"encoder": encoder, "encoder_layers": layers, "encoder_dropout": None, "readers": []}
    )
    settings = {"pos_labels": ["noun", "verb"]} if task == "vocabulary" else {}
    parts.assemble(
        MODELS[task].config_class(encoder_config=parts.encoder.config, **settings)
    ).save_pretrained(folder)


def show(rows, *headers, title=None):
    print_table(pd.DataFrame(rows, columns=headers), title)
