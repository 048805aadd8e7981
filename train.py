"""The same as `qde train`."""

import sys

from modeling_qde.cli import program

if __name__ == "__main__":
    sys.exit(program(["train", *sys.argv[1:]]))
