"""Opening saved models and pretrained encoders with the installed classes. No code from a folder is run."""

from .encoders import assemble, load_encoder
from .models import best_device, load_model

__all__ = ["assemble", "best_device", "load_encoder", "load_model"]
