"""QTI of any version: one XML file, or a package of them in a zip file."""

import re
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

from ...model.errors import InputError
from ..archive import member_names, open_archive
from . import qti1, qti2
from .format import Format
from .questions import Question, as_table
from .trees import Element, parse_xml, read_xml

_ROOTS = re.compile(rb"<(?:\w+:)?(?:questestinterop|(?:qti-)?assessment-?(?:item|test|section))\b", re.I)


def read(path: Path) -> Iterator[Question]:
    if path.suffix.lower() in (".zip", ".imscc"):
        with open_archive(path) as archive:
            questions = list(_questions(_documents(archive, path), qti2.Package(archive)))
    else:
        questions = list(_questions({path.name: read_xml(path)}, qti2.Package(None)))
    if not questions:
        remedy = "give a QTI package, a Moodle XML file that is not zipped, or a table"
        raise InputError(f"{path} holds no questions that qde can find", remedy=remedy)
    # A course's export holds a question once for its bank, and again for each quiz that uses it.
    yield from {(q.item_id or place, q.text, *q.choices): q for place, q in enumerate(questions)}.values()


def _documents(archive: ZipFile, path: Path) -> dict[str, Element]:
    """Every QTI file in the package, since a manifest need not list them all."""
    contents = (
        (name, archive.read(name)) for name in dict.fromkeys(member_names(archive, ".xml", ".qti", ".dat"))
    )
    return {
        name: parse_xml(content, f"{path}, {name}")
        for name, content in contents
        if _ROOTS.search(content[: 1 << 16].replace(b"\0", b""))
    }


def _questions(documents: dict[str, Element], package: qti2.Package) -> Iterator[Question]:
    for root in documents.values():
        if root.tag == "questestinterop":
            yield from qti1.questions(root)
    yield from qti2.questions(documents, package)


FORMAT = Format((".xml", ".qti", ".zip", ".imscc"), as_table(read), unit="question")
