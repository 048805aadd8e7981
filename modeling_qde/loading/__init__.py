"""Opening saved models and pretrained encoders with the installed classes. No code from a folder is run."""

from .encoders import load_encoder, load_pretrained
from .models import best_device, load_model

__all__ = ["best_device", "load_encoder", "load_model", "load_pretrained"]
