"""The metric in the layout that `evaluate.load` expects: a script named as its folder, and a card."""

from pathlib import Path

METRIC_PATH = str(Path(__file__).parent)
