"""Calibration and item analysis of people's answers. Nothing here imports torch."""

from .calibration import calibrate
from .results import Calibration
from .sample import TRAINING_RESPONSES

__all__ = ["TRAINING_RESPONSES", "Calibration", "calibrate"]
