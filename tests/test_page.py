import base64
import re
from xml.etree import ElementTree

import numpy as np

from modeling_qde.reports.page import Page


def drawing(title, points):
    page = Page("Pilot", verdict="")
    with page.figure("A figure") as figure:
        axes = figure.subplots()
        axes.scatter(*np.random.default_rng(0).normal(size=(2, points)))
        axes.set_title(title)
    return base64.b64decode(re.search(r'base64,([^"]+)"', page.html())[1])


def test_a_figure_keeps_any_label_as_text():
    svg = ElementTree.fromstring(drawing("数学\x0b<script>$1 & $2", 3))
    assert "数学 <script>$1 & $2" in svg.itertext()


def test_a_figure_of_many_items_stays_small():
    assert len(drawing("Many", 50_000)) < 300_000
