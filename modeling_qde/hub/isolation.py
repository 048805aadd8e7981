"""A fresh Python process in which only some libraries, and those that they require, can be imported."""

import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT_PACKAGES = ("modeling_qde", "dataset_scripts")
TIMEOUT_SECONDS = 1800

_providers = cache(metadata.packages_distributions)


def with_requirements(libraries: Iterable[str]) -> set[str]:
    """The distributions that installing `libraries` brings."""
    seen: set[tuple[str, str]] = set()
    waiting = [(library, "") for library in libraries]
    while waiting:
        name, extra = waiting.pop()
        if (key := (canonicalize_name(name), extra)) in seen:
            continue
        seen.add(key)
        for distribution in metadata.distributions(name=name):
            for needed in map(Requirement, distribution.requires or ()):
                if not needed.marker or needed.marker.evaluate({"extra": extra}):
                    waiting += [(needed.name, wanted) for wanted in ("", *needed.extras)]
    return {name for name, _ in seen}


def run_isolated(
    code: str, libraries: Iterable[str], stdin: str = "", environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    allowed = with_requirements(libraries)
    others = {m for m, owners in _providers().items() if allowed.isdisjoint(map(canonicalize_name, owners))}
    blocked = sorted({*others, *PROJECT_PACKAGES} - sys.stdlib_module_names)
    # With None in sys.modules, both `import` and `find_spec` act as if the module were not installed.
    prelude = f"import sys\nfor _name in {blocked!r}: sys.modules.setdefault(_name, None)\n"
    return subprocess.run(
        [sys.executable, "-P", "-X", "utf8", "-c", prelude + code],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, **(environment or {})},
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
