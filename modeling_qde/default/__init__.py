"""The default vocabulary model: small packaged weights on top of a Hub encoder."""

from .assembly import default_model_path

__all__ = ["default_model_path"]
