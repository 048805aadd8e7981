"""Whether an export works for someone who has only the libraries that its card names."""

import json
import logging
import tempfile
from pathlib import Path

import numpy as np

from ..model.configuration_qde import DifficultyConfig
from ..model.errors import InputError
from ..model.modeling_base import DifficultyModel
from .isolation import run_isolated

logger = logging.getLogger(__name__)

TOLERANCE = 1e-3  # of the labels' standard deviation
COMPARED = ("prediction", "lower", "upper")
PROGRAM = """
import json, sys
from transformers import pipeline
folder, items = json.load(sys.stdin)
estimate = pipeline("text-regression", model=folder, trust_remote_code=True, device="cpu")
print("\\n" + json.dumps(estimate(items, precision="fp32")))
"""


def required_libraries(config: DifficultyConfig, adapter: bool = False) -> list[str]:
    return ["torch", "transformers", *["peft"] * adapter, *config.libraries]


def example_items(config: DifficultyConfig) -> list[dict[str, object]]:
    """The config's examples, each with a usual value of every covariate."""
    usual = {
        column["name"]: column.get("usual", next(iter(column.get("levels", ())), ""))
        for column in config.covariates
    }
    return [usual | item for item in config.example_items()]


def verify(folder: Path, model: DifficultyModel, adapter: bool = False) -> None:
    """Load `folder` offline in a fresh process without this package, and compare it with `model`."""
    logger.info("Loading the export in a fresh process, without qde")
    items = example_items(model.config)
    expected = model.cpu().predict(items, precision="fp32")
    with tempfile.TemporaryDirectory() as modules:
        process = run_isolated(
            PROGRAM,
            required_libraries(model.config, adapter),
            json.dumps([str(folder), items]),
            {"HF_HUB_OFFLINE": "1", "HF_MODULES_CACHE": modules},
        )
    if process.returncode:
        cause = process.stderr.strip().rpartition("\n")[2] or f"exit status {process.returncode}"
        raise InputError(f"the export does not load without qde, so it was not published: {cause}")
    found = json.loads(process.stdout.splitlines()[-1])
    ours, theirs = (np.array([[r[n] for n in COMPARED] for r in rows], float) for rows in (expected, found))
    close = np.allclose(ours, theirs, rtol=1e-5, atol=TOLERANCE * model.config.label_std, equal_nan=True)
    if not close or np.isnan(ours[:, 0]).all():
        raise InputError(
            f"the export does not give the model's predictions, so it was not published: "
            f"{theirs[:, 0].round(4).tolist()} instead of {ours[:, 0].round(4).tolist()}"
        )
