"""The question model."""

from collections.abc import Mapping, Sequence
from typing import Any

from torch import Tensor

from .configuration_qde import BertForQDEConfig
from .heads import LinearHead
from .inference import Doubt
from .input_sources import Example
from .items import QuestionItem
from .keyed_parts import KeyedParts
from .modeling_base import DifficultyModel
from .ngrams import Ngrams
from .processing_qde import DifficultyProcessor
from .question_doubts import describe_bank, question_doubts
from .question_parts import BlindParts
from .surface_features import SurfaceFeatures, blind_features
from .token_templates import shorten


class QuestionProcessor(DifficultyProcessor):
    config_class = BertForQDEConfig
    source_types = (SurfaceFeatures, KeyedParts, BlindParts, Ngrams)

    @classmethod
    def settings_for(cls, items: Sequence[QuestionItem], features: bool) -> dict[str, Any]:
        return {"features": list(blind_features(items[0])) if features else []}

    def tokens(self, items: Sequence[QuestionItem]) -> list[Example]:
        return list(map(self._pair, items))

    def _pair(self, item: QuestionItem) -> Example:
        config, template = self.config, self.template
        choices = [item.choices[place] for place in item.shown_choices(config.encoding)]
        context, question, *shown = template.tokenise([item.context, item.question, *choices])
        room = config.max_length - len(template.start + template.end + (template.between if shown else []))
        example: Example = {"truncated": shorten([[context], [question, *shown]], room)}
        example["input_ids"], types = template.pair(
            context + question, [t for choice in shown for t in choice]
        )
        if getattr(config.encoder_config, "type_vocab_size", 1) > 1:
            example["token_type_ids"] = types
        return example


class BertForQDE(DifficultyModel):
    """Difficulty of a question (Benedetto et al., 2021): a pooled vector, dropout and one linear unit.

    >>> model = BertForQDE.from_pretrained("my-model")
    >>> model.predict([{"question": "2 + 2?", "choices": ["3", "4"], "key": "B"}])
    """

    processor_class = QuestionProcessor
    config_class = BertForQDEConfig

    def __init__(self, config: BertForQDEConfig) -> None:
        super().__init__(config)
        self.regressor = LinearHead(self.head_inputs, config.head_dropout)
        self.post_init()

    def find_typical(self, items: Sequence[QuestionItem], inputs: Mapping[str, Tensor]) -> dict[str, Any]:
        return describe_bank(items)

    def doubts(self, items: Sequence[QuestionItem], inputs: Mapping[str, Tensor]) -> list[Doubt | None]:
        return question_doubts(items, self.config.typical)
