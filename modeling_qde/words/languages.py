"""The first languages that a user asks for."""

from collections.abc import Collection, Iterable

from ..model.errors import InputError, option
from ..model.items import normalise_l1

# Any language can be given by its code. These can also be given, and are shown, by name.
NAMES = {
    "es": "Spanish",
    "de": "German",
    "cn": "Mandarin",
    "ar": "Arabic",
    "fr": "French",
    "hi": "Hindi",
    "id": "Indonesian",
    "it": "Italian",
    "ja": "Japanese",
    "ko": "Korean",
    "nl": "Dutch",
    "pl": "Polish",
    "pt": "Portuguese",
    "ru": "Russian",
    "tr": "Turkish",
    "uk": "Ukrainian",
    "vi": "Vietnamese",
}
_CODES = {name.lower(): code for code, name in NAMES.items()} | {"chinese": "cn"}


def read_l1s(asked: str | Iterable[str], known: Collection[str]) -> list[str]:
    """Distinct codes, from codes or names that may be joined by commas."""
    parts = (asked if isinstance(asked, str) else ",".join(asked)).split(",")
    if not (codes := [_code(normalise_l1(part), known) for part in parts if part.strip()]):
        raise InputError("no first language is given", remedy=f"choose one, such as {option('l1', 'es')}")
    return list(dict.fromkeys(codes))


def _code(typed: str, known: Collection[str]) -> str:
    if typed in known or typed in NAMES:
        return typed
    if typed in _CODES:
        return _CODES[typed]
    import langcodes

    remedy = f"give the code of the learners' first language, such as {option('l1', 'es')}"
    if not langcodes.tag_is_valid(typed):
        raise InputError(f"{typed!r} is no language code", remedy=remedy)
    language = normalise_l1(langcodes.get(typed).language or typed)  # es-MX and spa are es
    if language == "en":
        raise InputError("English is the language being learnt", remedy=remedy)
    return language
