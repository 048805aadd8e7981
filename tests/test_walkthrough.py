"""The walk-through's commands, as written. Only the default encoder is swapped for a tiny one."""

import re
import runpy
import shlex
from pathlib import Path

import pandas as pd

from modeling_qde.cli import main
from modeling_qde.training import fitting

ROOT = Path(__file__).parent.parent


def test_the_pilot_improves_on_the_estimates(encoders, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fitting, "choose_encoder", lambda *_: encoders())
    truth = runpy.run_path(ROOT / "examples/make_bank.py")["questions"].set_index("item_id")["difficulty"]
    commands = re.findall(r"^qde (.*)$", (ROOT / "docs/walkthrough.md").read_text(), re.MULTILINE)
    assert [main(shlex.split(command)) for command in commands] == [0] * 4

    def error(file, column):
        found = pd.read_excel(file, dtype={"item_id": str}).set_index("item_id")[column]
        return ((found - truth)[truth.index[200:]] ** 2).mean(skipna=False) ** 0.5

    assert (
        error("difficulties.xlsx", "difficulty") < error("estimates.xlsx", "prediction") < 0.75 * truth.std()
    )
    assert "below that of" in Path("report.html").read_text()
    assert "Wright" in Path("pilot.html").read_text()
