"""How often a model's own tensors pick the true key, or target word, out of four.

    python benchmarks/privacy.py [questions] [words] [adapters] [--sizes 120 700 3000]

Each attack is tried on items that trained the model and on others, and the table gives the gap in points.
The attacker knows everything else about each item, and has many more items of the same kind.
"""

import argparse
import os
import random
import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import torch

import dataset_scripts
from modeling_qde import adapt, load_model
from modeling_qde.cli.terminal import print_table
from modeling_qde.files import read_items
from modeling_qde.model.inference import run_batches
from modeling_qde.model.kernel import SHARED, WITHIN, flat_columns
from modeling_qde.training.encoding import encode
from modeling_qde.training.fitting import fit
from modeling_qde.training.kernel_terms import basis_places
from modeling_qde.training.recipe import load_recipe

TRIED, REFERENCE = 200, 1000


def each_key(items):
    """Each question as it is, and then with each distractor as its key."""
    return [[replace(item, correct=((item.correct[0] + step) % 4,)) for step in range(4)] for item in items]


def each_word(items, others):
    """Each item as it is, and then with three words that trained nothing."""
    draw = random.Random(0)

    def swapped(item):
        pool = [other for other in draw.sample(others, 4) if other != item][:3]
        return [replace(item, en_target_word=o.en_target_word, en_target_clue=o.en_target_clue) for o in pool]

    return [[item, *swapped(item)] for item in items]


def whitened(reference):
    moments = reference.T @ reference / len(reference)
    return torch.linalg.inv(moments + (1e-6 * moments.diag().mean() + 1e-12) * torch.eye(len(moments)))


def matched_filter(head, coefficients, kernel, inputs, reference):
    """How much of each row is in weights that were summed over the training rows, in standard errors."""
    places = basis_places(head)
    values, vectors = torch.linalg.eigh(head.similarities(head.locations(places), kernel, places).double())
    roots = values.clamp_min(1e-9).sqrt()
    weights = torch.cat([coefficients[places] @ vectors * roots, coefficients[len(head.points) :]])
    used = weights.abs() > 1e-4 * weights.abs().max()

    def features(rows):
        curved = head.similarities(head.curved(rows), kernel, places).double() @ vectors / roots
        return torch.cat([curved, *(columns for _, columns in flat_columns(head.blocks, rows))], 1)[:, used]

    found, inverse = features(inputs), whitened(features(reference))
    return found @ inverse @ weights[used] / ((found @ inverse) * found).sum(1).sqrt().clamp_min(1e-12)


@torch.no_grad()
def recovered(model, versions, reference, recipe, memo, base):
    """For each attack, the share of items whose first, true version it picks. `base` is an adapter's."""
    items = [item for group in versions for item in group]
    form = model.config.forms[items[0].form]
    head, examples = model.heads[form], encode(model, [*items, *reference], recipe, memo).examples
    found = run_batches(model, examples, model.kernel_inputs)[:, model.columns_of(form)].double()
    inputs, known = found.split([len(items), len(reference)])
    strata = torch.tensor([example["strata"] for example in examples[: len(items)]])
    coefficients = head.coefficients.double()
    if base is not None:  # anyone can take the base's share away
        public = base.heads[form].coefficients.double()
        coefficients = coefficients - coefficients @ public.pinverse() @ public
    filtered = matched_filter(head, coefficients[-1], SHARED, inputs, known)
    for stratum in strata.unique().tolist():
        filtered += matched_filter(head, coefficients[stratum], WITHIN, inputs, known) * (strata == stratum)
    curved, usual = head.curved(inputs), head.curved(known).mean(0)
    offsets = curved - head.center
    labels = (torch.tensor([item.label for item in items]) - model.config.label_mean) / model.config.label_std
    scores = {
        "nearest": head.similarities(curved, SHARED).amax(1),
        "span": -((offsets @ whitened(head.points * head.steps.double())) * offsets).sum(1),
        "centre": (curved - usual) @ whitened(head.curved(known) - usual) @ (head.center - usual),
        "weights": filtered.abs(),
        "label": -(head(inputs, strata) - labels).abs(),
        "hashes": torch.tensor([model.has_seen([item])[0] for item in items]).double(),
    }
    best = {name: s.view(-1, 4) >= s.view(-1, 4).amax(1, keepdim=True) - 1e-9 for name, s in scores.items()}
    return pd.Series({name: float((ties[:, 0] / ties.sum(1)).mean()) for name, ties in best.items()})


def gaps(model, trained, others, recipe, memo=None, base=None):
    """How many points better each attack does on the `trained` items than on `others`."""
    outside, reference = others[:TRIED], others[TRIED:][:REFERENCE]
    memo = {} if memo is None else memo
    inside, outside = (
        recovered(
            model,
            each_key(items) if items[0].task == "question" else each_word(items, others),
            *(reference, recipe, memo, base),
        )
        for items in (trained[:TRIED], outside)
    )
    return 100 * (inside - outside)


def bare_words(l1):
    """KVL's words with no prompt, so that a word's presence in the bank is all there is to find."""
    frame = dataset_scripts.load(f"kvl:{l1}")["train"].to_pandas().drop_duplicates("en_target_word")
    return read_items(frame[["en_target_word", "L1", "GLMM_score"]], labelled=True)


def measure(kind, sizes, folder):
    if kind == "questions":
        bank = read_items(Path(os.environ["QDE_DATA_DIR"], "graded", "arc.jsonl"), labelled=True)
        usable = [row for row, item in enumerate(bank.items) if len(item.choices) == 4]
    else:
        bank = bare_words("es")
        usable = list(range(len(bank)))
    random.Random(0).shuffle(usable)
    recipe, memo, base = load_recipe(bank.task), {}, None
    others = bank.take(usable[-TRIED - REFERENCE :]).items
    if kind == "adapters":
        base = fit(bare_words("de"), replace(recipe, public_data=True), folder)
        base.save_pretrained(folder / "base")
    for size in sizes:
        part = bank.take(usable[:size])
        if base:
            adapt(part, folder / str(size), model=folder / "base")
        model = load_model(folder / str(size)) if base else fit(part, recipe, folder, memo=memo)
        yield {
            "model": kind,
            "items": size,
            **gaps(model, part.items, others, recipe, memo, base).round().astype(int),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=["questions", "words", "adapters"])
    parser.add_argument("--sizes", nargs="+", type=int, default=[120, 700, 3000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            pd.DataFrame([row for k in options.kinds for row in measure(k, options.sizes, Path(scratch))])
        )
