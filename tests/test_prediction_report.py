import html
import re

import numpy as np
import pandas as pd

from modeling_qde.files import read_items
from modeling_qde.reports.prediction import prediction_report


def report(rows, known=None, **columns):
    frame = pd.DataFrame({"truncated": False, "higher_is": "harder", "interval_level": 0.9} | columns)
    return prediction_report([(read_items(rows), frame)], known).html()


def text_of(page):
    return html.unescape(re.sub("<.*?>", " ", page.partition("<main>")[2]))


def test_estimates_come_hardest_first_with_intervals_notes_and_neighbours():
    page = report(
        [{"question": text} for text in ("Easy?", "Is 1 < 2 & <script>?", "Odd?", "Unsure?")],
        prediction=[-1.0, 1.0, np.nan, 0.0],
        lower=[-2.0, 0.0, np.nan, np.nan],
        upper=[0.0, 2.0, np.nan, np.nan],
        note=["", "", "it is no text", "its group is new"],
        neighbour_1_id=["q7", None, None, None],
        neighbour_1_text=["Simple?", None, None, None],
        neighbour_1_value=[-1.5, None, None, None],
    )
    text = text_of(page)
    assert "4 items: 2 with a 90% interval, 1 with an estimate but no interval, 1 with no estimate" in text
    order = [
        "Is 1 < 2",
        "1.00 (0.00 to 2.00)",
        "Unsure?",
        "its group is new",
        "Easy?",
        "-1.50: Simple? (q7)",
        "Odd?",
    ]
    assert [text.index(part) for part in order] == sorted(text.index(part) for part in order)
    assert re.findall(r'<b style="left: ([\d.]+)%', page) == ["75.0", "50.0", "25.0"]
    assert "<script" not in page


def test_each_l1_has_its_own_scale_and_direction():
    rows = [
        {"en_target_word": "dog", "L1": l1, "L1_source_word": "x", "L1_context": ""} for l1 in ("es", "fr")
    ]
    none = [np.nan, np.nan]
    page = report(
        rows, prediction=[3.0, 0.5], lower=none, upper=none, note="", higher_is=["easier", "harder"]
    )
    assert re.search(r"L1: es.*harder.*easier.*3.00.*L1: fr.*easier.*harder.*0.50", text_of(page), re.DOTALL)


def test_a_large_file_gives_a_page_of_bounded_size_on_the_banks_scale():
    values = np.linspace(-2, 2, 2500)
    known = read_items([{"question": f"k{n}?", "difficulty": 5 * n} for n in (-1, 1)], labelled=True)
    rows = [{"question": f"q{n}?"} for n in range(2500)]
    page = report(rows, known, prediction=values, lower=values - 1, upper=values + 1, note="")
    assert "the hardest 2,000 of 2,500" in page and "q2499?" in page and "q499?" not in page
    assert "-5 easier" in page and "<figure>" in page
