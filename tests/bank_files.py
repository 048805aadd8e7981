"""Question banks in each format, written from (question, choices, correct places)."""

import re
import zipfile
from xml.sax.saxutils import escape


def moodle(questions):
    def answer(text, share):
        content = f"<text>{escape(escape(text))}</text><feedback><text>No.</text></feedback>"
        return f'<answer fraction="{share}" format="html">{content}</answer>'

    return "<quiz>{}</quiz>".format(
        "".join(
            f'<question type="multichoice"><name><text>q{n}</text></name><questiontext format="html">'
            f"<text><![CDATA[<p>{escape(text)}</p>]]></text></questiontext>"
            + "".join(answer(c, 100 / len(right) if i in right else -10) for i, c in enumerate(choices))
            + "</question>"
            for n, (text, choices, right) in enumerate(questions)
        )
    )


def gift(questions):
    def escaped(text):
        return re.sub(r"[~=#{}:\\]", r"\\\g<0>", text)

    def sign(place, right):
        return "~" if place not in right else "=" if len(right) == 1 else "~%50%"

    return "\n\n".join(
        f"// A comment\n::q{n}::[plain]{escaped(text)}{{\n"
        + "".join(f"{sign(i, right)}{escaped(c)}#No.\n" for i, c in enumerate(choices))
        + "}"
        for n, (text, choices, right) in enumerate(questions)
    )


def aiken(questions):
    return "\n".join(
        f"{escape(text)}\n"
        + "".join(f"{chr(65 + i)}) {escape(c)}\n" for i, c in enumerate(choices))
        + f"ANSWER: {', '.join(chr(65 + i) for i in right)}\n"
        for text, choices, right in questions
    )


def material(text):
    return f'<material><mattext texttype="text/plain">{escape(text)}</mattext></material>'


def qti1_item(name, text, choices, right, extra=""):
    labels = "".join(
        f'<response_label ident="c{i}">{material(c)}</response_label>' for i, c in enumerate(choices)
    )
    tests = "".join(
        ("{}" if i in right else "<not>{}</not>").format(f"<varequal>c{i}</varequal>")
        for i in range(len(choices))
    )
    return (
        f'<item ident="{name}" title="Question">{extra}<presentation>{material(text)}<response_lid ident="r">'
        f"<render_choice>{labels}</render_choice></response_lid></presentation><resprocessing>"
        "<respcondition><conditionvar><varequal>c0</varequal></conditionvar><displayfeedback/></respcondition>"
        f"<respcondition><conditionvar><and>{tests}</and></conditionvar><setvar>100</setvar></respcondition>"
        "</resprocessing></item>"
    )


def qti1(questions):
    items = "".join(qti1_item(f"q{n}", *question) for n, question in enumerate(questions))
    return f'<questestinterop xmlns="urn:qti"><section>{items}</section></questestinterop>'


def qti2_item(name, text, choices, right, extra=""):
    values = "".join(f"<value>c{i}</value>" for i in right)
    options = "".join(
        f'<simpleChoice identifier="c{i}">{escape(c)}<feedbackInline>No.</feedbackInline></simpleChoice>'
        for i, c in enumerate(choices)
    )
    return (
        f'<assessmentItem xmlns="urn:qti" identifier="{name}"><responseDeclaration identifier="R">'
        f"<correctResponse>{values}</correctResponse></responseDeclaration>{extra}<itemBody>"
        f'<choiceInteraction responseIdentifier="R"><prompt>{escape(text)}</prompt>{options}'
        "</choiceInteraction></itemBody></assessmentItem>"
    )


def qti2(questions):
    return {f"items/{n}.xml": qti2_item(f"q{n}", *question) for n, question in enumerate(questions)}


def as_version_3(xml):
    def rename(tag):
        return f"<{tag[1]}qti-" + re.sub("[A-Z]", lambda capital: "-" + capital[0].lower(), tag[2])

    return re.sub(r"<(/?)(\w+)", rename, xml).replace("responseIdentifier", "response-identifier")


def qti3(questions):
    return {name: as_version_3(xml) for name, xml in qti2(questions).items()}


WRITERS = {moodle: "b.xml", gift: "b.txt", aiken: "b.txt", qti1: "b.xml", qti2: "b.zip", qti3: "b.zip"}


def save(path, content):
    if isinstance(content, str):
        path.write_text(content, encoding="utf-8")
    else:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in content.items():
                archive.writestr(name, text)
    return path
