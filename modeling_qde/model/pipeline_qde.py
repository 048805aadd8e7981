"""The `text-regression` pipeline."""

from collections.abc import Iterator, Mapping
from typing import Any

from transformers import Pipeline

OPTIONS = ("level", "precision", "allow_unknown_l1", "batch_size")


class TextRegressionPipeline(Pipeline):
    """An item in, a dict with `prediction`, `lower`, `upper` and `truncated` out.

    A list, dataset or data frame gives a list, and a generator gives a generator.

    >>> pipe = pipeline("text-regression", model="my-model", trust_remote_code=True)
    >>> pipe({"question": "2 + 2?", "choices": ["3", "4"], "key": "B"}, level=0.8)
    """

    # The model brings its own processor.
    _load_processor = _load_tokenizer = _load_feature_extractor = False
    _load_image_processor = _load_video_processor = False

    def __call__(self, inputs: Any, **options: Any) -> Any:
        # The stock loop pads items in the order given; the model's own sorts them by length first.
        if unknown := sorted(set(options) - {*OPTIONS, "num_workers"}):
            raise TypeError(f"unknown option {', '.join(unknown)}; the options are {', '.join(OPTIONS)}")
        given = self._sanitize_parameters(**options)[1]
        return self._forward(inputs, **{"batch_size": self._batch_size, **self._forward_params, **given})

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, {name: options[name] for name in OPTIONS if name in options}, {}

    def preprocess(self, inputs: Any) -> Any:
        return inputs

    def _forward(self, inputs: Any, **options: Any) -> Any:
        if isinstance(inputs, Mapping | str):
            return self.model.predict([inputs], **options)[0]
        return (self.model.iter_predict if isinstance(inputs, Iterator) else self.model.predict)(
            inputs, **options
        )

    def postprocess(self, outputs: Any) -> Any:
        return outputs
