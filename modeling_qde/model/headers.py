"""What banks call their columns, and so where a row keeps its choices and its key."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from string import ascii_lowercase
from typing import NamedTuple

from .errors import ItemError

# Left by pasting and exports, and invisible to the author: controls, soft hyphens, zero-width spaces, BOMs.
INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u2060\ufeff]")
# A key under one of these names is read in that style, whatever the other rows hold.
STYLED_KEYS = ("key_letter", "key_text", "key_from_0", "key_from_1")
# The columns that a row has under their usual names too. Choices and keys are found by `find_layout`.
RENAMED = ("question", "context", "item_id")

_NOTE = re.compile(r"\s[-–—]\s|[(\[*:\n]")
_ALPHABETS = (
    ascii_lowercase,
    range(27),
    range(1, 27),
    "абвгдеж",
    "αβγδεζ",
    "アイウエオ",
    "أبجده",
    "가나다라마",
)
_LABELLED = re.compile(r"(.*?)(\d\d?|\w)")


@lru_cache(maxsize=1024)
def header_key(header: object) -> str:
    """What the spellings of a header share: `Item ID`, `item-id` and `item_id` are one column."""
    text = INVISIBLE.sub("", unicodedata.normalize("NFKC", str(header)))
    return re.sub(r"[\s_-]+", "_", text.strip().casefold())


@lru_cache(maxsize=1024)
def header_word(header: str) -> str:
    """A header's letters and digits, without a template's note: `Answer 1 - max 75 characters` is answer1."""
    name = _NOTE.split(unicodedata.normalize("NFKC", header).strip().lstrip("*(["))[0]
    plain = re.sub("(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", name.casefold()))
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", plain))


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(header_word, text.split()))


_ANSWER = """answer respuesta antwort réponse resposta risposta antwoord odpowiedź ответ відповідь cevap
    jawaban đápán 答案 解答 답 الإجابة"""
# The likeliest comes first.
USUAL_NAMES = {
    "question": _words("""
        questiontext questionstem question stem itemstem itemtext enunciado pregunta fragetext
        frage énoncé pergunta questão domanda vraag pytanie otázka fråga вопрос питання soru
        pertanyaan soal câuhỏi ερώτηση 题干 题目 題目 问题 問題文 問題 문제 السؤال"""),
    "context": _words("context passage readingpassage stimulus article contexto kontext contexte"),
    "item_id": _words("itemid questionid qid id"),
    "choices": _words("""
        choices options answerchoices answeroptions alternatives answers opciones alternativas
        optionen antworten choix opções opzioni варианты 选项 選項 選択肢"""),
    "distractors": _words("distractors incorrectanswers wronganswers"),
    "key": _words(f"""
        key answerkey correctanswer correctanswers correctoption correctchoice correctletter
        rightanswer correctresponse correctindex answerindex answeridx respuestacorrecta
        opcióncorrecta richtigeantwort bonneréponse réponsecorrecte respostacorreta
        alternativacorreta gabarito rispostacorretta rispostaesatta juisteantwoord
        poprawnaodpowiedź правильныйответ правильнавідповідь doğrucevap kuncijawaban đápánđúng
        正确答案 正確答案 正解 正答 정답 الإجابةالصحيحة {_ANSWER}"""),
}
# These also head scores and worked solutions, so they are the key only beside choices.
_KEY_BESIDE_CHOICES = _words("correct correcta correta richtig lösung clave cop ans")
_CHOICE_WORDS = _words(f"""
    choice option answerchoice answeroption alternative opt op ans opción opção opzione optie
    alternativa choix proposition auswahl antwortmöglichkeit вариант варіант seçenek pilihan 选项
    選項 選択肢 보기 선택지 الخيار {_ANSWER}""")
_DISTRACTOR_WORDS = _words("""
    distractor distracter distraktor distracteur distrator foil wronganswer wrong
    incorrectanswer incorrect""")


class Layout(NamedTuple):
    """The headers under which rows hold their choices and key. `labels` name the columns in `series`."""

    listed: str | None
    series: tuple[str, ...]
    labels: tuple[str, ...]
    distractors: tuple[str, ...]
    key: str | None

    @property
    def headers(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.listed, *self.series, *self.distractors, self.key)))

    @property
    def has_choices(self) -> bool:
        return bool(self.listed or self.series or self.distractors)


@lru_cache(maxsize=256)
def usual_header(name: str, headers: tuple[str, ...]) -> str | None:
    """The header that is `name`, or failing that one of its usual names."""
    exact = [header for header in headers if header_key(header) == name]
    return exact[0] if exact else _first_among(USUAL_NAMES.get(name, ()), headers)


def _first_among(words: Iterable[str], headers: Collection[str]) -> str | None:
    for word in words:
        found = [header for header in headers if header_word(header) == word]
        if plain := [header for header in found if len(found) == 1 or not _NOTE.search(header)]:
            return plain[0]
    return None


@lru_cache(maxsize=256)
def find_layout(headers: tuple[str, ...]) -> Layout:
    listed, found = usual_header("choices", headers), find_series(headers)
    key = next((header for header in headers if header_key(header) in STYLED_KEYS), None)
    key = key or usual_header("key", headers)
    weak_key = _first_among(_KEY_BESIDE_CHOICES, headers)
    words = ["choice"] if listed and header_key(listed) == "choices" else list(_CHOICE_WORDS)
    bare = list(found.get("", {}).values())
    # Without a key, a, b and c are the parameters of an item response model.
    if not listed and len(bare) > 1 and (key or weak_key or not set(bare) <= {"a", "b", "c"}):
        words.append("")
    word = next((word for word in words if len(found.get(word, ())) > (word != "choice")), None)
    series = {} if word is None else found[word]
    _refuse_gap(headers, word, series.values())
    if series and listed and header_key(listed) != "choices":
        listed = None
    distractors = [header for word in _DISTRACTOR_WORDS for header in found.get(word, {}).values()]
    distractors += filter(None, [usual_header("distractors", headers)])
    wrong = () if listed or series else tuple(distractors)
    key = key or (weak_key if listed or series or wrong else None)
    return Layout(listed, tuple(series.values()), tuple(series), wrong, key)


def find_series(headers: Iterable[str]) -> dict[str, dict[str, str]]:
    """Columns such as Option A, Option B, ...: for each word, its headers by their labels, in order."""
    labelled: dict[str, dict[str, str]] = {}
    for word, label, header in _labelled(headers):
        labelled.setdefault(word, {}).setdefault(label, header)
    series = {}
    for word, columns in labelled.items():
        runs = []
        for alphabet in _ALPHABETS:
            labels = list(map(str, alphabet))
            runs.append(labels[: next((i for i, label in enumerate(labels) if label not in columns), None)])
        series[word] = {label: columns[label] for label in max(runs, key=len)}
    return series


def _labelled(headers: Iterable[str]) -> Iterable[tuple[str, str, str]]:
    for header in headers:
        # In "Option (A)" and "Option - A" the label is no note.
        joined = re.sub(r"[-–:(\[] ?(\w)[)\]]?\Z", r"\1", header.strip().removesuffix("(s)"))
        if match := _LABELLED.fullmatch(header_word(joined)[:100]):
            yield match[1], match[2], header


def _refuse_gap(headers: Iterable[str], word: str | None, series: Collection[str]) -> None:
    """A choice after a missing one would be passed over."""
    words = _CHOICE_WORDS if word is None else ("choice", word or "choice")
    strays = [
        header
        for stem, label, header in _labelled(headers)
        if stem in words and header not in series and re.search(rf"(?i)[\W_]{label}(?![\w)])|\d", header)
    ]
    if len(strays) > (not series) or any(header_key(header).startswith("choice_") for header in strays):
        raise ItemError(strays[0], "it holds a choice, but the column of one before it is missing")
