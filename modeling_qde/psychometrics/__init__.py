"""Rasch calibration of answer logs. Nothing here imports torch."""

from .calibration import calibrate
from .results import Calibration

__all__ = ["Calibration", "calibrate"]
