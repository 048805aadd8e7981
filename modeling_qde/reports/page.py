"""One self-contained page of text, tables and figures. Whatever is added to it is shown as text."""

import base64
import io
import os
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from .. import __version__
from ..files import TextOutput, atomic_file, check_output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BLUE, ORANGE, GREY = "#2a6f97", "#c8551b", "#6b7280"
UNRATED = -1

# A figure is about as wide as a phone, so its labels need no shrinking there; wide screens show two abreast.
_FIGURE_WIDTH = 4.4
_STYLE: Any = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a dollar sign in an id is a dollar sign
    "svg.fonttype": "none",  # the browser draws the text, and has fonts for any script
    "svg.hashsalt": "qde",
}
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def check_report(
    path: str | os.PathLike[str], title: str = "", *, inputs: Iterable[object] = (), overwrite: bool = False
) -> None:
    """Refuse, before any long work, a path that is not for a page or holds a file without that title."""
    kind = TextOutput((".html", ".htm"), mark=f"<title>{title}" if title else "<footer>Made with qde")
    check_output(path, kind, inputs=inputs, overwrite=overwrite)


class Span(NamedTuple):
    """A stretch of a passage. `shade` is from 1 to 4 for ever stronger marks, 0 for none, or `UNRATED`."""

    text: str
    shade: int = 0
    hint: str = ""  # shown on pointing at it


class Entry(NamedTuple):
    """An item with its estimate. `bar` places its lower bound, estimate and upper bound, from 0 to 100."""

    title: str
    figures: str
    bar: tuple[float, float, float] | None
    details: Sequence[str] = ()
    note: str = ""


class Page:
    """A report, built from the top down.

    >>> page = Page("Pilot", verdict="All items fit.")
    >>> page.heading("Items")
    >>> with page.figure("Three difficulties") as figure:
    ...     _ = figure.subplots().plot([0.2, -1.0, 1.3])
    >>> "All items fit." in page.html()
    True
    """

    def __init__(self, title: str, verdict: str) -> None:
        self.title, self.verdict = title, verdict
        self._parts: list[dict[str, object]] = []

    def heading(self, text: str) -> None:
        self._parts.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        self._parts.append({"kind": "text", "text": text})

    def passage(self, spans: Iterable[Span], legend: Iterable[Span]) -> None:
        self._parts.append({"kind": "passage", "spans": list(spans), "legend": list(legend)})

    def entries(self, entries: Iterable[Entry], ends: tuple[str, str]) -> None:
        """Add items, each with a bar on one scale, whose left and right `ends` are labelled."""
        self._parts.append({"kind": "entries", "entries": list(entries), "ends": ends})

    def table(
        self,
        frame: pd.DataFrame,
        caption: str = "",
        *,
        limit: int = 50,
        digits: int = 2,
        figures: Collection[str] = (),
    ) -> None:
        """Add a frame's first `limit` rows, without its index, and say how many more it has.

        `figures` names columns of text that are set as numbers are.
        """
        shown = frame.head(limit)
        rows = shown.astype(object).where(shown.notna(), "").itertuples(index=False)
        self._parts.append(
            {
                "kind": "table",
                "text": caption,
                "columns": [
                    (str(name), dtype.kind in "iuf" or name in figures)
                    for name, dtype in frame.dtypes.items()
                ],
                "rows": [[_cell(value, digits) for value in row] for row in rows],
                "more": len(frame) - len(shown),
            }
        )

    @contextmanager
    def figure(self, caption: str, height: float = 3.6) -> Iterator["Figure"]:
        """Yield an empty matplotlib figure, and add what is drawn on it. `height` is in inches."""
        import matplotlib.style
        from matplotlib.collections import Collection as Marks
        from matplotlib.figure import Figure

        image = io.StringIO()
        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            figure = Figure(figsize=(_FIGURE_WIDTH, height), layout="constrained")
            yield figure
            for marks in figure.findobj(Marks):  # as pixels, so that many items make no larger page
                marks.set_rasterized(True)
            figure.savefig(image, format="svg", dpi=200, metadata={"Creator": None, "Date": None})
        svg = _NOT_XML.sub(" ", image.getvalue()).encode()
        self._parts.append({"kind": "figure", "text": caption, "svg": base64.b64encode(svg).decode()})

    def html(self) -> str:
        import jinja2

        source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
        template = jinja2.Template(
            source, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
        )
        return template.render(title=self.title, verdict=self.verdict, parts=self._parts, version=__version__)

    def write(self, path: str | os.PathLike[str]) -> None:
        check_report(path, overwrite=True)
        with atomic_file(path) as temporary:
            temporary.write_text(self.html(), encoding="utf-8")


def _cell(value: object, digits: int) -> str:
    if isinstance(value, float):
        return f"{value:z.{digits}f}"
    return f"{value:,}" if type(value) is int else str(value)
