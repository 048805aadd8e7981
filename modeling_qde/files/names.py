"""The column names that the package reads."""

from ..model.headers import STYLED_KEYS, USUAL_NAMES
from ..model.items import ITEM_TYPES

# Each label column, and what a higher value in it means. Of several in a table, the first is the label.
LABELS = {
    "GLMM_score": "easier",
    "difficulty": "harder",
    "proportion_correct": "easier",
    "percent_correct": "easier",
}
LABEL_COLUMNS = (*LABELS, "discrimination", "se", "responses")
# `qde rate` marks the items whose labels a language model was shown, and notes what went wrong.
EXAMPLE_COLUMN, RATING_NOTE = "llm_example", "llm_note"
FIELD_COLUMNS = tuple(name for kind in ITEM_TYPES.values() for name in (*kind.required, *kind.optional))
ITEM_COLUMNS = (*FIELD_COLUMNS, *STYLED_KEYS, *LABEL_COLUMNS)
USUAL_HEADERS = (*USUAL_NAMES["question"], *USUAL_NAMES["key"])
# A command may read several tables under one mapping of columns: items, a log, anchors, predictions.
_LOG_COLUMNS = ("user_id", "correct", "timestamp", "attempt", "count")
_RESULT_COLUMNS = ("prediction", "lower", "upper", "interval_level", "higher_is")
ALL_COLUMNS = (*ITEM_COLUMNS, *_LOG_COLUMNS, *_RESULT_COLUMNS)

# What banks often call a column. These are only ever suggested, never assumed.
OTHER_NAMES = {
    "question": ("prompt", "body", "text"),
    "en_target_word": ("word", "target_word", "english"),
    "l1": ("language", "lang"),
    "difficulty": ("b", "irt_b", "b_parameter"),
    "item_id": ("question_id", "problem_id"),
}
