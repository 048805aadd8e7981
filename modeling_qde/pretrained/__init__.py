"""Opening saved models and pretrained encoders with the installed classes. No code from a folder is run."""

from .encoders import load_encoder, load_pretrained
from .models import load_model

__all__ = ["load_encoder", "load_model", "load_pretrained"]
