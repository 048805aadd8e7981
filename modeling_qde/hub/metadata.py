"""A card's metadata, held to the Hub's rules before the Hub is asked."""

import difflib
import logging
import re
from collections.abc import Mapping, Sequence

import langcodes
import yaml

from ..model.errors import InputError

logger = logging.getLogger(__name__)

# The ids that the Hub takes, as its JavaScript client 2.17 lists them.
_LICENCES = """
afl-3.0 agpl-3.0 apache-2.0 apple-amlr apple-ascl artistic-2.0 bigcode-openrail-m bigscience-bloom-rail-1.0
bigscience-openrail-m bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear bsl-1.0 c-uda cc cc-by-2.0 cc-by-2.5
cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0
cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0 cdla-permissive-1.0
cdla-permissive-2.0 cdla-sharing-1.0 creativeml-openrail-m deepfloyd-if-license ecl-2.0 epl-1.0 epl-2.0
etalab-2.0 eupl-1.1 gemma gfdl gpl gpl-2.0 gpl-3.0 isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr llama2 llama3 llama3.1
llama3.2 llama3.3 lppl-1.3c mit mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openrail openrail++ osl-3.0 other
pddl postgresql unknown unlicense wtfpl zlib
"""
LICENCES = frozenset(_LICENCES.split())


class _Dumper(yaml.SafeDumper):
    pass


class _Loader(yaml.SafeLoader):
    pass


# PyYAML follows YAML 1.1. The Hub follows 1.2, in which 08 and 1e3 are numbers too.
_NUMBER = re.compile(r"^(?:[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?|0o[0-7]+)$")
for _kind in (_Dumper, _Loader):
    _kind.add_implicit_resolver("tag:yaml.org,2002:float", _NUMBER, list("-+.0123456789"))


def to_yaml(metadata: Mapping[str, object]) -> str:
    return yaml.dump(metadata, Dumper=_Dumper, sort_keys=False, allow_unicode=True).strip()


def is_language(code: object) -> bool:
    """Whether it is an ISO 639 code."""
    return isinstance(code, str) and bool(re.fullmatch("[a-z]{2,3}", code)) and langcodes.tag_is_valid(code)


def languages_of(l1s: Sequence[str]) -> list[str] | None:
    """English, and those L1s that are ISO 639 codes."""
    codes = dict.fromkeys(["en", *({"cn": "zh"}.get(l1, l1.partition("-")[0]) for l1 in l1s)])
    if unknown := [code for code in codes if not is_language(code)]:
        logger.warning("Left out of the card's languages, as no ISO 639 code: %s", ", ".join(unknown))
    return list(filter(is_language, codes)) if l1s else None


def check_licence(licence: object, place: str = "") -> None:
    if licence is not None and str(licence) not in LICENCES:
        close = difflib.get_close_matches(str(licence).lower(), sorted(LICENCES), 1) or ["cc-by-4.0"]
        remedy = f"give one id, such as {close[0]}, or other"
        raise InputError(f"{licence!r} is not a Hub licence id", place=place, remedy=remedy)


def check_metadata(card: str, place: str) -> None:
    """Refuse what the Hub would refuse in a card that its author may have edited."""
    try:
        metadata = next(yaml.load_all(card, _Loader))
        configs = [part["config_name"] for part in metadata.get("configs", ())]
    except (yaml.YAMLError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"its metadata cannot be read ({error})", place=place) from None
    for licence in _listed(metadata.get("license")):
        check_licence(licence, place)
    for code in _listed(metadata.get("language")):
        if not is_language(code) and code not in ("code", "multilingual"):
            remedy = "write one such as ja or cs, and Norwegian as 'no' in quotes"
            raise InputError(f"the language {code!r} is no ISO 639 code", place=place, remedy=remedy)
    for name in (*configs, *_listed(metadata.get("tags")), *_listed(metadata.get("pretty_name"))):
        if not isinstance(name, str):
            raise InputError(
                f"a name is read as {name!r}, not as text", place=place, remedy="put it in quotes"
            )


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]
