"""HTML and MathML as the plain text that a reader would see."""

import html
import re
from typing import NamedTuple

IMAGE = "[image]"

_BLOCKS = (
    "p|div|br|hr|li|ul|ol|dl|dt|dd|tr|table|caption|h1|h2|h3|h4|h5|h6|blockquote|pre|section|figure|center"
)
_INLINE = r"a|b|i|u|s|em|strong|span|font|sub|sup|code|small|mark|td|th|(?:\w++:)?math|body|html|style|script"
_ATTRIBUTE = r"""\s++[\w:-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>]++)"""
_BARE_ATTRIBUTE = r"\s++(?:nowrap|controls|border|disabled|checked|allowfullscreen)\b"

_IS_HTML = re.compile(rf"</(?:{_BLOCKS}|{_INLINE})>|<br\s*+/?>|<(?:img|p|div|span)\s++[\w-]++=|\A<p>.", re.I)
_HIDDEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?:!\[|!doctype|\?xml)[^<>]*+>"
    r"|<(script(?![^<>]*math/tex)|style|(?:\w++:)?annotation(?:-xml)?)\b[^<>]*+(?<!/)>.*?(?:</\1>|\Z)",
    re.I | re.S,
)
_TAG = re.compile(
    r"<(?P<end>/?)(?:[a-z]++:)?(?P<name>[a-z][a-z0-9]*+)"
    rf"(?:{_ATTRIBUTE}|{_BARE_ATTRIBUTE})*+\s*+(?P<empty>/?)>",
    re.I,
)
_ENTITY = re.compile(r"&(?:[a-z][a-z0-9]{1,30}|#\d{1,7}|#x[0-9a-f]{1,6});", re.I)
_MARKDOWN_IMAGE = re.compile(r"!\[[^\[\]]*+\]\([^()]*+\)")
_LINE_BREAKS = frozenset(_BLOCKS.split("|"))

# How an element writes its children. Each is put in brackets unless it is one number, word or sign.
_FORMULAS = {
    "mfrac": "{}/{}",
    "mroot": "{}^(1/{})",
    "mover": "{}{}",
    "msup": "{}^{}",
    **dict.fromkeys(("msub", "munder"), "{}_{}"),
    **dict.fromkeys(("msubsup", "munderover"), "{}_{}^{}"),
}
_PREFIXES = {"sup": "^", "sub": "_", "msqrt": "√"}
_JOINTS = {"mtable": "; ", "mtr": ", "}
_ROWS = ("math", "mrow", "mstyle", "semantics", "mpadded", "menclose", "mtd", "mi", "mn", "mo", "mtext", "ms")
_NESTING = frozenset((*_FORMULAS, *_PREFIXES, *_JOINTS, *_ROWS, "mfenced", "mphantom", "pre"))
_MAX_DEPTH = 100
# Stand-ins, until the end, for a space that must not collapse and for the edge of a formula.
_KEPT_SPACE, _EDGE = "\x00", "\x01"


class _Element(NamedTuple):
    name: str
    tag: str
    parts: list[str]


def plain_text(text: str) -> str:
    """What a reader of `text` would see, with `[image]` for each picture. It may or may not be HTML.

    >>> plain_text("<p>Is x<sup>2</sup> &gt; 0 if a < b?</p>")
    'Is x^2 > 0 if a < b?'
    """
    if _IS_HTML.search(text):
        # A lone tag, such as the choice "<br>" in a question about HTML, is content.
        text = html_text(text) or (text if _TAG.fullmatch(text) else "")
    else:
        text = _unescape(text)
    return _MARKDOWN_IMAGE.sub(IMAGE, text)


def html_text(source: str) -> str:
    """The text of what is known to be HTML.

    >>> html_text("<math><mfrac><mn>1</mn><mrow><mi>x</mi><mo>+</mo><mn>2</mn></mrow></mfrac></math>")
    '1/(x+2)'
    """
    source = _HIDDEN.sub("", source)
    stack, start = [_Element("", "", [])], 0
    for tag in _TAG.finditer(source):
        _add_text(stack, source[start : tag.start()])
        name, start = tag["name"].lower(), tag.end()
        if name in _NESTING and not tag["end"] and len(stack) < _MAX_DEPTH:
            stack.append(_Element(name, tag[0], []))
        elif name not in _NESTING:
            stack[-1].parts.append(_stand_in(name, tag))
        if name in _NESTING and (tag["end"] or tag["empty"]):
            while any(element.name == name for element in stack) and _close(stack) != name:
                pass
    _add_text(stack, source[start:])
    while len(stack) > 1:
        _close(stack)
    # The mixed number 1 1/2 must not run together as 11/2.
    text = re.sub(rf"(?<=\d){_EDGE}++(?=\d)", " ", "".join(stack[0].parts)).replace(_EDGE, "")
    lines = (" ".join(line.split()) for line in text.split("\n"))
    return "\n".join(filter(None, lines)).replace(_KEPT_SPACE, " ")


def _add_text(stack: list[_Element], text: str) -> None:
    if any(element.name == "pre" for element in stack):
        stack[-1].parts.append(_unescape(text).expandtabs(4).replace(" ", _KEPT_SPACE))
    elif text.strip() or not stack[-1].name.startswith(("m", "semantics")):
        stack[-1].parts.append(_unescape(re.sub(r"\s+", " ", text)))


def _stand_in(name: str, tag: re.Match[str]) -> str:
    if name in _LINE_BREAKS:
        return "\n"
    if name == "img":  # Canvas keeps the formula that a picture shows
        return f" {_attributes(tag[0]).get('data-equation-content') or IMAGE} "
    return " " if name in ("td", "th", "mspace", "none") and not tag["end"] else ""


def _close(stack: list[_Element]) -> str:
    element = stack.pop()
    stack[-1].parts.append(_written(element))
    return element.name


def _written(element: _Element) -> str:
    name, parts = element.name, element.parts
    text = _JOINTS.get(name, "").join(parts)
    if name in _FORMULAS and len(parts) == _FORMULAS[name].count("{}"):
        return _EDGE + _FORMULAS[name].format(*map(_bracketed, parts)) + _EDGE
    if name in _PREFIXES and text.strip():
        space = " " * text[-1].isspace()
        return _PREFIXES[name] + _bracketed(text) + _EDGE + space
    if name == "mfenced":
        marks = {"open": "(", "close": ")", "separators": ","} | _attributes(element.tag)
        return marks["open"] + marks["separators"][:1].join(parts) + marks["close"]
    return {"pre": f"\n{text}\n", "mtable": f"[{text}]", "mphantom": ""}.get(name, text)


def _bracketed(text: str) -> str:
    text = text.strip().strip(_EDGE)
    return text if re.fullmatch(r"[\d.,]*+|[^\W\d_]++|\W|\([^()]*+\)", text) else f"({text})"


def _attributes(tag: str) -> dict[str, str]:
    pairs = (attribute.partition("=") for attribute in re.findall(_ATTRIBUTE, tag))
    return {name.strip().lower(): _unescape(value.strip().strip("\"'")) for name, _, value in pairs}


def _unescape(text: str) -> str:
    # html.unescape alone also takes entities without their semicolon, and so spoils "x&not y".
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
