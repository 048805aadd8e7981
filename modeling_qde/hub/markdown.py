"""Cards from templates."""

import html
import re

from huggingface_hub import CardData
from jinja2 import Environment, PackageLoader, StrictUndefined

from .metadata import to_yaml

NO_REPOSITORY = "FOLDER_OR_HUB_ID"  # what a snippet loads until the card has a repository


def plain(text: object) -> str:
    """A user's text on one line, such that Markdown shows it and does not act on it."""
    escaped = re.sub(r"[\\`*_\[\]#|~$:@]|(?<=www)\.", r"\\\g<0>", " ".join(str(text).split()))
    return html.escape(escaped, quote=False)


def render(template: str, metadata: CardData, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["plain"] = plain
    body = environment.get_template(template).render(**values)
    return f"---\n{to_yaml(metadata.to_dict())}\n---\n\n{body.strip()}\n"
