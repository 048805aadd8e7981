"""XML, parsed with no entities and no network, under names that are the same in every version of QTI."""

import html
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from ...model.errors import InputError
from ..archive import MAX_UNPACKED_BYTES

if TYPE_CHECKING:
    from lxml.etree import _Element

Element: TypeAlias = "_Element"


def read_xml(path: Path) -> Element:
    if path.stat().st_size > MAX_UNPACKED_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_UNPACKED_BYTES:,} bytes", remedy="split it")
    return parse_xml(path.read_bytes(), str(path))


def parse_xml(content: bytes, name: str) -> Element:
    """The root. Tags lose their namespace and case, so `simpleChoice` and `qti-simple-choice` are one."""
    from lxml import etree

    # huge_tree admits pictures of over 10 MB, which Moodle puts in the text.
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, huge_tree=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(content.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"not well-formed XML ({error.msg})", place=name, remedy="export it again") from None
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise InputError(
            "it declares XML entities, which are never expanded", place=name, remedy="write them out"
        )
    for element in root.iter(etree.Element):
        tag = element.tag.rpartition("}")[2].rpartition(":")[2].lower()
        try:
            element.tag = tag[4:].replace("-", "") if tag.startswith("qti-") else tag
        except ValueError:
            raise InputError(f"{tag!r} is not the name of an element", place=name) from None
    return root


def attribute(element: Element, name: str) -> str:
    """An attribute in any of its spellings, such as `mapKey` and `map-key` for "mapkey"; or ""."""
    return next((value for key, value in element.items() if key.lower().replace("-", "") == name), "")


def inner_markup(element: Element) -> str:
    from lxml import etree

    children = (etree.tostring(child, encoding="unicode") for child in element)
    return html.escape(element.text or "", quote=False) + "".join(children)


def held_text(element: "Element | None") -> str:
    """The content of an element that should hold escaped text, even if its author left tags unescaped."""
    return "" if element is None else inner_markup(element) if len(element) else element.text or ""


def replace_with(element: Element, text: str = "") -> None:
    """Empty an element in place. The text after it stays."""
    element.clear(keep_tail=True)
    element.tag, element.text = "span", text


def to_number(text: str | None, default: float = 0.0) -> float:
    try:
        return float((text or "").replace(",", "."))
    except ValueError:
        return default
