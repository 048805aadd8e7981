"""Items of our own, for a card's snippet and for checking an export, and what a model needs installed."""

from typing import Any

from ..model.lexical_features import LIBRARIES

PROMPTS = {
    "es": ("faro", "El faro guía a los barcos por la noche."),
    "de": ("Leuchtturm", "Der Leuchtturm weist nachts den Schiffen den Weg."),
    "cn": ("灯塔", "灯塔在夜里为船只指路。"),
    "fr": ("phare", "Le phare guide les bateaux la nuit."),
}
ANY_PROMPT = ("the word in this L1", "A sentence that uses it.")
QUESTION = {
    "question": "Which planet is closest to the Sun?",
    "choices": ["Venus", "Mercury", "Mars"],
    "key": "B",
}
MOST_STRATA = 8


def example_items(config: Any) -> list[dict[str, Any]]:
    """An item for each of the model's first few L1s or groups. The best for showing comes first."""
    if config.task == "question":
        return [QUESTION, *(QUESTION | {"group": group} for group in config.strata[:MOST_STRATA])]
    l1s = [l1 for l1 in PROMPTS if l1 in config.strata] + [l1 for l1 in config.strata if l1 not in PROMPTS]
    return [
        {"en_target_word": "lighthouse", "L1": l1, "L1_source_word": word, "L1_context": context}
        for l1 in l1s[:MOST_STRATA] or ["es"]
        for word, context in [PROMPTS.get(l1, ANY_PROMPT)]
    ]


def required_libraries(config: Any, adapter: bool = False) -> list[str]:
    lexical = config.task == "vocabulary" and bool(config.features)
    return ["torch", "transformers", *["peft"] * adapter, *LIBRARIES * lexical]
