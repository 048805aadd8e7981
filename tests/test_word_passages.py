"""Running text: its lemmas, names and numbers, and its page."""

import html
import random
import re

import pytest

from modeling_qde import InputError
from modeling_qde.reports.words import words_report
from modeling_qde.words import rank_words
from modeling_qde.words.lexicon import packaged_lexicon
from modeling_qde.words.passage import read_passage


def words(text):
    return " ".join(piece.word for piece in read_passage(text, packaged_lexicon()) if piece.word)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The children were feeding geese.", "the child be feed goose"),
        ("She saw a saw, and left the building.", "she see a saw and leave the building"),
        ("This evening the ground is more interesting.", "this evening the ground be more interesting"),
        ("I can’t say it's the farmer's, we don't know.", "i can say it the farmer we do know"),
        ("In 1990s, 3rd of 2,500 at www.shop.com or a.b@c.org, e.g. now.", "in of at or now"),
        ("A well-known har-\nvest, well-\nknown.", "a well know harvest well know"),
        ("Tom met Mr. Brown in London. Brown smiled.", "meet in smile"),
        ("Zorblax laughed. Water is wet.", "laugh water be wet"),
        ("On Monday we study English in May.", "on monday we study english in may"),
        ("The Hidden Garden\nIt was NOT open.", "the hide garden it be not open"),
        ("THE DOG BARKED AT NIGHT.", "the dog bark at night"),
        ('He said, "Leave now." Rose picked a rose.', "he say leave now rose pick a rose"),
        ("We sailed to the\nPacific and\nback.", "we sail to the and back"),
        ("Dogs bark and\nCats purr", "dog bark and cat purr"),
        ("An ofﬁce ca\xadfé.", "an office cafe"),
    ],
)
def test_a_text_gives_lemmas_without_names_and_numbers(text, expected):
    assert words(text) == expected


def test_the_pieces_always_make_up_the_text():
    rng = random.Random(0)
    parts = [
        "dog",
        "Ann",
        "n't",
        "'s",
        "-",
        "\n",
        "\r\n",
        " ",
        ".",
        "’",
        "4",
        "é",
        "İ",
        "漢",
        "_",
        "@",
        "²",
        "´",
    ]
    for _ in range(500):
        text = "".join(rng.choices(parts, k=12))
        assert "".join(piece.text for piece in read_passage(text, packaged_lexicon())) == text


def test_repeats_are_counted_and_the_hardest_come_first():
    result = rank_words(text="Ann was reluctant, but her dogs saw a dog and grrrxed at it.", l1="es")
    found = result.table.set_index("en_target_word")
    assert (found.index[0], found.index[-1], found["count"].dog) == ("reluctant", "grrrxed", 2)
    assert found.prediction.dropna().is_monotonic_increasing and result.names == ["Ann"]


def test_short_lines_are_a_list_unless_they_are_called_a_text():
    poem = "Dogs bark\nat night\n"
    assert list(rank_words(text=poem, l1="es").table.en_target_word) == ["Dogs bark", "at night"]
    assert len(rank_words(text=poem, l1="es", kind="text").table) == 4
    for text in ("house, dog\nwater, knife", "Dogs bark.\nCats purr!"):
        assert len(rank_words(text=text, l1="es").table) == 4
    assert list(rank_words(text="dog,perro\ncat,gato", l1="es").table.column_2) == ["perro", "gato"]
    with pytest.raises(InputError, match="no words but names and numbers"):
        rank_words(text="1 2 3 4 5", l1="es")


def test_the_page_shades_the_text_and_keeps_it_as_text():
    text = "The <script>alert(1)</script> house & its\nubiquitous grrrx, said Ann."
    page = words_report(rank_words(text=text, l1="es")).html()
    passage = re.search(r'<div class="passage">(.*?)</div>', page, re.DOTALL)[1]
    assert html.unescape(re.sub("<.*?>", "", passage)) == text and "<script" not in page
    shades = {word: shade for shade, word in re.findall(r'class="s(-?\d)"[^>]*>(\w+)<', passage)}
    assert shades["ubiquitous"] in ("3", "4") and shades["grrrx"] == "-1" and "house" not in shades
    assert page.count("producing a word") == 1 and "Left out as names: Ann." in page
