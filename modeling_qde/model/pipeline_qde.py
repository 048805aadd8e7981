"""The `text-regression` pipeline."""

from collections.abc import Iterator
from typing import Any

from transformers import Pipeline

from .rows import is_one_item

OPTIONS = ("level", "precision", "allow_unknown_l1", "batch_size")


class TextRegressionPipeline(Pipeline):
    """An item in, a dict with `prediction`, `lower`, `upper` and `note` out.

    A list, dict of columns, dataset or data frame gives a list, and a generator gives a generator.

    >>> pipe = pipeline("text-regression", model="my-model", trust_remote_code=True)
    >>> pipe({"question": "2 + 2?", "choices": ["3", "4"], "key": "B"}, level=0.8)
    """

    # The model brings its own processor.
    _load_processor = _load_tokenizer = _load_feature_extractor = False
    _load_image_processor = _load_video_processor = False

    def __call__(self, inputs: object, **options: object) -> Any:
        # The stock loop pads items in the order given; the model's own sorts them by length first.
        if unknown := sorted(set(options) - {*OPTIONS, "num_workers"}):
            raise TypeError(f"unknown option {', '.join(unknown)}; the options are {', '.join(OPTIONS)}")
        given = self._sanitize_parameters(**options)[1]
        return self._forward(inputs, **{"batch_size": self._batch_size, **self._forward_params, **given})

    def _sanitize_parameters(
        self, **options: object
    ) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, {name: options[name] for name in OPTIONS if name in options}, {}

    def preprocess(self, inputs: object) -> Any:
        return inputs

    def _forward(self, inputs: object, **options: object) -> Any:
        if is_one_item(inputs, self.model.config.item_type):
            return self.model.predict([inputs], **options)[0]
        return (self.model.iter_predict if isinstance(inputs, Iterator) else self.model.predict)(
            inputs, **options
        )

    def postprocess(self, outputs: object) -> Any:
        return outputs
