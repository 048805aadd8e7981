"""HTML bodies as plain text.

An HTML parser would read `a<b and c>d` as a tag. Here a tag is removed only when it is well formed and the
text is plainly HTML, so inequalities and questions about tags keep their words.
"""

import html
import re

_BLOCKS = "p|div|br|hr|li|ul|ol|dl|dt|dd|tr|table|caption|h[1-6]|blockquote|pre|section|figure|center"
_INLINE = "a|b|i|u|s|em|strong|span|font|sub|sup|code|small|mark|td|th|math|body|html|style|script"
_ATTRIBUTES = r"""(?:\s++[\w:-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>]++)|\s++(?:nowrap|controls)\b)*+"""

_IS_HTML = re.compile(rf"</(?:{_BLOCKS}|{_INLINE})>|<br\s*+/?>|<(?:img|p|div|span)\s++[\w-]++=|\A<p>.", re.I)
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b[^<>]*+>.*?(?:</\1>|\Z)", re.I | re.S)
_TAG = re.compile(rf"<(/?)([a-z][a-z0-9]*+(?::[a-z]++)?){_ATTRIBUTES}\s*+/?>", re.I)
_ENTITY = re.compile(r"&(?:[a-z][a-z0-9]{1,30}|#\d{1,7}|#x[0-9a-f]{1,6});", re.I)
_MARKDOWN_IMAGE = re.compile(r"!\[[^\[\]]*+\]\([^()]*+\)")

IMAGE = "[image]"
_OPENING = {"img": f" {IMAGE} ", "sup": "^", "td": " ", "th": " "}
_LINE_BREAKS = frozenset(_BLOCKS.replace("h[1-6]", "h1|h2|h3|h4|h5|h6").split("|"))


def plain_text(text: str) -> str:
    """What a reader of `text` would see, with `[image]` for each picture.

    >>> plain_text("<p>Is x<sup>2</sup> &gt; 0 if a < b?</p>")
    'Is x^2 > 0 if a < b?'
    """
    if _IS_HTML.search(text):
        shown = _TAG.sub(_stand_in, " ".join(_HIDDEN.sub("", text).split()))
        lines = (" ".join(_unescape(line).split()) for line in shown.split("\n"))
        # A lone tag, such as the choice "<br>" in a question about HTML, is content.
        text = "\n".join(filter(None, lines)) or (text if _TAG.fullmatch(text) else "")
    else:
        text = _unescape(text)
    return _MARKDOWN_IMAGE.sub(IMAGE, text)


def _stand_in(tag: re.Match[str]) -> str:
    name = tag[2].lower()
    if name in _LINE_BREAKS:
        return "\n"
    return "" if tag[1] else _OPENING.get(name, "")


def _unescape(text: str) -> str:
    # html.unescape alone also takes entities without their semicolon, and so spoils "x&not y".
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
