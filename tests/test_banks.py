"""Question banks as learning platforms export them."""

import random
import re

import pytest
from bank_files import WRITERS, as_version_3, material, qti1, qti1_item, qti2, qti2_item, save

from modeling_qde.files import archive, read_items, write_table
from modeling_qde.model.errors import InputError

PIECES = [*"AB=~#{}:\\<>&'\"|é字", "<b>x</b>", "&lt;", "1,2", "->", " so "]
HEN = ("Which lays eggs?", ("cat", "hen"), (1,))


def random_questions(rng, count):
    def text():
        return " ".join(("x" + "".join(rng.choices(PIECES, k=rng.randint(0, 5)))).split())

    for _ in range(count):
        choices = tuple(dict.fromkeys([*rng.sample("ABC", 3), *(text() for _ in range(rng.randint(0, 3)))]))
        yield text(), choices, tuple(sorted(rng.sample(range(len(choices)), rng.randint(1, 2))))


def facts(bank):
    return [(item.question, item.choices, item.correct) for item in bank.items]


@pytest.fixture
def read(tmp_path):
    return lambda name, content: read_items(save(tmp_path / name, content))


@pytest.mark.parametrize("write", WRITERS)
def test_any_bank_comes_back_as_written_and_so_does_its_table(read, tmp_path, write):
    questions = list(random_questions(random.Random(0), 80))
    bank = read(WRITERS[write], write(questions))
    assert facts(bank) == questions
    write_table(bank.table.frame, tmp_path / "out.csv")
    assert read_items(tmp_path / "out.csv").items == bank.items


def damage(rng, text):
    parts = re.split(r"(<[^<>]*>|\W)", text)
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(parts))
        parts[place] = rng.choice(["", rng.choice(parts), rng.choice(PIECES), parts[place] * 2, "\n\n"])
    return "".join(parts)


@pytest.mark.parametrize("write", WRITERS)
def test_a_damaged_bank_gives_items_or_a_clear_error(read, write):
    rng, outcomes = random.Random(0), set()
    for _ in range(40):
        content = write(list(random_questions(rng, 2)))
        content = (
            damage(rng, content)
            if isinstance(content, str)
            else {n: damage(rng, x) for n, x in content.items()}
        )
        try:
            outcomes.add(all(item.question for item in read(WRITERS[write], content).items))
        except InputError as error:
            outcomes.add(WRITERS[write] in str(error))
    assert outcomes == {True}


def moodle_question(kind, name, text, *answers):
    marked = "".join(
        f'<answer fraction="{share}"><text>{answer}</text></answer>' for answer, share in answers
    )
    return (
        f'<question type="{kind}"><name><text>{name}</text></name><questiontext format="html">'
        f"<text><![CDATA[{text}]]></text><file>AAAA</file></questiontext>{marked}</question>"
    )


def test_moodles_kinds_of_question(read, caplog):
    questions = [
        '<question type="category"><category><text>$course$/top/Física/Óptica</text></category></question>',
        moodle_question("description", "Intro", "Welcome"),
        moodle_question(
            "truefalse", "Same", '<img src="@@PLUGINFILE@@/a.png">Is it?', ("true", 0), ("false", 100)
        ),
        moodle_question("multichoice", "Same", "Best?", ("fair", 50), ("best", 100), ("poor", 0)),
        moodle_question(
            "shortanswer", "Unit", "Of force?", ("N", 100), ("newton", 100), ("nuton", 50), ("*", 0)
        ),
        moodle_question("numerical", "Cube", "2<sup>3</sup>?", ("8", 100)),
        moodle_question("matching", "Pairs", "Match them."),
    ]
    bank = read("b.xml", f"\n<?xml version='1.0'?><quiz>{''.join(questions)}</quiz>")
    assert facts(bank) == [
        ("[image] Is it?", ("True", "False"), (1,)),
        ("Best?", ("fair", "best", "poor"), (1,)),
        ("Of force?", ("N", "newton"), (0, 1)),
        ("2^3?", ("8",), (0,)),
    ]
    assert [item.item_id for item in bank.items] == [None, None, "Unit", "Cube"]
    assert {item.group for item in bank.items} == {"Física/Óptica"}
    assert bank.table.left_out == [("Intro", "description"), ("Pairs", "matching")]
    assert "1 matching ('Pairs')" in caplog.text


def test_gifts_kinds_of_question(read):
    blocks = [
        "$CATEGORY: $course$/top/Water\r\n// [id:w1]\r\n::Ice::Ice is {warm ~hot =cold#Yes ####So} now.",
        "Steam is cold.{FALSE#It is hot.}",
        "[html]<p>H<sub>2</sub>O is?</p>{=water =%50%ice}",
        "It boils at?{#100:0.5}",
        "Liquid at?{#0..100}",
        "::Essay::Discuss.{}",
        "Match.{=ice -> solid =steam -> gas}",
        "A {=b} and {=c}.",
    ]
    bank = read("b.gift", "\r\n \r\n".join(blocks))
    assert facts(bank) == [
        ("Ice is _____ now.", ("warm", "hot", "cold"), (2,)),
        ("Steam is cold.", ("True", "False"), (1,)),
        ("H_2O is?", ("water",), (0,)),
        ("It boils at?", ("100",), (0,)),
        ("Liquid at?", ("0 to 100",), (0,)),
    ]
    assert (bank.items[0].item_id, bank.items[4].group) == ("w1", "Water")
    assert [kind for _, kind in bank.table.left_out] == ["essay", "matching", "with several gaps"]


def test_aiken_as_people_type_it(read):
    text = "A. Lincoln was:\nI. a lawyer\n\na. yes, and\na president\nb.no\nRespuesta: a\n"
    assert facts(read("b.txt", text)) == [
        ("A. Lincoln was:\nI. a lawyer", ("yes, and\na president", "no"), (0,))
    ]


def test_a_table_named_txt_stays_a_table(read):
    assert facts(read("b.txt", "question\tgroup\nIs {~p} true?\tlogic\n")) == [("Is {~p} true?", (), ())]


def metadata(**fields):
    field = "<qtimetadatafield><fieldlabel>{}</fieldlabel><fieldentry>{}</fieldentry></qtimetadatafield>"
    content = "".join(field.format(*entry) for entry in fields.items())
    return f"<itemmetadata><qtimetadata>{content}</qtimetadata></itemmetadata>"


def test_a_course_in_qti_1(read):
    passage = f'<item ident="p"><presentation>{material("On a farm.")}</presentation></item>'
    typed = (
        '<item ident="{}" title="Typed">{}<presentation>' + material("2 + 2?") + "<response_str><render_fib/>"
        "</response_str></presentation><respcondition><conditionvar>{}</conditionvar><setvar>SCORE.max</setvar>"
        "</respcondition></item>"
    ).format
    items = [
        passage,
        qti1_item("a", *HEN, metadata(parent_stimulus_item_ident="p")),
        typed("b", "", "<or><varequal>4</varequal><vargte>4</vargte></or>"),
        typed("c", metadata(question_type="essay_question"), "<other/>"),
    ]
    xml = f'<questestinterop><objectbank title="Farm">{"".join(items)}</objectbank></questestinterop>'
    bank = read(
        "b.zip", {"res1.dat": xml, "copy.xml.qti": xml, "page.xml": "<broken", "__MACOSX/._a.xml": xml[:30]}
    )
    assert facts(bank) == [HEN, ("2 + 2?", ("4",), (0,))]
    assert [(item.group, item.context) for item in bank.items] == [("Farm", "On a farm."), ("Farm", "")]
    assert bank.table.left_out == [("Typed", "essay_question")]


def test_a_test_in_qti_3(read):
    link = '<assessmentStimulusRef href="../{}.xml"/>'.format
    gap = qti2_item("gap", "X", ["cat", "hen"], [1]).replace("<prompt>X</prompt>", "")
    gap = gap.replace("choiceInteraction", "inlineChoiceInteraction").replace("simpleChoice", "inlineChoice")
    files = {
        "items/a.xml": qti2_item("a", *HEN, link("a%20farm")),
        "items/gap.xml": gap.replace("<itemBody>", "<itemBody>A ").replace(
            "</itemBody>", " lays.</itemBody>"
        ),
        "items/lost.xml": qti2_item("lost", *HEN, link("../etc/other")),
        "items/order.xml": qti2_item("order", *HEN).replace("choiceInteraction", "orderInteraction"),
        "a farm.xml": "<assessmentStimulus><stimulusBody>On a farm.</stimulusBody></assessmentStimulus>",
        "t.xml": '<assessmentTest><assessmentSection title="Farm"><assessmentItemRef href="items/gap.xml"/>'
        "</assessmentSection></assessmentTest>",
    }
    bank = read("b.zip", {name: as_version_3(xml) for name, xml in files.items()})
    assert facts(bank) == [("A _____ lays.", ("cat", "hen"), (1,)), HEN]
    assert [(item.group, item.context) for item in bank.items] == [("Farm", ""), (None, "On a farm.")]
    assert bank.table.left_out == [("lost", "whose passage is missing"), ("order", "ordering")]


def test_a_key_that_only_an_items_rules_give(read):
    rule = (
        '<responseIf><match><variable/><baseValue>c1</baseValue></match><setOutcomeValue identifier="SCORE">'
        "<baseValue>1</baseValue></setOutcomeValue></responseIf>"
    )
    assert facts(read("b.xml", qti2_item("a", *HEN[:2], [], rule))) == [HEN]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.xml", '<!DOCTYPE quiz [<!ENTITY a "b">]><quiz>&a;</quiz>', "declares XML entities"),
        ("b.xml", "<quiz>\n<question></quiz>", "not well-formed.*line 2"),
        ("b.xml", "<html/>", "holds no questions"),
        ("b.xml", f"<quiz>{moodle_question('essay', 'Why', 'Why?')}</quiz>", r"only 1 essay \('Why'\)"),
        ("b.zip", "no archive", "not a readable zip"),
        ("b.zip", {"a.xml": qti1([HEN])[:-9]}, r"b\.zip, a\.xml: not well-formed"),
        ("b.gift", "One?{T}\n\nTwo?{=a\n\n~b}", "line 3: a brace has no partner"),
        ("b.txt", "One?\nA) x\nB) y\nTwo?\nA) x\nB) y\nANSWER: A", "line 1: this question does not end"),
        ("b.txt", "One?\nA) x\nB) y\nANSWER: C", "line 4: the answer C follows 2 choices"),
        ("b.txt", "One?\nA) x\nC) y\nANSWER: C", "line 3: expected choice B"),
        ("b.json", '[{"question": "One?"},\n{"question"}]', "line 2: not JSON"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faulty_banks(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


@pytest.mark.parametrize(("limit", "value"), [("MAX_MEMBERS", 2), ("MAX_UNPACKED_BYTES", 500)])
def test_an_archive_past_a_limit_is_refused(read, monkeypatch, limit, value):
    monkeypatch.setattr(archive, limit, value)
    with pytest.raises(InputError, match=f"over the limit of {value}"):
        read("b.zip", qti2([HEN] * 3))


@pytest.mark.corpus
def test_other_projects_banks(data_dir):
    assert read_items(data_dir / "dbe-kt22/items.jsonl").items[189].correct == (0,)
    first, second = (read_items(data_dir / f"formats/test_qti_{version}.zip") for version in ("1.2", "2.2"))
    assert [item.correct for item in first.items] == [(1,), (3,), (0, 2, 3, 6)]
    assert [item.correct for item in second.items] == [(0, 3), (0,), (0,)] and len(second.table.left_out) == 2
    assert read_items(data_dir / "formats/escapeAll.gift").items[0].choices == tuple("~=#{}:\\")
