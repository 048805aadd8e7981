"""Pretrained encoders, and new models around them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase
from transformers.initialization import no_init_weights

from ..model.configuration_qde import DifficultyConfig
from ..model.errors import InputError
from ..model.modeling_base import DifficultyModel
from ..model.modeling_network import without_pooler
from .models import MODELS, quiet

READER_VECTOR_SIZE = 128  # of the first reader. More, or a second reader's, gains next to nothing
Encoder = tuple[PreTrainedModel, PreTrainedTokenizerBase]


def load_encoder(
    name: str,
    layers: int | None = None,
    dropout: float | None = None,
    kind: type[AutoModel] = AutoModel,
    revision: str | None = None,
) -> Encoder:
    """A pretrained encoder, cut to its first `layers`, and its tokenizer."""
    try:
        config = AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False)
        if layers and layers < config.num_hidden_layers:
            config.num_hidden_layers = layers
            if getattr(config, "layer_types", None):
                config.layer_types = config.layer_types[:layers]
        if dropout is not None:
            for setting, value in config.to_dict().items():
                if "dropout" in setting and isinstance(value, int | float):
                    setattr(config, setting, float(dropout))
        with quiet():
            encoder, report = kind.from_pretrained(
                name, config=config, revision=revision, dtype="float32", output_loading_info=True
            )
        tokenizer = AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"the encoder {name} cannot be loaded; it must be a Hub id that can be reached, or a folder "
            f"with a BERT-like model and its tokenizer. {str(error).splitlines()[0]}"
        ) from None
    # Only the encoder proper must be there: a masked-LM head can be learned, and the pooler is dropped.
    core = {id(weight) for weight in encoder.base_model.parameters()}
    needed = {
        key for key, weight in encoder.named_parameters() if id(weight) in core and "pooler." not in key
    }
    if missing := sorted(needed.intersection(report["missing_keys"])):
        raise InputError(f"the encoder {name} lacks weights, such as {missing[0]}")
    encoder.config.name_or_path = tokenizer.name_or_path = ""  # a local path must not travel
    return without_pooler(encoder), tokenizer


@dataclass(frozen=True)
class Pretrained:
    """The pretrained parts of a model: its encoder and its meaning readers, each with a tokenizer."""

    encoder: PreTrainedModel
    tokenizer: PreTrainedTokenizerBase
    readers: list[Encoder]

    def reader_settings(self) -> list[dict[str, Any]]:
        return [
            {
                "config": encoder.config.to_diff_dict() | {"dtype": None},
                "shared": tokenizer is self.tokenizer,
                "is_encoder": encoder is self.encoder,
                "fine_measures": True,
                "vector_size": 0 if number else READER_VECTOR_SIZE,
            }
            for number, (encoder, tokenizer) in enumerate(self.readers)
        ]

    def assemble(self, config: DifficultyConfig) -> DifficultyModel:
        """A model with new heads around these parts."""
        with no_init_weights():  # a random encoder takes seconds to draw, and is about to be replaced
            model = MODELS[config.task](config)
        model.encoder = self.encoder
        for number, (encoder, _) in enumerate(self.readers):
            model.readers[number].encoder = None if encoder is self.encoder else encoder
        model.init_weights()
        model.set_tokenizer(self.tokenizer, [tokenizer for _, tokenizer in self.readers])
        return model


def load_pretrained(settings: Mapping[str, Any]) -> Pretrained:
    """The parts that a recipe's settings name. The reader `encoder` is the encoder, uncut and untrained."""
    encoder, tokenizer = load_encoder(
        settings["encoder"], settings["encoder_layers"], settings["encoder_dropout"]
    )
    readers = []
    for name in settings["readers"]:
        if name == "encoder" and not settings["epochs"] and not settings["encoder_layers"]:
            readers.append((encoder, tokenizer))
            continue
        reader, reader_tokenizer = load_encoder(settings["encoder"] if name == "encoder" else name, dropout=0)
        if name == "encoder" and (settings["freeze_embeddings"] or settings["lora_rank"]):
            # The embeddings are most of a multilingual encoder, so one copy serves both.
            reader.config.vocab_size = (reader.config.pad_token_id or 0) + 1
            kept = reader.get_input_embeddings().weight[: reader.config.vocab_size].detach().clone()
            reader.set_input_embeddings(torch.nn.Embedding.from_pretrained(kept))
            for setting in vars(reader.config):
                if setting.endswith("_token_id") and setting != "pad_token_id":
                    setattr(reader.config, setting, None)
            reader_tokenizer = tokenizer
        readers.append((reader, reader_tokenizer))
    return Pretrained(encoder, tokenizer, readers)
