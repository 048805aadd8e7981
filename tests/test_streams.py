"""The command's output, where it is not a terminal."""

import os
import subprocess
import sys

PRINTING = """
from modeling_qde.cli import card, program
card.run = lambda args: [print("灯塔") for _ in range(100_000)]
raise SystemExit(program(["card", "model", "--output", "card.md"]))
"""


def start(**environment):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", PRINTING], env=os.environ | environment, **pipes)


def test_a_reader_that_stops_early_is_no_error():
    with start() as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_redirected_output_holds_any_script_under_a_windows_code_page():
    output, errors = start(PYTHONIOENCODING="cp1252").communicate()
    assert (output.split()[0].decode(), errors) == ("灯塔", b"")
