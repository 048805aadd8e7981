"""What travels and what is packaged. import-linter checks the layers (`make lint`)."""

import ast
import configparser
import sys
from pathlib import Path

PACKAGE = Path(__file__).parent.parent / "modeling_qde"


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield "." * node.level + (node.module or "").split(".")[0]


def test_travelling_code_needs_only_torch_and_transformers():
    files = [path for path in PACKAGE.glob("model/*.py") if not path.name.startswith("__")]
    allowed = {*sys.stdlib_module_names, "torch", "transformers", *(f".{path.stem}" for path in files)}
    assert {(path.name, name) for path in files for name in imports(path) if name not in allowed} == set()


def test_every_data_file_is_packaged():
    setup = configparser.ConfigParser()
    setup.read(PACKAGE.parent / "setup.cfg")
    patterns = setup["options.package_data"]["*"].split(", ")
    packaged = {
        path for init in PACKAGE.rglob("__init__.py") for p in patterns for path in init.parent.glob(p)
    }
    assert {path for path in PACKAGE.rglob("*.*") if path.suffix not in (".py", ".pyc")} == packaged
