"""Model configurations. A saved config is the whole truth about how its model reads and scores an item."""

from dataclasses import field, replace
from typing import Any, ClassVar

import transformers
from transformers import AutoConfig

from .errors import InputError
from .items import FULL, NO_CONTEXT, Item, QuestionItem, VocabularyItem
from .records import ENCODINGS, LAYER_POOLINGS, TOKEN_POOLINGS, Run
from .word_lists import LEXICAL_LIBRARIES

FORMAT_VERSION = 2
OLDEST_TRANSFORMERS = "5.10"
VOCABULARY_FIELDS = ("L1_source_word", "L1_context", "en_target_clue", "en_target_word")
EXAMPLE_PROMPTS = {
    "es": ("faro", "El faro guía a los barcos por la noche."),
    "de": ("Leuchtturm", "Der Leuchtturm weist nachts den Schiffen den Weg."),
    "cn": ("灯塔", "灯塔在夜里为船只指路。"),
    "fr": ("phare", "Le phare guide les bateaux la nuit."),
}
EXAMPLE_STRATA = 8

# Before anything is asked of the library, since this is the first file that any loader runs.
if [int(n) for n in transformers.__version__.split(".")[:2]] < [
    int(n) for n in OLDEST_TRANSFORMERS.split(".")
]:
    raise ImportError(
        f"This model needs transformers {OLDEST_TRANSFORMERS} or newer, and {transformers.__version__} is "
        "installed. Upgrade it with: pip install --upgrade transformers"
    )


class DifficultyConfig(transformers.PreTrainedConfig):
    """What the two tasks share. `docs/architecture.md` explains each part."""

    sub_configs: ClassVar[dict[str, Any]] = {"encoder_config": AutoConfig}
    keys_to_ignore_at_inference: ClassVar[list[str]] = ["pos_logits", "hidden_states"]
    has_no_defaults_at_init: ClassVar[bool] = True
    _auto_class: ClassVar[str] = "AutoConfig"
    task: ClassVar[str]
    item_type: ClassVar[type[Item]]
    default_prompt: ClassVar[str]

    format_version: int = FORMAT_VERSION
    trained_in_format: int = FORMAT_VERSION
    encoder_config: Any = None
    max_length: int = 128
    prompt: str | None = None  # for a decoder: text with an item's `prompt_fields` in braces
    # For each degree of completeness that the model can estimate, the one that it reads such an item as.
    forms: dict[str, str] = field(default_factory=lambda: {FULL: FULL})
    columns: dict[str, str] = field(default_factory=dict)  # the headers that the training file had
    label_options: dict[str, str] = field(
        default_factory=dict
    )  # `label` and `higher_is`, as training got them

    layer_pooling: str = "none"
    pooled_layers: int = 4
    token_pooling: str = "cls"
    head_dropout: float = 0.1

    # Named numbers that the processor works out from an item's text; none by default.
    features: list[str] = field(default_factory=list)
    # A Gaussian-process head over `kernel_points` points, which gives `kernel_weight` of the prediction.
    kernel_points: int = 0
    kernel_weight: float = 0.0
    reduced_kernel_weights: dict[str, float] = field(default_factory=dict)  # for the less complete forms
    public_data: bool = False  # the training items are no secret, so the model may hold them
    # The network is added to the kernel head, not blended with it. It starts at zero, for further training.
    network_corrects: bool = False
    # The user's own columns: each has a `name` and, unless it holds numbers, its `levels`.
    covariates: list[dict[str, Any]] = field(default_factory=list)
    reads_text: bool = True

    # The labels. `strata` are the L1s or groups seen in training, and `scale_offsets` the origin of each
    # separately calibrated block of items.
    label_name: str = "difficulty"
    higher_is: str = "harder"
    label_limit: int = 0  # 1 for proportions and 100 for percentages, which are learned as logits
    label_mean: float = 0.0
    label_std: float = 1.0
    strata: list[str] = field(default_factory=list)
    pos_labels: list[str] = field(default_factory=list)
    scale_offsets: dict[str, float] = field(default_factory=dict)

    # What training measured and recorded.
    intervals: dict[str, Any] | None = None
    typical: dict[str, Any] = field(default_factory=dict)  # what items that get an interval are like
    weights_id: str = ""  # set once the weights are no longer those that training gave
    seen_salt: str = ""
    seen_count: int = 0
    record: dict[str, Any] = field(default_factory=dict)

    @property
    def libraries(self) -> tuple[str, ...]:
        """What the model needs installed, beyond torch and transformers."""
        return ()

    @property
    def languages(self) -> list[str]:
        """The first languages that the model knows."""
        return []

    def example_items(self) -> list[dict[str, Any]]:
        """An item for each of the first few L1s or groups. The best for showing comes first."""
        raise NotImplementedError

    @property
    def served_forms(self) -> list[str]:
        """The forms that have a kernel head and intervals, most complete first."""
        return [form for form in self.item_type.forms if form in self.forms.values()]

    def kernel_weight_of(self, form: str) -> float:
        return self.reduced_kernel_weights.get(form, self.kernel_weight)

    @property
    def covariate_names(self) -> list[str]:
        return [covariate["name"] for covariate in self.covariates]

    @property
    def base_id(self) -> str:
        """What an adapter knows these weights by."""
        return self.weights_id or self.seen_salt

    @property
    def run(self) -> Run:
        return Run.from_json(self.record)

    def note(self, **facts: Any) -> None:
        """Replace fields of `run`."""
        self.record = replace(self.run, **facts).to_json()

    def reader_configs(self) -> list[tuple[Any, bool]]:
        """Each further encoder's config, and whether it shares the main one's tokenizer and embeddings."""
        return []

    def __post_init__(self, **kwargs: Any) -> None:
        check_format(self.format_version)
        self.trained_in_format = min(self.trained_in_format, self.format_version)
        self.format_version = (
            FORMAT_VERSION  # each field that format 1 lacks has that format's meaning by default
        )
        if isinstance(self.encoder_config, dict):
            self.encoder_config = AutoConfig.for_model(**self.encoder_config)
        if self.encoder_config is None:
            raise InputError(
                f'pass an encoder: {type(self).__name__}(encoder_config=AutoConfig.from_pretrained("..."))'
            )
        check_choice("layer_pooling", self.layer_pooling, LAYER_POOLINGS)
        check_choice("token_pooling", self.token_pooling, TOKEN_POOLINGS)
        check_choice("higher_is", self.higher_is, ("harder", "easier", "more discriminating"))
        if self.pooled_layers < 1 or self.max_length < 16:
            raise InputError("pooled_layers must be 1 or more, and max_length 16 or more")
        # XLM-R numbers its positions from 2.
        self.max_length = min(self.max_length, self.encoder_config.max_position_embeddings - 2)
        super().__post_init__(**kwargs)


class MmBertForDifficultyWithPOSConfig(DifficultyConfig):
    """A vocabulary model. The defaults give the multi-task model of Li et al. (2026)."""

    model_type: ClassVar[str] = "qde-vocabulary"
    task: ClassVar[str] = "vocabulary"
    item_type: ClassVar[type[Item]] = VocabularyItem
    default_prompt: ClassVar[str] = (
        "A learner of English must write a word from a prompt in their first language.\n"
        "Language: {L1}\nPrompt: {L1_source_word}\nContext: {L1_context}\nClue: {en_target_clue}\n"
        "English word: {en_target_word}\nDifficulty:"
    )

    forms: dict[str, str] = field(default_factory=lambda: {FULL: FULL, NO_CONTEXT: FULL})
    input_fields: list[str] = field(default_factory=lambda: list(VOCABULARY_FIELDS))
    head_size: int | None = None  # the encoder's width when None
    multi_task: bool = True
    # The shape of the table of English words. Each row is a vector, and then the facts that are named here.
    word_count: int = 0
    word_size: int = 0
    word_facts: list[str] = field(default_factory=list)
    # Frozen sentence encoders that compare the prompt with the target word and with `rival_words` others.
    # Each has its `config`, and says whether it is `shared` (uses the main tokenizer and embeddings) or even
    # `is_encoder`, whether it takes `fine_measures`, and the `vector_size` that the kernel head gets from it.
    readers: list[dict[str, Any]] = field(default_factory=list)
    rival_words: int = 0

    def __post_init__(self, **kwargs: Any) -> None:
        for name in self.input_fields:
            check_choice("each of input_fields", name, VOCABULARY_FIELDS)
        if "en_target_word" not in self.input_fields:
            raise InputError("input_fields must include en_target_word")
        super().__post_init__(**kwargs)

    def reader_configs(self) -> list[tuple[Any, bool]]:
        return [(AutoConfig.for_model(**reader["config"]), reader["shared"]) for reader in self.readers]

    @property
    def libraries(self) -> tuple[str, ...]:
        return LEXICAL_LIBRARIES if self.features else ()

    @property
    def languages(self) -> list[str]:
        return self.strata

    def example_items(self) -> list[dict[str, Any]]:
        l1s = dict.fromkeys([*(l1 for l1 in EXAMPLE_PROMPTS if l1 in self.strata), *self.strata])
        return [
            {"en_target_word": "lighthouse", "L1": l1, "L1_source_word": word, "L1_context": context}
            for l1 in list(l1s)[:EXAMPLE_STRATA] or ["es"]
            for word, context in [
                EXAMPLE_PROMPTS.get(l1, ("the word in this L1", "A sentence that uses it."))
            ]
        ]

    @property
    def predicts_pos(self) -> bool:
        return self.multi_task and bool(self.pos_labels)


class BertForQDEConfig(DifficultyConfig):
    """A question model. The defaults give the model of Benedetto et al. (2021)."""

    model_type: ClassVar[str] = "qde-question"
    task: ClassVar[str] = "question"
    item_type: ClassVar[type[Item]] = QuestionItem
    default_prompt: ClassVar[str] = (
        "Passage: {context}\nQuestion: {question}\nChoices: {choices}\nAnswer: {answer}\nDifficulty:"
    )

    max_length: int = 256
    encoding: str = "correct"

    def __post_init__(self, **kwargs: Any) -> None:
        check_choice("encoding", self.encoding, ENCODINGS)
        super().__post_init__(**kwargs)

    def example_items(self) -> list[dict[str, Any]]:
        item = {
            "question": "Which planet is closest to the Sun?",
            "choices": ["Venus", "Mercury"],
            "key": "B",
        }
        return [item, *(item | {"group": group} for group in self.strata[:EXAMPLE_STRATA])]


def check_format(version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"this model has format version {version}, and this release of qde reads up to {FORMAT_VERSION}; "
            "upgrade qde"
        )


def check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
