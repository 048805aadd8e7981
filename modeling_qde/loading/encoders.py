"""Pretrained encoders, and new models around them."""

from typing import Any

from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.initialization import no_init_weights

from ..errors import InputError
from .models import MODELS, quiet


def load_encoder(name: str, layers: int | None = None, dropout: float | None = None) -> tuple[Any, Any]:
    """A pretrained encoder, cut to its first `layers`, and its tokenizer."""
    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        if layers and layers < config.num_hidden_layers:
            config.num_hidden_layers = layers
            if getattr(config, "layer_types", None):
                config.layer_types = config.layer_types[:layers]
        if dropout is not None:
            for setting, value in config.to_dict().items():
                if "dropout" in setting and isinstance(value, int | float):
                    setattr(config, setting, float(dropout))
        with quiet():
            encoder, report = AutoModel.from_pretrained(
                name, config=config, dtype="float32", output_loading_info=True
            )
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"the encoder {name} cannot be loaded; it must be a Hub id that this machine can reach, or a folder "
            f"with a BERT-like model and its tokenizer. {str(error).splitlines()[0]}"
        ) from None
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise InputError(f"the encoder {name} lacks weights, such as {missing[0]}")
    if hasattr(encoder, "pooler"):
        encoder.pooler = None
    encoder.config.name_or_path = tokenizer.name_or_path = ""  # a local path must not travel
    return encoder, tokenizer


def assemble(config: Any, encoder: Any, tokenizer: Any) -> Any:
    """A model with new heads around a loaded encoder."""
    with no_init_weights():  # a random encoder takes seconds to draw, and is about to be replaced
        model = MODELS[config.task](config)
    model.encoder = encoder
    model.init_weights()
    model.set_tokenizer(tokenizer)
    return model
