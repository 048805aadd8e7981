"""The same as `qde push`."""

import sys

from modeling_qde.cli import main

if __name__ == "__main__":
    sys.exit(main(["push", *sys.argv[1:]]))
