"""Cards from templates."""

import html
import re
from collections.abc import Sequence

from huggingface_hub import CardData
from jinja2 import Environment, PackageLoader, StrictUndefined

NO_REPOSITORY = "FOLDER_OR_HUB_ID"  # what a snippet loads until the card has a repository


def plain(text: object) -> str:
    """A user's text on one line, such that Markdown shows it and does not act on it."""
    escaped = re.sub(r"[\\`*_\[\]#|~$:@]|(?<=www)\.", r"\\\g<0>", " ".join(str(text).split()))
    return html.escape(escaped, quote=False)


def languages_of(l1s: Sequence[str]) -> list[str] | None:
    """English, and those L1s that have the form of an ISO 639 code."""
    codes = ({"cn": "zh"}.get(l1, l1.partition("-")[0]) for l1 in l1s)
    return (
        list(dict.fromkeys(["en", *(code for code in codes if re.fullmatch("[a-z]{2,3}", code))]))
        if l1s
        else None
    )


def render(template: str, metadata: CardData, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["plain"] = plain
    body = environment.get_template(template).render(**values)
    return f"---\n{metadata.to_yaml()}\n---\n\n{body.strip()}\n"
