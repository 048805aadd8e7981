"""The same as `qde push`."""

import sys

from modeling_qde.cli import program

if __name__ == "__main__":
    sys.exit(program(["push", *sys.argv[1:]]))
