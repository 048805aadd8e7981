"""What each input of a vocabulary model is worth to an exact kernel head, on some of KVL's training items.

The head is cross-validated by word, without each group of its inputs in turn. Dev items play no part.
"""

import argparse
import random
import re
from dataclasses import replace

import torch
from measure import show

import dataset_scripts
from modeling_qde import load_model
from modeling_qde.files import read_items
from modeling_qde.metrics.errors import rmse
from modeling_qde.model.kernel import KernelHead
from modeling_qde.training.encoding import encode
from modeling_qde.training.kernel import fit_head
from modeling_qde.training.kernel_data import kernel_data
from modeling_qde.training.recipe import Recipe

GROUPS = {  # by the names of their blocks
    "nothing": "",
    "both readers": "reader_.*",
    "the second reader": "reader_1_.*",
    "spelling and cognates": r"(word|l1|source|context)\..*",
    "the language model's vectors": "word",
    "usage and senses": r"(usage|senses)\..*",
}


def measure(model, count, memo=None):
    items = read_items(dataset_scripts.load("kvl")["train"], labelled=True).items
    chosen = set(random.Random(0).sample(sorted({item.item_id for item in items}), count))
    recipe, config = Recipe(**model.config.run.settings), model.config
    encoded = encode(model, [item for item in items if item.item_id in chosen], recipe, memo)
    data = kernel_data(model, encoded, recipe.precision)
    columns = dict(zip(model.blocks, data.inputs.split([b.width for b in model.blocks], 1), strict=True))
    for name, pattern in GROUPS.items():
        blocks = [block for block in model.blocks if not re.fullmatch(pattern, block.name)]
        head = KernelHead(blocks, len(data), len(config.strata), exact=True)
        errors = fit_head(head, replace(data, inputs=torch.cat([columns[b] for b in blocks], 1)), recipe.seed)
        yield name, rmse(errors[0].numpy()) * config.label_std


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="trained on kvl by the default recipe (default: the packaged one)")
    parser.add_argument("--items", type=int, default=1500, help="each is read in all three L1s")
    args = parser.parse_args()
    show(list(measure(load_model(args.model), args.items)), "left out", "RMSE")


if __name__ == "__main__":
    main()
