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
    made = runpy.run_path(ROOT / "examples/make_bank.py")
    truth = pd.Series({question.text: question.difficulty for question in made["questions"]})
    commands = re.findall(r"^qde (.*)$", (ROOT / "docs/walkthrough.md").read_text(), re.MULTILINE)
    assert [main(shlex.split(command)) for command in commands] == [0] * 5

    def error(file, column, questions):
        found = pd.read_excel(file, engine="openpyxl").set_index("question")[column]
        return ((found - truth)[[question.text for question in questions]] ** 2).mean(skipna=False) ** 0.5

    assert error("calibrated.xlsx", "difficulty", made["old"]) < 0.3
    assert (
        error("difficulties.xlsx", "difficulty", made["new"])
        < error("estimates.xlsx", "prediction", made["new"])
        < 0.75 * truth.std()
    )
    assert "below that of" in Path("report.html").read_text()
    assert "Wright" in Path("pilot.html").read_text()
