"""The column names that the package reads."""

from ..model.items import ITEM_TYPES

# Each label column, and what a higher value in it means.
LABELS = {"GLMM_score": "easier", "difficulty": "harder"}
ITEM_COLUMNS = (*(name for kind in ITEM_TYPES.values() for name in (*kind.required, *kind.optional)), *LABELS)
# A command may read several tables under one mapping of columns: items, a log, anchors, predictions.
_LOG_COLUMNS = ("user_id", "correct", "timestamp", "attempt", "count")
_RESULT_COLUMNS = ("se", "prediction", "lower", "upper", "interval_level", "higher_is")
ALL_COLUMNS = (*ITEM_COLUMNS, *_LOG_COLUMNS, *_RESULT_COLUMNS)

# What banks and logs often call a column. These are only ever suggested, never assumed.
OTHER_NAMES = {
    "question": ("stem", "prompt", "body", "text", "item_text"),
    "en_target_word": ("word", "target", "target_word", "english"),
    "l1": ("language", "lang"),
    "difficulty": ("b", "measure", "logit", "label"),
    "item_id": ("id", "item", "question_id", "problem_id"),
    "user_id": ("user", "student", "student_id", "person", "person_id", "candidate"),
    "correct": ("score", "response", "is_correct"),
}
