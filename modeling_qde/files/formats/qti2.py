"""The items of QTI 2 and 3, which differ in little but the spelling of their names."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from urllib.parse import unquote
from zipfile import ZipFile

from ...model.errors import InputError
from ...model.markup import IMAGE, html_text
from .questions import GAP, Question
from .trees import Element, attribute, inner_markup, parse_xml, replace_with, to_number

_READ = ("choiceinteraction", "inlinechoiceinteraction", "textentryinteraction")
_NO_ANSWER = ("endattemptinteraction", "mediainteraction")
_KINDS = {"extendedtext": "essay", "match": "matching", "order": "ordering"}
_PASSAGE_CHARACTERS = 200  # what a section says in fewer is an instruction


class MissingFile(Exception):
    """An item refers to a file that the package lacks."""


class Package:
    """The passages that items share. Nothing outside the archive is ever opened."""

    def __init__(self, archive: ZipFile | None) -> None:
        self._archive, self._names = archive, set(archive.namelist() if archive else ())
        self._passages: dict[str, str] = {}

    def passages(self, element: Element, source: str) -> list[str]:
        """Take from `element` its references to passages, and give their texts."""
        names = []
        for link in list(element.iter("assessmentstimulusref", "include", "object")):
            kind = link.get("type", "")
            if link.tag != "object" or kind.startswith("text/") or "html" in kind:
                names.append(_resolve(source, link.get("href") or link.get("data", "")))
            replace_with(link, f" {IMAGE} " if kind.startswith("image") else "")
        return list(map(self._passage, dict.fromkeys(names)))

    def _passage(self, name: str) -> str:
        if not self._archive or name not in self._names:
            raise MissingFile
        if name not in self._passages:
            content = self._archive.read(name)
            try:
                root = parse_xml(content, name)
                body = next(root.iter("stimulusbody", "body"), root)
                self._passages[name] = html_text(inner_markup(body))
            except InputError:  # HTML need not be XML
                self._passages[name] = html_text(content.decode("utf-8-sig", "replace"))
        return self._passages[name]


def questions(documents: Mapping[str, Element], package: Package) -> Iterator[Question]:
    """The items in the order of the tests that use them, and then all others."""
    settings: dict[str, tuple[str, str]] = {}
    for name, root in documents.items():
        sections: dict[Element, tuple[str, str]] = {}
        for element in list(root.iter("assessmentsection", "assessmentitemref")):
            group, context = sections.get(element.getparent(), ("", ""))
            if element.tag == "assessmentsection":
                sections[element] = (
                    element.get("title") or group,
                    _rubric(element, name, package) or context,
                )
            else:
                settings.setdefault(_resolve(name, element.get("href", "")), (group, context))
    for name in dict.fromkeys((*settings, *documents)):
        if name not in documents:
            yield Question(title=name, unread="whose file is missing")
        elif documents[name].tag == "assessmentitem":
            question = _question(documents[name], name, package)
            question.group, context = settings.get(name, ("", ""))
            question.context = question.context or context
            yield question


def _resolve(source: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), unquote(link).replace("\\", "/")))


def _rubric(section: Element, source: str, package: Package) -> str:
    texts = []
    for block in section.iterfind("rubricblock"):
        if "candidate" in block.get("view", "candidate"):
            with suppress(MissingFile):
                texts += package.passages(block, source)
            texts += [text] if len(text := html_text(inner_markup(block))) >= _PASSAGE_CHARACTERS else []
    return "\n".join(texts)


def _question(item: Element, source: str, package: Package) -> Question:
    question = Question(item_id=item.get("identifier", ""), title=item.get("title", ""))
    body = next(item.iter("itembody"), item)
    asked = [e for e in body.iter("{*}*") if e.tag.endswith("interaction") and e.tag not in _NO_ANSWER]
    if len(asked) != 1:
        question.unread = "with several parts" if asked else "description"
    elif asked[0].tag not in _READ:
        kind = asked[0].tag.removesuffix("interaction")
        question.unread = _KINDS.get(kind, kind)
    elif item.find("templatedeclaration") is not None:
        question.unread = "calculated"
    else:
        try:
            question.context = "\n".join(package.passages(item, source))
        except MissingFile:
            question.unread = "whose passage is missing"
        _read_body(question, body, asked[0], _right_values(item, attribute(asked[0], "responseidentifier")))
    return question


def _read_body(question: Question, body: Element, interaction: Element, right: list[str]) -> None:
    for aside in list(body.iter("feedbackinline", "feedbackblock", "rubricblock")):
        if "candidate" not in aside.get("view", ""):
            replace_with(aside)
    choices = list(interaction.iter("simplechoice", "inlinechoice"))
    if interaction.tag == "textentryinteraction":
        question.accept(right, [100] * len(right))
    else:
        keys = set(right)
        texts = [html_text(inner_markup(choice)) for choice in choices]
        question.mark(texts, [100 * (choice.get("identifier") in keys) for choice in choices])
    if interaction.tag == "choiceinteraction":
        interaction.tag = "div"
        for choice in choices:
            replace_with(choice)
    else:
        replace_with(interaction, GAP)
    question.text = html_text(inner_markup(body)).removesuffix(f"\n{GAP}")


def _right_values(item: Element, response: str) -> list[str]:
    """The declared answer; else what earns marks by the mapping; else what the item's own rules reward."""
    for declaration in item.iterfind("responsedeclaration"):
        if declaration.get("identifier") == response:
            values = [(value.text or "").strip() for value in declaration.iterfind("correctresponse/value")]
            entries = declaration.iter("mapentry")
            marks = {attribute(e, "mapkey"): to_number(attribute(e, "mappedvalue")) for e in entries}
            least = 0 if declaration.get("cardinality") == "multiple" else max(marks.values(), default=0)
            if values := values or [key for key, mark in marks.items() if mark > 0 and mark >= least]:
                return values
    return [
        (value.text or "").strip()
        for rule in item.iter("responseif", "responseelseif")
        if to_number(rule.findtext("setoutcomevalue[@identifier='SCORE']//basevalue")) > 0
        for path in ("match", "member", "stringmatch", "and/match", "and/member")
        for value in rule.iterfind(f"{path}//basevalue")
    ]
