"""What each part of a model is worth, on the share of KVL's training items that its run held out.

The kernel head is fitted again without each group of its inputs. Dev items play no part.
"""

import argparse
from dataclasses import replace

import torch
from measure import show

import dataset_scripts
from modeling_qde import load_model
from modeling_qde.files import read_items
from modeling_qde.metrics.errors import rmse
from modeling_qde.training.blending import kernel_data, kernel_errors, network_errors
from modeling_qde.training.fitting import hold_out
from modeling_qde.training.kernel import fit_kernel, fit_prior
from modeling_qde.training.readers import encode
from modeling_qde.training.recipe import Recipe


def input_groups(config):
    """The kernel's blocks, by what they hold."""
    named, scalars, readers = len(config.features), config.feature_count, len(config.readers)
    return {
        "lexical features": range(named),
        "readers": range(named, scalars + 2 * readers),
        "word vectors": range(scalars + 2 * readers, scalars + 2 * readers + 2),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="trained on kvl with --holdout (default: the packaged one)")
    model = load_model(parser.parse_args().model)
    config, recipe = model.config, Recipe(**model.config.record["settings"])
    bank = read_items(dataset_scripts.load("kvl")["train"], labelled=True)
    train, held = (encode(model, part, recipe) for part in hold_out(bank, None, recipe))
    known, unseen = (kernel_data(model, part, recipe.precision) for part in (train, held))
    weight, config.kernel_weight = config.kernel_weight, 0.0
    network = network_errors(model, held.examples, recipe.precision)

    def row(name):
        kernel = kernel_errors(model, unseen).numpy() * config.label_std
        return name, rmse(kernel), rmse(weight * kernel + (1 - weight) * network)

    rows = [row("nothing")]
    for name, blocks in input_groups(config).items():
        data = replace(known, inputs=known.inputs * ~torch.isin(known.blocks, torch.tensor(blocks)))
        fit_kernel(model.kernel_head, data, fit_prior(data, recipe.seed))
        rows.append(row(name))
    show(rows, "left out", "kernel head", "blend", title=f"RMSE. The network alone has {rmse(network):.3f}.")


if __name__ == "__main__":
    main()
