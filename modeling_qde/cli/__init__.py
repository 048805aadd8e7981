"""The `qde` command.

Each sub-command is a module with `add_arguments(parser)` and `run(args)`, and its docstring is its help.
Those modules import their workflow inside `run`, so that help and usage errors never wait for torch.
"""

import argparse
import atexit
import gc
import importlib
import io
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from .. import __version__
from ..model.errors import InputError, worded_by
from ..processes import is_writer, process_count
from .options import as_flag

COMMANDS = (
    "predict",
    "words",
    "train",
    "evaluate",
    "calibrate",
    "rate",
    "app",
    "adapt",
    "pretrain",
    "experiment",
    "dataset",
    "card",
    "push",
)
SPINS = "2000"
SHARED_COMMANDS = ("predict", "train", "adapt", "pretrain")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="qde", description="Estimate how hard a test item is from its text."
    )
    parser.add_argument("--version", action="version", version=f"qde {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = importlib.import_module(f".{name}", __name__)
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one sub-command and return its exit status."""
    args = build_parser().parse_args(argv)
    logger = logging.getLogger("modeling_qde")
    logger.handlers = [logging.StreamHandler()]
    logger.setLevel(logging.INFO if is_writer() else logging.ERROR)
    try:
        if process_count() > 1 and args.command not in SHARED_COMMANDS:
            raise InputError(f"it runs as one process; those for a launcher are {', '.join(SHARED_COMMANDS)}")
        with worded_by(as_flag), redirect_stdout(sys.stdout if is_writer() else io.StringIO()):
            args.run(args)
            sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has what it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(f"qde {args.command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def program(argv: Sequence[str] | None = None) -> int:
    """`main` for a process of its own, whose streams, threads and garbage collector are ours to tune."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a redirected stream cannot hold every script
        sys.stdout.reconfigure(
            encoding=sys.stdout.encoding if sys.stdout.isatty() else "utf-8", errors="replace"
        )
    # A thread that waits for another spins for milliseconds on a core that another program needs.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", SPINS)
    # The collector would walk the millions of objects that torch and the word lists load, many times over.
    gc.set_threshold(200_000, 2, 2)
    atexit.register(gc.freeze)
    return main(argv)
